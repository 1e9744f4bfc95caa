"""Our own YAML, and GeoJSON."""

from __future__ import annotations

from collections.abc import Iterator

import shapely
import yaml
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files import shapes
from crowd_nodes.crowd.mapping.zone_files.shapes import Fault, Vertex, ZoneList
from crowd_nodes.crowd.mapping.zone_files.yaml_nodes import (
    fault_at,
    fields_of,
    items_of,
    line_of,
    numbers_of,
    required,
    text_of,
)

_MAX_METRES = 1e7
_AREA_KEYS = ("points", "holes")
_KEYS = {"zones": ("name", "units", *_AREA_KEYS, "parts", "levels"), "lines": ("name", "units", "points")}
_IN_PIXELS = {"pixels": True, "pixel": True, "px": True, "metres": False, "meters": False, "m": False}


def read_yaml(root: yaml.Node, zones: ZoneList) -> None:
    """`units` at the top of the file holds for each zone and line that has none of its own."""
    top = fields_of(root, "a zone file", (*_KEYS, "units"))
    units = {"units": top.pop("units")} if "units" in top else {}
    for kind, entries in top.items():
        for number, node in enumerate(items_of(entries, kind), 1):
            fields = units | fields_of(node, f"a {kind[:-1]}", _KEYS[kind])
            with shapes.within(shapes.described(kind[:-1], number, _name(fields)), line_of(node)):
                paths = _Paths(zones, geojson=False)
                if kind == "lines":
                    shape: BaseGeometry = paths.line(required(node, "a line", "points"))
                else:
                    shape = shapes.joined(list(_yaml_areas(node, fields, paths)))
                zones.add(_yaml_zone(fields, shape, number, paths.geographic))


def _yaml_zone(fields: dict[str, yaml.Node], shape: BaseGeometry, number: int, geographic: bool) -> Zone:
    in_pixels = _IN_PIXELS.get(text_of(fields["units"]).lower()) if "units" in fields else False
    if in_pixels is None:
        raise fault_at(fields["units"], "units must be metres or pixels")
    if in_pixels and geographic:
        raise Fault("these points are latitude and longitude, but their units are pixels")
    if in_pixels and "levels" in fields:
        raise Fault("a zone in pixels has no density, so it takes no levels")
    if in_pixels and max(shape.bounds) <= 1:
        raise Fault("these pixels are tiny: write whole pixels, not fractions of the image")
    if not geographic and shape.length < 0.1:
        raise Fault("these metres are tiny: write degrees as {lat: 52.5, lon: 13.4}")
    return Zone(_name(fields) or shapes.default_name(shape, number), shape, geographic, _levels(fields), in_pixels)


def _yaml_areas(zone: yaml.Node, fields: dict[str, yaml.Node], paths: _Paths) -> Iterator[BaseGeometry]:
    if "parts" in fields and fields.keys() & set(_AREA_KEYS):
        raise Fault("a zone with parts has its points and holes in those parts")
    for part in items_of(fields["parts"], "parts") if "parts" in fields else [zone]:
        holes = (fields if part is zone else fields_of(part, "a part", _AREA_KEYS)).get("holes")
        yield paths.polygon([required(part, "a zone", "points"), *(items_of(holes, "holes") if holes else ())])


def read_geojson(root: yaml.Node, zones: ZoneList) -> None:
    features = fields_of(root, "a zone file").get("features")
    for number, node in enumerate(items_of(features, "features") if features else [root], 1):
        feature = fields_of(node, "a feature")
        properties = feature.get("properties")
        fields = fields_of(properties, "properties") if isinstance(properties, yaml.MappingNode) else {}
        with shapes.within(shapes.described("feature", number, _name(fields)), line_of(node)):
            shape = shapes.joined(list(_geojson_parts(feature.get("geometry", node), _Paths(zones, geojson=True))))
            zones.add(Zone(_name(fields) or shapes.default_name(shape, number), shape, True, _levels(fields)))


def _geojson_parts(node: yaml.Node, paths: _Paths) -> Iterator[BaseGeometry]:
    if node.value == "null":
        return
    kind = text_of(required(node, "a geometry", "type")).lower()
    if kind == "geometrycollection":
        for inner in paths.counted(required(node, "a collection", "geometries"), "geometries"):
            yield from _geojson_parts(inner, paths)
        return
    if kind not in ("polygon", "multipolygon", "linestring", "multilinestring"):
        raise fault_at(node, f"a {kind[:40]} is no zone: use a Polygon, or a LineString for a counting line")
    coordinates = required(node, "a geometry", "coordinates")
    for part in items_of(coordinates, "coordinates") if kind.startswith("multi") else [coordinates]:
        yield paths.line(part) if kind.endswith("linestring") else paths.polygon(items_of(part, "a polygon"))


class _Paths:
    """Reads the paths of one zone, which are all in degrees or all not."""

    def __init__(self, zones: ZoneList, geojson: bool) -> None:
        self._zones, self._geojson = zones, geojson
        self._in_degrees: set[bool] = set()

    @property
    def geographic(self) -> bool:
        return True in self._in_degrees

    def counted(self, node: yaml.Node, what: str) -> list[yaml.Node]:
        self._zones.count_vertices(len(items := items_of(node, what)))
        return items

    def line(self, node: yaml.Node) -> shapely.LineString:
        return shapely.LineString(self._path(node, is_line=True))

    def polygon(self, rings: list[yaml.Node]) -> shapely.Polygon:
        """The outline, then the holes."""
        if not rings:
            raise Fault("the polygon has no points")
        outline, *holes = (self._path(ring, is_line=False) for ring in rings)
        return shapely.Polygon(outline, holes)

    def _path(self, node: yaml.Node, is_line: bool) -> list[Vertex]:
        with shapes.within("", line_of(node)):
            vertices = [self._vertex(item) for item in self.counted(node, "the points")]
            if len(self._in_degrees) > 1:
                raise Fault("these points mix metres with latitude and longitude")
            return shapes.checked_path(vertices, is_line)

    def _vertex(self, node: yaml.Node) -> Vertex:
        named = isinstance(node, yaml.MappingNode)
        cells = [required(node, "a point", key) for key in ("longitude", "latitude")] if named else [node]
        numbers = [number for cell in cells for number in numbers_of(cell)]
        self._in_degrees.add(named or self._geojson)
        with shapes.within("", line_of(node)):
            if len(numbers) != 2 and not (self._geojson and len(numbers) in (3, 4)):
                raise Fault(f"a point is two numbers, not {len(numbers)}")
            x, y = numbers[:2]
            if max(abs(x), abs(y)) > _MAX_METRES and not (named or self._geojson):
                raise Fault(f"({x:g}, {y:g}) is too far from the map's origin")
            return shapes.checked_degrees(x, y) if named or self._geojson else (x, y)


def _name(fields: dict[str, yaml.Node]) -> str:
    name = shapes.plain_name(text_of(fields["name"])) if "name" in fields else ""
    return "" if name == "null" else name


def _levels(fields: dict[str, yaml.Node]) -> tuple[float, ...]:
    node = fields.get("levels")
    if node is None or node.value in ("", "null"):
        return ()
    with shapes.within("", line_of(node)):
        return shapes.checked_levels(numbers_of(node))
