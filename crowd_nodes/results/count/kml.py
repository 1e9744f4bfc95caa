"""The zones and alerts of a run as KML, for Google Earth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.output import write_whole
from crowd_nodes.common.zone import Zone
from crowd_nodes.results.count.summary import RunSummary
from crowd_nodes.results.draw.density_map import LEVEL_COLOURS


def write_kml(path: Path, zones: Sequence[Zone], summary: RunSummary, origin: GeoOrigin) -> None:
    """`zones` are in metres. Facts go into data fields, since Google Earth would run a description as HTML."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    for level, colour in LEVEL_COLOURS.items():
        style, bgr = SubElement(document, "Style", id=level.name.lower()), colour[5:] + colour[3:5] + colour[1:3]
        for kind, alpha in (("IconStyle", "ff"), ("LineStyle", "ff"), ("PolyStyle", "66")):
            SubElement(SubElement(style, kind), "color").text = alpha + bgr
    folder = _named(document, "Folder", "Zones")
    for zone in zones:
        facts = summary.zones[zone.name].properties
        placemark = _named(folder, "Placemark", zone.name)
        _describe(placemark, str(facts["highest_level"] or "unknown"), {k: v for k, v in facts.items() if k != "name"})
        _add_geometry(placemark, zone.shape, origin)
    folder, shapes = _named(document, "Folder", "Alerts"), {zone.name: zone.shape for zone in zones}
    for alert in summary.alerts:
        word = alert.level.name.lower()
        placemark = _named(folder, "Placemark", f"{alert.zone}: {word}")
        if alert.start.clock and alert.end.clock:
            span = SubElement(placemark, "TimeSpan")
            SubElement(span, "begin").text = alert.start.clock.isoformat(timespec="seconds")
            SubElement(span, "end").text = alert.end.clock.isoformat(timespec="seconds")
        facts = {"zone": alert.zone, "level": word, "peak_density": round(alert.peak_density, 2)}
        _describe(placemark, word, facts | {"from": alert.start.text, "to": alert.end.text, "ending": alert.ending})
        _add_geometry(placemark, shapes[alert.zone].representative_point(), origin)
    indent(root)
    write_whole(path, tostring(root, "utf-8", xml_declaration=True))


def _named(parent: Element, tag: str, name: str) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "name").text = name
    return element


def _describe(placemark: Element, style: str, facts: Mapping[str, object]) -> None:
    SubElement(placemark, "styleUrl").text = f"#{style}"
    data = SubElement(placemark, "ExtendedData")
    for name, value in facts.items():
        SubElement(SubElement(data, "Data", name=name), "value").text = (
            "" if value is None or value != value else str(value)
        )


def _add_geometry(parent: Element, shape: BaseGeometry, origin: GeoOrigin) -> None:
    if isinstance(shape, shapely.MultiPolygon):
        parts = SubElement(parent, "MultiGeometry")
        for part in shape.geoms:
            _add_geometry(parts, part, origin)
    elif isinstance(shape, shapely.Polygon):
        polygon, shape = SubElement(parent, "Polygon"), shapely.geometry.polygon.orient(shape)
        _add_geometry(SubElement(polygon, "outerBoundaryIs"), shape.exterior, origin)
        for hole in shape.interiors:
            _add_geometry(SubElement(polygon, "innerBoundaryIs"), hole, origin)
    else:  # KML and Shapely have the same names for a Point, a LineString and a LinearRing
        degrees = origin.to_degrees(shapely.get_coordinates(shape))
        text = " ".join(f"{longitude:.8f},{latitude:.8f}" for latitude, longitude in degrees)
        SubElement(SubElement(parent, shape.geom_type), "coordinates").text = text
