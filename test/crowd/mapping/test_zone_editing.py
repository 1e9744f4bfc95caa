import json
import zipfile

import pytest
import shapely

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.crowd.mapping.zone_files import read_zones
from crowd_nodes.crowd.mapping.zone_files.editing import Edit, EditConflictError, revision_of, save_edit

ORIGIN = GeoOrigin(48.2, 16.37)
RING = [[16.37, 48.2], [16.371, 48.2], [16.371, 48.201], [16.37, 48.2]]
PLACEMARK = (
    "<Placemark>{}<Polygon><outerBoundaryIs><LinearRing><coordinates>"
    + " ".join(f"{x},{y}" for x, y in RING)
    + "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
)
LEVELS = '<ExtendedData><Data name="levels"><value>1 2 3</value></Data></ExtendedData>'
KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark><name>KEEP</name><Point/></Placemark>'
    + PLACEMARK.format(f"<name>Stage</name>{LEVELS}")
    + PLACEMARK.format("")
    + "</Document></kml>"
)
POLYGON = {"type": "Polygon", "coordinates": [RING]}
FEATURES = [{"properties": each, "geometry": POLYGON} for each in ({"Name": "Stage", "levels": [1, 2, 3]}, None)]
FILES = {
    "z.yaml": "\ufeff# KEEP\r\nZones:\r\n  - Name: Stage\r\n    polygon: &shared [[0, 0], [9, 0], [9, 9]]\r\n"
    "    levels: [1, 2, 3]\r\n  - points: *shared\r\nlines:\r\n",
    "z.geojson": json.dumps({"type": "FeatureCollection", "name": "KEEP", "features": FEATURES}),
    "z.kml": KML,
    "z.kmz": KML,
}
HOLED = shapely.MultiPolygon([shapely.box(0, 0, 20, 10) - shapely.box(2, 2, 4, 4), shapely.box(30, 0, 35, 5)])
ODD_NAME = 'no: <b>&amp; "Süd" # 😀'


def written(folder, name):
    path = folder / name
    if path.suffix == ".kmz":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("doc.kml", FILES[name])
            archive.writestr("files/KEEP.png", b"")
    else:
        path.write_bytes(FILES[name].encode())
    return path


def zones_of(path):
    return {zone.name: zone for zone in read_zones(path)}


def change(path, name, *fields, origin=ORIGIN):
    save_edit(path, Edit(name, revision_of(zones_of(path)[name]) if name else "", *fields), origin)


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_takes_each_edit_and_keeps_the_rest(tmp_path, name):
    path = written(tmp_path, name)
    unnamed = read_zones(path)[1]
    change(path, "Stage", ODD_NAME, HOLED)
    change(path, "", "007", shapely.LineString([(0, 0), (0, 8)]))
    change(path, "007", "yes")
    stage, line = (zones_of(path)[each].in_metres(ORIGIN) for each in (ODD_NAME, "yes"))
    assert stage.shape.hausdorff_distance(HOLED) < 0.01 and stage.shape.area == pytest.approx(HOLED.area, 1e-3)
    assert stage.levels == (1, 2, 3) and line.shape.coords[1] == pytest.approx((0, 8), abs=0.01)
    assert zones_of(path)["yes"].geographic

    for each in (ODD_NAME, "yes"):
        change(path, each)
    assert read_zones(path) == [unnamed]
    change(path, unnamed.name)
    assert read_zones(path) == []
    change(path, "", "Again", shapely.box(0, 0, 3, 3))
    assert list(zones_of(path)) == ["Again"]
    assert b"KEEP" in path.read_bytes() and b"on purpose" not in path.read_bytes()
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_two_editors_both_keep_their_work_or_are_told(tmp_path):
    path = written(tmp_path, "z.yaml")
    stage, other = (Edit(zone.name, revision_of(zone), zone.name, HOLED) for zone in read_zones(path))
    save_edit(path, stage, None)
    save_edit(path, other, None)
    with pytest.raises(EditConflictError, match="just changed"):
        save_edit(path, Edit(stage.name, stage.revision), None)
    assert [zone.shape.area for zone in read_zones(path)] == [HOLED.area] * 2


@pytest.mark.parametrize(
    ("file", "fields", "words"),
    [
        ("z.yaml", ("Bow", shapely.Polygon([(0, 0), (5, 5), (5, 0), (0, 5)])), "crosses itself"),
        ("z.yaml", ("Flat", shapely.Polygon([(0, 0), (5, 0), (9, 0)])), "too small"),
        ("z.yaml", ("Far", shapely.box(0, 0, 1e9, 5)), "too far"),
        ("z.yaml", (" Stage\n", HOLED), "already in use"),
        ("z.yaml", ("x" * 81, HOLED), "1 to 80 characters"),
        ("z.yaml", ("Nothing",), "at least 3 corners"),
        ("z.geojson", ("No north", HOLED), "latitude and longitude"),
    ],
)
def test_a_bad_edit_changes_nothing(tmp_path, file, fields, words):
    before = (path := written(tmp_path, file)).read_bytes()
    with pytest.raises(InputError, match=words):
        change(path, "", *fields, origin=None)
    assert path.read_bytes() == before


def test_pixels_and_metres_share_a_file_behind_a_link(tmp_path):
    (path := tmp_path / "z.yaml").write_text("units: pixels\nzones: [{name: A, points: [[0, 0], [9, 0], [9, 9]]}]")
    path.chmod(0o640)
    (link := tmp_path / "link.yaml").symlink_to(path)
    change(link, "", "Ground", HOLED, origin=None)
    change(link, "", "Door", HOLED, True)
    assert [zone.in_pixels for zone in read_zones(path)] == [True, False, True]
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
