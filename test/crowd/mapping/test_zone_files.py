import contextlib
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.zone_files import read_zones

YAML = """\
zones:
  - name: no
    points: [[0, 0], [4, 0], [4, 2.5], [0, 2.5]]
    levels: [1, 2, 3]
lines:
  - name: 007
    points: [[0, 0], [0, 5]]
"""
RING = [[16.37, 48.2, 170], [16.371, 48.2, 170], [16.371, 48.201, 170], [16.37, 48.2, 170]]


def read(folder, text, name="zones.yaml"):
    (folder / name).write_bytes(text.encode())
    return read_zones(folder / name)


def collection(*geometries, indent=None, name=None):
    features = [
        {"type": "Feature", "properties": name and {"Name": name}, "geometry": {"type": kind, "coordinates": where}}
        for kind, where in geometries
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=indent)


def square(left, side):
    return [[left, 0], [left + side, 0], [left + side, side], [left, side], [left, 0]]


def ring(points, between=","):
    text = "\n\t".join(between.join(map(str, [*point, 0])) for point in points)
    return f"<LinearRing><coordinates>\n{text} </coordinates></LinearRing>"


def polygon(outline, *holes):
    inner = "".join(f"<innerBoundaryIs>{ring(hole, ', ')}</innerBoundaryIs>" for hole in holes)
    return f"<Polygon><tessellate>1</tessellate><outerBoundaryIs>{ring(outline)}</outerBoundaryIs>{inner}</Polygon>"


def placemark(content, name="Untitled Polygon"):
    return f"<Placemark><name>{name}</name><styleUrl>#s</styleUrl>{content}</Placemark>"


def kml(*placemarks):
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">'
    return f"{head}<Document><name>Site</name><Folder>{''.join(placemarks)}</Folder></Document></kml>"


HOLE = [[1, 1], [2, 1], [2, 2], [1, 2], [1, 1]]
FIELD = polygon(square(0, 4), HOLE)
PIN = "<Point><coordinates>1,2,0</coordinates></Point>"


@pytest.mark.parametrize("name", ["site.KML", "site.kmz"])
def test_google_earths_polygons_and_paths_load_and_its_pins_are_passed_over(tmp_path, name):
    levels = '<ExtendedData><Data name="levels"><value>1,2,3.5</value></Data></ExtendedData>'
    gate = placemark("<LineString><coordinates>1,2 3,4</coordinates></LineString>", "<![CDATA[Tor & <Tür>]]>")
    text = kml(placemark(PIN), placemark(FIELD), placemark(levels + FIELD), gate)
    (tmp_path / name).write_text(text, "utf-8-sig")
    if name.endswith("z"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("files/map.png", bytes(5_000_000))
            archive.writestr("doc.kml", text)
    first, second, line = read_zones(tmp_path / name)
    assert (first.name, first.geographic, first.levels) == ("Untitled Polygon", True, ())
    assert (second.name, second.levels) == ("Untitled Polygon 2", (1, 2, 3.5))
    assert (line.name, list(line.shape.coords)) == ("Tor & <Tür>", [(1, 2), (3, 4)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "z.kml",
            kml(placemark(f"<MultiGeometry>{PIN}{FIELD}{polygon(square(3, 2))}{ring(square(9, 1))}</MultiGeometry>")),
        ),
        ("z.json", collection(("MultiPolygon", [[square(0, 4), HOLE], [square(3, 2)], [square(9, 1)]]))),
        (
            "z.yaml",
            f"zones:\n- parts:\n  - {{points: {square(0, 4)}, holes: [{HOLE}]}}\n"
            f"  - points: {square(3, 2)}\n  - points: {square(9, 1)}",
        ),
    ],
    ids=["kml", "geojson", "yaml"],
)
def test_a_zone_may_have_holes_and_parts_that_overlap_or_lie_apart(tmp_path, name, text):
    (zone,) = read(tmp_path, text, name)
    assert zone.shape.area == 16 - 1 + 2 + 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "z.json",
            collection(("Polygon", [RING]), ("Polygon", [RING[:1] * 4])),
            r"3 different points, in feature 2 \(it has no",
        ),
        (
            "z.json",
            '{"type": "Feature", "properties": {"name": "A"}, "geometry": null}',
            r"no points, in feature 1 \('A'",
        ),
        ("z.kml", kml(placemark(FIELD), placemark(polygon(HOLE[:1] * 4), "Pit")), r"in placemark 2 \('Pit'\)"),
        ("z.kml", kml(placemark(polygon(HOLE, square(5, 1)))), "Hole lies outside"),
        ("z.kml", kml(placemark(FIELD)).replace("4,4,0", "4,5,4,5,0"), "'4,5,4,5,0' is no longitude,latitude"),
        ("z.kml", kml(placemark(PIN)), "holds no zone"),
        ("z.kml", kml("<NetworkLink/>", placemark(FIELD)), "links to another file"),
        ("z.kml", kml(placemark(FIELD))[:-9], "not valid KML.*line"),
        ("z.kml", kml(" " * 2_000_000), "limit of 2 MB"),
        ("z.kmz", "PK", "not a KMZ file"),
    ],
    ids=range(10),
)
def test_a_bad_feature_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, name)


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("points", "Points").replace("zones", "ZONES"),
        lambda text: text.replace(", ", "; ").replace("]; [", "], ["),
    ],
)
def test_the_same_zones_however_they_were_saved(tmp_path, save):
    area, line = read(tmp_path, save(YAML))
    assert (area.name, area.shape.area, area.levels, area.geographic) == ("no", 10, (1, 2, 3), False)
    assert (line.name, line.is_line, line.shape.length) == ("007", True, 5)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_geojson_as_a_gis_writes_it(tmp_path, indent):
    text = collection(("MultiPolygon", [[RING]]), ("MultiLineString", [RING[:2]]), indent=indent)
    area, line = read(tmp_path, text, "zones.GeoJSON")
    assert (area.name, area.geographic, area.shape.bounds) == ("zone 1", True, (16.37, 48.2, 16.371, 48.201))
    assert line.is_line
    assert read(tmp_path, collection(("Polygon", [RING]), name="Bühne 🎤"), "z.json")[0].name == "Bühne 🎤"


