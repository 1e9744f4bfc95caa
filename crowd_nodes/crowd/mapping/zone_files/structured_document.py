"""A YAML or GeoJSON zone file that is open for editing. Comments, and keys that mean nothing here, stay."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any

import shapely
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.error import YAMLError

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files.shapes import EMPTY_MARK

EMPTY_YAML = f"# {EMPTY_MARK}\n"
_EMPTY_KEY = "crowd_nodes"
_SHAPE_KEYS = ("points", "polygon", "holes", "parts")


def open_structured(path: Path) -> _Document:
    text, yaml = path.read_text("utf-8-sig"), None
    try:
        if path.suffix.lower() in (".json", ".geojson"):
            root = json.loads(text)
        else:
            yaml = YAML()
            yaml.indent(mapping=2, sequence=4, offset=2)
            yaml.preserve_quotes, yaml.width = True, 120
            root = yaml.load(text.removeprefix(EMPTY_YAML).expandtabs(2))
    except (YAMLError, ValueError) as error:
        raise InputError(f"{path} can be edited only by hand: {' '.join(str(error).split())}") from None
    return (_GeoJson if _key(root, "type") in root else _OwnLayout)(root, yaml)


def _key(mapping: Any, name: str) -> Any:
    """As the file spells it."""
    return next((key for key in mapping if str(key).strip().lower() == name), name)


class _Document:
    """An index counts the zones in the order in which they are read."""

    needs_degrees = False

    def __init__(self, root: Any, yaml: YAML | None) -> None:
        self._root, self._yaml = root, yaml
        self._entries: list[tuple[list[Any], Any]] = []

    def rename(self, index: int, name: str) -> None:
        fields = self._fields(self._entries[index][1])
        if str(fields.get(_key(fields, "name"))) != name:
            fields[_key(fields, "name")] = name

    def remove(self, index: int) -> None:
        siblings, entry = self._entries.pop(index)
        del siblings[next(place for place, each in enumerate(siblings) if each is entry)]

    def append(self, is_line: bool) -> int:
        raise NotImplementedError

    def reshape(self, index: int, zone: Zone) -> None:
        raise NotImplementedError

    def content(self) -> bytes:
        if self._yaml is None:
            root = self._root if self._entries else self._root | {_EMPTY_KEY: EMPTY_MARK}
            return (json.dumps(root, ensure_ascii=False) + "\n").encode(errors="replace")
        self._yaml.dump(self._root, file := io.BytesIO())
        return (b"" if self._entries else EMPTY_YAML.encode()) + file.getvalue()

    def _fields(self, entry: Any) -> Any:
        return entry

    def _add(self, list_name: str, entry: Any) -> int:
        key = _key(self._root, list_name)
        siblings = self._root[key] = self._root.get(key) or []
        siblings.append(entry)
        self._entries.append((siblings, entry))
        return len(self._entries) - 1


class _OwnLayout(_Document):
    def __init__(self, root: Any, yaml: YAML | None) -> None:
        super().__init__(root, yaml)
        self._entries = [(each, entry) for each in root.values() if isinstance(each, list) for entry in each]

    def append(self, is_line: bool) -> int:
        return self._add("lines" if is_line else "zones", {})

    def reshape(self, index: int, zone: Zone) -> None:
        entry = self._entries[index][1]
        parts = [self._part(part, zone.geographic) for part in shapely.get_parts(zone.shape)]
        fields = parts[0] if len(parts) == 1 else {"parts": parts}
        for key in [key for key in entry if str(key).lower() in _SHAPE_KEYS and key not in fields]:
            del entry[key]
        entry.update(fields)
        if zone.in_pixels or _key(self._root, "units") in self._root:
            entry[_key(entry, "units")] = "pixels" if zone.in_pixels else "metres"

    def _part(self, part: Any, geographic: bool) -> dict[str, Any]:
        if isinstance(part, shapely.LineString):
            return {"points": self._path(part.coords, geographic)}
        outline, *holes = (self._path(ring.coords[:-1], geographic) for ring in shapely.get_rings(part))
        return {"points": outline} | ({"holes": holes} if holes else {})

    @staticmethod
    def _path(vertices: Any, geographic: bool) -> list[Any]:
        path = CommentedSeq({"lat": y, "lon": x} if geographic else [x, y] for x, y in vertices)
        path.fa.set_flow_style()
        return path


class _GeoJson(_Document):
    needs_degrees = True

    def __init__(self, root: Any, yaml: YAML | None) -> None:
        if _key(root, "features") not in root:
            is_feature = _key(root, "geometry") in root
            feature = root if is_feature else {"type": "Feature", "geometry": root}
            root = {"type": "FeatureCollection", "features": [feature]}
        super().__init__(root, yaml)
        features = root[_key(root, "features")]
        self._entries = [(features, feature) for feature in features]

    def append(self, is_line: bool) -> int:
        self._root.pop(_EMPTY_KEY, None)
        return self._add("features", {"type": "Feature"})

    def reshape(self, index: int, zone: Zone) -> None:
        feature = self._entries[index][1]
        feature[_key(feature, "geometry")] = json.loads(shapely.to_geojson(zone.shape))
        for holder in (feature, self._root):
            holder.pop("bbox", None)

    def _fields(self, entry: Any) -> Any:
        key = _key(entry, "properties")
        entry[key] = entry.get(key) or {}
        return entry[key]
