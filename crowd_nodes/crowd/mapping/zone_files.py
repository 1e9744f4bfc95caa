"""Zones and counting lines from YAML or GeoJSON.

Both are read as YAML nodes, which JSON also is: a node knows its line, so each fault can name one.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import shapely
import yaml
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.zone import Zone

MAX_BYTES = 2_000_000
MAX_ZONES = 500
MAX_VERTICES = 100_000
_MAX_METRES = 1e7
_KEYS = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude", "polygon": "points"}

Vertex = tuple[float, float]


class _Fault(Exception):
    def __init__(self, node: yaml.Node, cause: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}: {cause}")


def read_zones(path: Path) -> list[Zone]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_BYTES // 10**6} MB for a zone file")
    try:
        return _Reader().zones(_parse(path))
    except _Fault as fault:
        raise InputError(f"{path}:{fault}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except (UnicodeError, yaml.YAMLError):
        raise InputError(f"{path}:1: not UTF-8 text; save it as such") from None
    except RecursionError:
        raise InputError(f"{path}:1: nested too deeply to be a zone file") from None


def _parse(path: Path) -> yaml.Node:
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix.lower() in (".json", ".geojson"):
        json.loads(text, parse_int=float)  # YAML would read a missing comma as one odd value
    root: yaml.Node | None = yaml.compose(text.expandtabs(2), yaml.BaseLoader)
    if root is None:
        raise InputError(f"{path}:1: the file is empty")
    return root


def _fields(node: yaml.Node, what: str, allowed: tuple[str, ...] = ()) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(node, f"{what} must be written as `key: value` pairs")
    fields = {}
    for key, value in node.value:
        name = _KEYS.get(_text(key).lower(), _text(key).lower())
        if allowed and name not in allowed:
            raise _Fault(key, f"{_text(key)[:40]!r} is no key of {what}, which takes {', '.join(allowed)}")
        if allowed and name in fields:
            raise _Fault(key, f"{_text(key)!r} is given twice")
        fields[name] = value
    return fields


def _required(node: yaml.Node, what: str, key: str) -> yaml.Node:
    fields = _fields(node, what)
    if key not in fields:
        raise _Fault(node, f"{what} has no {key}")
    return fields[key]


def _items(node: yaml.Node, what: str) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode) and node.value != "":
        raise _Fault(node, f"{what} must be a list")
    return list(node.value)


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _Fault(node, "expected plain text or a number here")
    # JSON writes a character outside the basic plane as two escapes, which YAML leaves apart.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _numbers(node: yaml.Node) -> list[float]:
    """From a list, or from text like `1; 2`."""
    words = [_text(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else [_text(node)]
    if len(words) > 1 and any(";" in word for word in words):
        raise _Fault(node, "commas and semicolons are mixed here: write decimals with a point")
    words = [part for word in words for part in re.split(r"\s*;\s*|,\s+|\s+", word)]
    for word in words:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) or not math.isfinite(float(word)):
            raise _Fault(node, f"{word[:40]!r} is not a number" + (": write decimals with a point" * ("," in word)))
    return [float(word) for word in words]


def _levels(node: yaml.Node | None) -> tuple[float, ...]:
    if node is None or node.value in ("", "null"):
        return ()
    levels = _numbers(node)
    if len(levels) != 3 or not 0 < levels[0] < levels[1] < levels[2]:
        raise _Fault(node, "levels must be three rising densities, like [2, 3.5, 5]")
    return tuple(levels)


def _vertex(node: yaml.Node, geojson: bool) -> tuple[Vertex, bool]:
    """A point, and whether it is (longitude, latitude)."""
    named = isinstance(node, yaml.MappingNode)
    if named:
        numbers = [value for key in ("longitude", "latitude") for value in _numbers(_required(node, "a point", key))]
    else:
        numbers = _numbers(node)
    if len(numbers) != 2 and not (geojson and len(numbers) == 3):
        raise _Fault(node, f"a point is two numbers, not {len(numbers)}")
    x, y = numbers[:2]
    if (named or geojson) and (abs(x) > 180 or abs(y) > 90):
        raise _Fault(node, f"({x:g}, {y:g}) is no longitude and latitude in WGS 84 degrees")
    if max(abs(x), abs(y)) > _MAX_METRES:
        raise _Fault(node, f"({x:g}, {y:g}) is too far from the map's origin")
    return (x, y), named or geojson


class _Reader:
    """Counts the vertices that it reads: YAML's aliases let a small file hold any number."""

    def __init__(self) -> None:
        self._vertices = 0

    def zones(self, root: yaml.Node) -> list[Zone]:
        zones: dict[str, Zone] = {}
        for node, zone in self._geojson(root) if "type" in _fields(root, "a zone file") else self._yaml(root):
            if zone.name in zones:
                raise _Fault(node, f"the name {zone.name!r} is used twice")
            if len(zones) == MAX_ZONES:
                raise _Fault(node, f"past the limit of {MAX_ZONES} zones and lines")
            _check_shape(node, zone)
            zones[zone.name] = zone
        if not zones:
            raise _Fault(root, "the file holds no zone and no line")
        return list(zones.values())

    def _path(self, node: yaml.Node, least: int, geojson: bool) -> tuple[list[Vertex], bool]:
        items = _items(node, "the points")
        self._vertices += len(items)
        if self._vertices > MAX_VERTICES:
            raise _Fault(node, f"past the limit of {MAX_VERTICES:,} points in a zone file")
        read = [_vertex(item, geojson) for item in items]
        if len({vertex for vertex, _ in read}) < least:
            raise _Fault(node, f"{'a line' if least == 2 else 'a polygon'} needs at least {least} different points")
        if len({geographic for _, geographic in read}) > 1:
            raise _Fault(node, "these points mix metres with latitude and longitude")
        return [vertex for vertex, _ in read], read[0][1]

    def _yaml(self, root: yaml.Node) -> Iterator[tuple[yaml.Node, Zone]]:
        for kind, entries in _fields(root, "a zone file", ("zones", "lines")).items():
            what, is_line = f"a {kind[:-1]}", kind == "lines"
            for number, node in enumerate(_items(entries, kind), 1):
                fields = _fields(node, what, ("name", "points") if is_line else ("name", "points", "levels"))
                vertices, geographic = self._path(_required(node, what, "points"), 2 if is_line else 3, False)
                shape = shapely.LineString(vertices) if is_line else shapely.Polygon(vertices)
                if not geographic and shape.length < 0.1:
                    raise _Fault(node, "these metres are tiny: write degrees as {lat: 52.5, lon: 13.4}")
                yield node, Zone(_name(fields, shape, number), shape, geographic, _levels(fields.get("levels")))

    def _geojson(self, root: yaml.Node) -> Iterator[tuple[yaml.Node, Zone]]:
        features = _fields(root, "a zone file").get("features")
        for number, node in enumerate(_items(features, "features") if features else [root], 1):
            feature = _fields(node, "a feature")
            properties = feature.get("properties")
            fields = _fields(properties, "properties") if isinstance(properties, yaml.MappingNode) else {}
            shape = self._geometry(feature.get("geometry", node))
            yield node, Zone(_name(fields, shape, number), shape, True, _levels(fields.get("levels")))

    def _geometry(self, node: yaml.Node) -> BaseGeometry:
        kind = _text(_required(node, "a geometry", "type")).lower()
        if kind not in ("polygon", "multipolygon", "linestring", "multilinestring"):
            raise _Fault(node, f"a {kind[:40]} is no zone: use a Polygon, or a LineString for a counting line")
        coordinates = _required(node, "a geometry", "coordinates")
        parts = _items(coordinates, "coordinates") if kind.startswith("multi") else [coordinates]
        if kind.endswith("linestring"):
            if len(parts) != 1:
                raise _Fault(node, "a counting line is one piece: make each piece a feature of its own")
            return shapely.LineString(self._path(parts[0], 2, True)[0])
        polygons = [[self._path(ring, 3, True)[0] for ring in _items(part, "a polygon")] for part in parts]
        if not polygons or not all(polygons):
            raise _Fault(node, "the polygon has no points")
        shapes = [shapely.Polygon(rings[0], rings[1:]) for rings in polygons]
        return shapes[0] if len(shapes) == 1 else shapely.MultiPolygon(shapes)


def _name(fields: dict[str, yaml.Node], shape: BaseGeometry, number: int) -> str:
    name = " ".join(_text(fields["name"]).split()) if "name" in fields else ""
    kind = "line" if isinstance(shape, shapely.LineString) else "zone"
    return f"{kind} {number}" if name in ("", "null") else name


def _check_shape(node: yaml.Node, zone: Zone) -> None:
    if not zone.shape.is_valid:
        raise _Fault(node, f"the outline of {zone.name!r} is no simple area ({shapely.is_valid_reason(zone.shape)})")