def test_degrees_in_yaml_are_named(tmp_path):
    (line,) = read(tmp_path, "lines: [{points: [{lat: 48.2, lon: 16.37}, {Longitude: 16.38, Latitude: 48.3}]}]")
    assert line.geographic
    assert list(line.shape.coords) == [(16.37, 48.2), (16.38, 48.3)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[4, 0]", "[4, x]", ":3: 'x' is not a number"),
        ("[4, 2.5]", "[4, 2,5]", ":3: a point is two numbers, not 3"),
        ("[4, 2.5]", "[4; 2,5]", ":3: commas and semicolons"),
        ("[4, 0], [4, 2.5]", "[4, 2.5], [4, 0]", r":2: the outline is no simple area.*in zone 1 \('no'\)"),
        ("[1, 2, 3]", "[3, 2, 1]", ":4: levels must be three rising"),
        ("lines:", "units: feet\nlines:", ":5: units must be metres or pixels"),
        ("lines:", "units: pixels\nlines:", ":2: a zone in pixels has no density"),
        ("[[0, 0], [0, 5]]", "[[0, 0], [0, 0.5]]\n    units: px", ":6: .*not fractions of the image"),
        ("levels", "levls", ":4: 'levls' is no key"),
        ("007", "no", ":6: the name 'no' is used twice"),
        ("[0, 5]", "[0, 0]", ":7: a line needs at least 2"),
        ("[0, 5]", "{lat: 1, lon: 2}", ":7: these points mix"),
        ("[[0, 0], [0, 5]]", "[[48.2, 16.37], [48.201, 16.37]]", ":6: .*write degrees as"),
        ("lines:", "zones:", ":5: 'zones' is given twice"),
        ("[1, 2, 3]", "[1, 2, 3", ":5: not valid YAML"),
        (YAML, "", ":1: the file is empty"),
    ],
)
def test_a_fault_in_yaml_has_its_line_and_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match="zones.yaml" + cause):
        read(tmp_path, YAML.replace(old, new))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (collection(("Point", RING[0]), indent=1), ":7: a point is no zone"),
        (collection(("LineString", [[601000, 5340000], [601010, 5340000]]), indent=1), ":10: .*WGS 84"),
        ('{"type": "Polygon"\n"coordinates": []}', ":2: not valid JSON"),
        (collection(), ":1: the file holds no zone"),
    ],
)
def test_a_fault_in_geojson_has_its_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match="zones.geojson" + cause):
        read(tmp_path, text, "zones.geojson")


def test_aliases_cannot_multiply_a_small_file_past_the_limit(tmp_path):
    points = ", ".join(f"[{step}, {step % 2}]" for step in range(1000))
    with pytest.raises(InputError, match="limit of 100,000 points"):
        read(tmp_path, f"lines:\n- points: &long [{points}]\n" + "- points: *long\n" * 200)


@given(
    st.sampled_from([("z.yaml", YAML), ("z.yaml", collection(("Polygon", [RING]))), ("z.kml", kml(placemark(FIELD)))]),
    st.integers(0, 400),
    st.text("[]{}:,-0 \nx&*<>", max_size=4),
)
def test_any_damage_loads_or_is_refused(tmp_path_factory, file, place, noise):
    name, text = file
    with contextlib.suppress(InputError):
        zones = read(tmp_path_factory.mktemp("zones"), text[:place] + noise + text[place + 2 :], name)
        assert all(zone.shape.is_valid and not zone.shape.is_empty for zone in zones)


@pytest.mark.parametrize("name", ["config/zones.yaml", "crowd_nodes/samples/plaza_zones.yaml"])
def test_the_shipped_examples_load(name):
    assert read_zones(Path(__file__).parents[3] / name)[-1].is_line
