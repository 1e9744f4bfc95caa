import dataclasses
from datetime import datetime, timezone
from xml.etree import ElementTree

import shapely

from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.zone import Level, Zone, ZoneState
from crowd_nodes.crowd.mapping.zone_files import read_zones
from crowd_nodes.results.count.kml import write_kml
from crowd_nodes.results.count.summary import RunSummary
from support.counted import counted_frame

NAME = "<b>Pit</b> & Bühne"


def test_zones_read_back_and_an_alert_has_its_time_of_day(tmp_path):
    wings = shapely.union(shapely.box(0, 0, 9, 9) - shapely.box(2, 2, 4, 4), shapely.box(20, 0, 25, 5))
    zones = [Zone(NAME, wings), Zone("gate", shapely.LineString([(0, -5), (9, -5)]))]
    summary, origin = RunSummary(is_sequence=True), GeoOrigin(48.2, 16.37)
    for second, level in enumerate([Level.WATCH, Level.DANGER, Level.NORMAL]):
        counted = counted_frame(second, zones=[ZoneState(NAME, False, level, "", 3, 5.0, 1), ZoneState("gate", True)])
        summary.add(dataclasses.replace(counted, clock=datetime(2026, 5, 3, 14, 0, second, tzinfo=timezone.utc)))
    write_kml(tmp_path / "a.kml", zones, summary, origin)

    for written, read in zip(zones, read_zones(tmp_path / "a.kml"), strict=True):
        assert read.name == written.name
        assert shapely.hausdorff_distance(read.in_metres(origin).outline, written.outline) < 0.01
    *_, alert = ElementTree.parse(tmp_path / "a.kml").iterfind(".//{*}Placemark")
    texts = [alert.findtext(f".//{{*}}{tag}") for tag in ("name", "styleUrl", "begin", "end")]
    assert texts == [f"{NAME}: danger", "#danger", "2026-05-03T14:00:00+00:00", "2026-05-03T14:00:01+00:00"]
