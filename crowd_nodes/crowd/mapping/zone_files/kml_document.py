"""A KML or KMZ zone file that is open for editing. Its styles, pins, folders and pictures stay."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path
from typing import Any
from xml.dom import minidom

import shapely

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files.kml import open_kmz
from crowd_nodes.crowd.mapping.zone_files.shapes import EMPTY_MARK

_SHAPES = ("polygon", "linestring", "linearring")
_EMPTY_COMMENT = f"<!--{EMPTY_MARK}-->".encode()
_MAX_UNPACKED_BYTES = 200_000_000


class KmlDocument:
    """An index counts the zones in the order in which they are read."""

    needs_degrees = True

    def __init__(self, path: Path) -> None:
        self._archive = path if path.suffix.lower() == ".kmz" else None
        with open_kmz(path) if self._archive else path.open("rb") as file:
            self._member, self._tree = file.name, minidom.parseString(file.read().lstrip().replace(_EMPTY_COMMENT, b""))
        self._root: Any = self._tree.documentElement
        self._placemarks = [each for each in self._all("placemark") if _shapes(each)]

    def rename(self, index: int, name: str) -> None:
        placemark = self._placemarks[index]
        if not (names := _children(placemark, "name")):
            names = [placemark.insertBefore(self._element("name"), placemark.firstChild)]
        names[0].childNodes[:] = []
        names[0].appendChild(self._tree.createTextNode(name))

    def remove(self, index: int) -> None:
        placemark = self._placemarks.pop(index)
        parent = placemark.parentNode
        parent.removeChild(placemark)
        if not self._placemarks:
            parent.appendChild(self._tree.createComment(EMPTY_MARK))

    def append(self, is_line: bool) -> int:
        if not (holders := self._all("document") or self._all("folder")):
            holders = [self._root.appendChild(self._element("Document", *self._root.childNodes))]
        self._placemarks.append(holders[0].appendChild(self._element("Placemark")))
        return len(self._placemarks) - 1

    def reshape(self, index: int, zone: Zone) -> None:
        placemark = self._placemarks[index]
        for old in _shapes(placemark):
            old.parentNode.removeChild(old)
        parts = [self._part(part) for part in shapely.get_parts(zone.shape)]
        holder = next(iter(_children(placemark, "multigeometry")), None)
        if holder is None:
            holder = placemark if len(parts) == 1 else placemark.appendChild(self._element("MultiGeometry"))
        for part in parts:
            holder.appendChild(part)

    def content(self) -> bytes:
        kml = self._tree.toxml("utf-8")
        if self._archive is None:
            return kml
        with zipfile.ZipFile(self._archive) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            if sum(member.file_size for member in old.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"{self._archive} is too large to edit: save the places alone as KML")
            for member in old.infolist():
                new.writestr(member, kml if member.filename == self._member else old.read(member))
        return packed.getvalue()

    def _all(self, name: str) -> list[Any]:
        return [each for each in self._tree.getElementsByTagName("*") if str(each.localName).lower() == name]

    def _element(self, name: str, *children: Any) -> Any:
        element = self._tree.createElement(f"{self._root.prefix}:{name}" if self._root.prefix else name)
        for child in children:
            element.appendChild(child)
        return element

    def _part(self, part: Any) -> Any:
        if isinstance(part, shapely.LineString):
            return self._path("LineString", part)
        outline, *holes = (self._path("LinearRing", ring) for ring in shapely.get_rings(part))
        inner = (self._element("innerBoundaryIs", hole) for hole in holes)
        return self._element("Polygon", self._element("outerBoundaryIs", outline), *inner)

    def _path(self, name: str, path: Any) -> Any:
        text = self._tree.createTextNode(" ".join(f"{x:.8f},{y:.8f}" for x, y in path.coords))
        return self._element(name, self._element("coordinates", text))


def _children(parent: Any, *names: str) -> list[Any]:
    return [child for child in parent.childNodes if str(child.localName).lower() in names]


def _shapes(parent: Any) -> list[Any]:
    nested = [shape for group in _children(parent, "multigeometry") for shape in _shapes(group)]
    return _children(parent, *_SHAPES) + nested
