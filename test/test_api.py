import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from crowd_nodes.api import CrowdCounter, InputError, PersonVerifier, open_source
from crowd_nodes.cli.main import main
from support import flights, yard
from support.flights import read_rows
from support.manual import run_page

SQUARE = flights.render([(0, 0), (3, 1)], flights.pose((0, 0, 25)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Path(flights.write_head_model(tmp_path_factory.mktemp("model") / "dots.onnx"))


def numbers(rows, *names):
    return np.array([[row[name] or "nan" for name in names] for row in rows], float)


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_page(Path(__file__).parents[1] / "docs/api.md", main)
    said = capsys.readouterr().out
    assert " people, from " in said and "did you mean threshold?" in said


def test_it_needs_neither_ros_nor_torch(model):
    script = f"""
import sys
import numpy, crowd_nodes.api
assert crowd_nodes.api.CrowdCounter(model={str(model)!r}).process(numpy.zeros((64, 64), "uint8")).fault
assert not {{"rclpy", "torch", "crowd_nodes.msg"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_flight_gives_the_numbers_of_count(tmp_path, model):
    video, zones = flights.write_flight(tmp_path / "flight.mp4", 8), tmp_path / "zones.yaml"
    zones.write_text("zones: [{name: A, points: [[0, -4], [9, -4], [9, 6], [0, 6]]}]")
    options = ["--model", model, "--hfov", 70, "--zones", zones, "--out", tmp_path / "out", "--no-annotate"]
    assert main(map(str, ["count", video, *options])) == 0
    results = list(CrowdCounter(model=model, hfov=np.float32(70), zones=zones, threshold=None).process_all(video))

    counts, points, states = (read_rows(tmp_path / f"out/{name}.csv") for name in ("counts", "points", "zone_states"))
    columns = ("frame", "stamp", "count", "low", "high", "seen")
    np.testing.assert_allclose(
        [[getattr(each, name) for name in columns] for each in results], numbers(counts, *columns), atol=1e-3
    )
    found = np.vstack([np.column_stack([each.points, each.track_ids, each.east_north_m]) for each in results])
    np.testing.assert_allclose(found, numbers(points, "x", "y", "track_id", "east", "north"), atol=0.006)
    assert [(each.zones["A"].level, str(each.zones["A"].count)) for each in results] == [
        (row["level"], row["count"]) for row in states
    ]


def test_arrays_with_stamps_give_the_tracks_of_count_even_from_one_buffer(tmp_path, model):
    video = flights.write_flight(tmp_path / "flight.mp4", 8)
    assert main(map(str, ["count", video, "--model", model, "--out", tmp_path / "out", "--no-annotate"])) == 0
    counter, buffer, found = CrowdCounter(model=model), np.empty_like(SQUARE), []
    for frame in open_source(video):
        buffer[:] = frame.image
        result = counter.process(buffer, stamp=frame.stamp_s)
        found.append(np.column_stack([result.points, result.track_ids]))
        result.points[:] = 0
    rows = numbers(read_rows(tmp_path / "out/points.csv"), "x", "y", "track_id")
    np.testing.assert_allclose(np.vstack(found), rows, atol=0.006)
    assert len(rows) == 48


def test_equal_stills_are_not_frozen_but_a_sequence_of_them_is(model):
    counter = CrowdCounter(model=model)
    stills = [counter.process(SQUARE) for _ in range(8)]
    assert [(each.count, each.fault, each.track_ids.tolist()) for each in stills] == [(2, "", [-1, -1])] * 8
    assert "frozen" in [counter.process(SQUARE, stamp=step / 2) for step in range(8)][-1].fault


def test_an_array_is_placed_by_the_keywords(model):
    result = CrowdCounter(model=model, altitude=25, pitch=-90, hfov=70).process(SQUARE, stamp=1.8e9)
    assert np.sort(result.east_north_m, axis=0) == pytest.approx(np.array([(0, 0), (3, 1)]), abs=0.1)


def test_a_blind_image_is_not_zero(model):
    result = CrowdCounter(model=model).process(np.zeros_like(SQUARE))
    assert (result.count, result.low, result.high, result.seen) == (None, None, math.inf, 0) and result.fault


@pytest.mark.parametrize("fps", [None, 10])
def test_pairs_give_the_people_of_verify(tmp_path, fps):
    folder = yard.write_yard(tmp_path)
    options = ["--left", folder / "left", "--right", folder / "right", "--calib", folder, "--out", folder / "out"]
    options += ["--model", folder / "model.onnx", "--no-annotate", *(["--fps", fps] if fps else [])]
    assert main(map(str, ["verify", *options])) == 0
    verifier = PersonVerifier(calib=folder, model=folder / "model.onnx")
    people = [each for step in range(3) for each in verifier.process(*yard.shot(step), stamp=fps and step / fps)]

    rows, columns = read_rows(folder / "out/people.csv"), ("x1", "y2", "score", "distance_m", "track_id", "z", "vx")
    assert [each.verdict for each in people] == [row["verdict"] for row in rows] == yard.VERDICTS * 3
    found = np.array([[getattr(each, name) for name in columns] for each in people], float)
    np.testing.assert_allclose(found, numbers(rows, *columns), atol=0.006)


def test_a_blind_pair_has_an_unknown_person(tmp_path):
    folder, black = yard.write_yard(tmp_path, 1), np.zeros((480, 640), np.uint8)
    result = PersonVerifier(calib=folder, model=folder / "model.onnx", threshold=1).process(black, black)
    assert result.count is None and [(each.verdict, each.reason) for each in result] == [("unknown", result.fault)]


def test_a_wrong_argument_is_named_and_the_counter_lives_on(model):
    counter = CrowdCounter(model=model)
    for image, stamp, cause in [
        (None, None, "BGR order.*not None"),
        ("photo.jpg", None, "not a str"),
        (SQUARE / 255, None, "not a float64 array"),
        (SQUARE.transpose(2, 0, 1), None, r"of shape \(3, "),
        (SQUARE[None], None, r"of shape \(1, "),
        (np.zeros((9, 9, 4), np.uint8), None, r"of shape \(9, 9, 4\)"),
        (SQUARE[:0], None, "the image is empty"),
        (SQUARE, math.nan, "stamp must be a time in seconds"),
        (SQUARE, 1_800_000_000 * 10**9, "stamp must be a time in seconds"),
        (SQUARE, "now", "stamp must be a time in seconds"),
    ]:
        with pytest.raises(InputError, match=cause):
            counter.process(image, stamp)
    assert counter.process(SQUARE[::-1]).count == 2


@pytest.mark.parametrize(
    ("kind", "keywords", "cause"),
    [
        (CrowdCounter, {"no_track": True}, "no setting no_track: did you mean track"),
        (CrowdCounter, {"threshold": "high"}, "threshold must be a number"),
        (CrowdCounter, {"model": "nowhere.onnx"}, "no such file"),
        (PersonVerifier, {}, "needs calib"),
        (PersonVerifier, {"calibration": "left.yaml"}, "did you mean calib"),
        (PersonVerifier, {"calib": 3}, "calib must be a path"),
    ],
)
def test_a_wrong_keyword_is_named(kind, keywords, cause):
    with pytest.raises(InputError, match=cause):
        kind(**keywords)
