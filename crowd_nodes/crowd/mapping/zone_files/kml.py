"""KML and KMZ, as Google Earth and Google My Maps save them."""

from __future__ import annotations

import contextlib
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files import shapes
from crowd_nodes.crowd.mapping.zone_files.shapes import Fault, Vertex, ZoneList


@contextlib.contextmanager
def open_kmz(path: Path) -> Iterator[IO[bytes]]:
    """The main document, which is the first KML file at the top of the archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not (names := [name for name in archive.namelist() if name.lower().endswith(".kml")]):
                raise Fault("this KMZ file holds no KML file")
            with archive.open(min(names, key=lambda name: name.count("/"))) as file:
                yield file
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Fault(f"not a KMZ file that can be unpacked: {error}") from None


def read_kml(content: bytes, zones: ZoneList) -> None:
    """Polygons are zones and paths are counting lines. Pins, tracks and overlays have no area, and are passed over."""
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Fault(f"not valid KML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.find(".//networklink") is not None:
        raise Fault("it links to another file, which is not followed: save the places themselves as KML")
    for number, placemark in enumerate(root.iter("placemark"), 1):
        name = shapes.plain_name(placemark.findtext("name", ""))
        with shapes.within(shapes.described("placemark", number, name)):
            if parts := list(_parts(placemark, zones)):
                shape = shapes.joined(parts)
                zones.add(
                    Zone(_unique(name or shapes.default_name(shape, number), zones), shape, True, _levels(placemark))
                )


def _unique(name: str, zones: ZoneList) -> str:
    """Google Earth calls every new shape `Untitled Polygon`."""
    numbered = (f"{name} {number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in zones.by_name)


def _levels(placemark: Element) -> tuple[float, ...]:
    for field in placemark.iterfind("extendeddata//*[@name]"):
        text = field.findtext("value", field.text or "").strip("[] \t\n")
        if field.attrib["name"].lower() == "levels" and text:
            return shapes.checked_levels(shapes.numbers_in(text.replace(",", ", ") if text.count(",") == 2 else text))
    return ()


def _parts(parent: Element, zones: ZoneList) -> Iterator[BaseGeometry]:
    for child in parent:
        match child.tag:
            case "multigeometry":
                yield from _parts(child, zones)
            case "linestring":
                yield shapely.LineString(_path(child, zones, is_line=True))
            case "linearring":
                yield shapely.Polygon(_path(child, zones))
            case "polygon":
                if (outline := child.find("outerboundaryis/linearring")) is None:
                    raise Fault("the polygon has no outer boundary")
                holes = [_path(ring, zones) for ring in child.iterfind("innerboundaryis/linearring")]
                yield shapely.Polygon(_path(outline, zones), holes)


def _path(geometry: Element, zones: ZoneList, is_line: bool = False) -> list[Vertex]:
    points = re.sub(r" ?, ?", ",", " ".join(geometry.findtext("coordinates", "").split())).split()
    zones.count_vertices(len(points))
    vertices = []
    for point in points:
        if len(numbers := shapes.numbers_in(point.replace(",", " "))) not in (2, 3):
            raise Fault(f"{point[:60]!r} is no longitude,latitude or longitude,latitude,height")
        vertices.append(shapes.checked_degrees(*numbers[:2]))
    return shapes.checked_path(vertices, is_line)
