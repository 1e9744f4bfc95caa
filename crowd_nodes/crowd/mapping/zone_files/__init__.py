"""Zones and counting lines from YAML, GeoJSON, KML or KMZ."""

from __future__ import annotations

from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files import kml, yaml_nodes
from crowd_nodes.crowd.mapping.zone_files.shapes import EMPTY_MARK, MAX_BYTES, Fault, ZoneList
from crowd_nodes.crowd.mapping.zone_files.structured import read_geojson, read_yaml


def read_zones(path: Path) -> list[Zone]:
    """A fault is an InputError that names its line, its feature and its cause."""
    zones = ZoneList()
    try:
        content = _read(path, zones)
    except Fault as fault:
        raise InputError(f"{path}{f':{fault.line}' if fault.line else ''}: {fault.cause}") from None
    except RecursionError:
        raise InputError(f"{path}:1: nested too deeply to be a zone file") from None
    if not zones.by_name and EMPTY_MARK.encode() not in content:
        raise InputError(f"{path}:1: the file holds no zone and no line: draw a polygon or a path")
    return list(zones.by_name.values())


def _read(path: Path, zones: ZoneList) -> bytes:
    suffix = path.suffix.lower()
    with kml.open_kmz(path) if suffix == ".kmz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Fault(f"past the limit of {MAX_BYTES // 10**6} MB for a zone file")
    if suffix in (".kml", ".kmz", ".xml"):
        kml.read_kml(content, zones)
        return content
    root = yaml_nodes.parse(content, is_json=suffix in (".json", ".geojson"))
    (read_geojson if "type" in yaml_nodes.fields_of(root, "a zone file") else read_yaml)(root, zones)
    return content
