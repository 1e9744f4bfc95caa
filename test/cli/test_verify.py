import re

import cv2
import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.media.images import read_image, write_image
from crowd_nodes.media.sources import open_source
from support.bags import write_bag
from support.calibrations import known_calibration, write_ros
from support.images import write_video
from support.yard import RIG, VERDICTS, read_rows, scene, shot, stereo_records, write_box_model, write_yard


@pytest.fixture
def yard(tmp_path):
    return write_yard(tmp_path / "café <b>yard")


def verify(yard, *more, left="left", right="right", calib=("left.yaml", "right.yaml")):
    words = ["--left", yard / left, *(["--right", yard / right] if right else []), "--out", yard / "out"]
    words += ["--calib", *(yard / name for name in calib)] if calib else []
    return main(["verify", "--model", str(yard / "model.onnx"), *map(str, [*words, *more])])


def column(yard, name, table="people.csv"):
    return [row[name] for row in read_rows(yard / "out" / table)]


def test_stills_give_tables_pictures_clouds_and_a_report(yard):
    assert verify(yard) == 0
    out = yard / "out"
    header = "frame,name,stamp,x1,y1,x2,y2,score,verdict,reason,distance_m,track_id,fault"
    header += ",x,y,z,vx,vy,vz,odom_x,odom_y,odom_z,odom_vx,odom_vy,odom_vz"
    assert (out / "people.csv").read_text().splitlines()[0] == header
    assert column(yard, "name", "counts.csv") == ["img2.png", "img10.png", "img11.png"]
    assert (column(yard, "verdict"), column(yard, "track_id")) == (VERDICTS * 3, [""] * 6)
    assert column(yard, "count", "counts.csv") == ["1"] * 3
    assert np.float64(column(yard, "distance_m")) == pytest.approx(np.tile(scene().targets.distance_m, 3), rel=0.05)
    assert read_image(out / "annotated" / "img10.jpg").shape == (480, 640, 3)
    assert len(list(out.glob("clouds/*.ply"))) == 3
    report = (out / "report.html").read_text()
    assert "café &lt;b&gt;yard" in report and "<b>yard" not in report


def test_open3d_reads_the_clouds(yard):
    open3d = pytest.importorskip("open3d")
    assert verify(yard, "--no-annotate") == 0
    cloud = open3d.io.read_point_cloud(str(yard / "out" / "clouds" / "frame_000000.ply"))
    xyz_m = np.asarray(cloud.points)
    x, y = np.rint(xyz_m[:, :2] / xyz_m[:, 2:] * RIG.focal_px + (RIG.cx, RIG.cy)).astype(int).T
    assert len(xyz_m) > 100 and 3 < np.median(xyz_m[:, 2]) < 4
    assert np.median(np.abs(np.asarray(cloud.colors) * 255 - shot(0)[0][y, x, ::-1]).max(axis=1)) < 6


def test_the_viewer_is_refused_where_there_is_no_screen(yard, monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert verify(yard, "--view") == 1
    assert re.search("needs a screen|open3d is not installed", capsys.readouterr().err)


def test_a_sequence_has_tracks_and_a_video(yard):
    assert verify(yard, "--fps", "10") == 0
    tracks = column(yard, "track_id")
    assert tracks == tracks[:2] * 3 and len(set(tracks) - {""}) == 2
    assert len(list(open_source(yard / "out" / "annotated.mp4"))) == 3


@pytest.mark.parametrize("kind", ["side by side", "videos", "mcap", "sqlite", "ros1"])
def test_every_kind_of_input_finds_the_person_at_the_same_distance(yard, kind):
    if kind == "side by side":
        write_image(yard / "both.png", np.hstack(shot(0)))
        status = verify(yard, left="both.png", right="")
    elif kind == "videos":
        for place, name in enumerate(("l.mp4", "r.mp4")):
            write_video(yard / name, [shot(number)[place] for number in range(3)])
        status = verify(yard, left="l.mp4", right="r.mp4")
    else:
        bag = write_bag(yard, kind, stereo_records(skew_ns=5000, odometry=True))
        status = verify(yard, left=bag.name, right="", calib=())
    assert status == 0
    assert set(column(yard, "verdict")[::2]) == {"real"}
    assert np.float64(column(yard, "distance_m")[::2]) == pytest.approx(scene().targets.distance_m[0], rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda left, right: None, "right camera: the image is missing"),
        (lambda left, right: right // 30, "right camera: the picture is black"),
        (lambda left, right: cv2.GaussianBlur(right, (0, 0), 7), "right camera: the picture is out of focus"),
        (
            lambda left, right: np.where(np.arange(640)[:, None] < 220, np.uint8(6), right),
            "right camera: the picture is partly",
        ),
        (lambda left, right: left, "same picture"),
        (lambda left, right: np.roll(right, 6, axis=0), "out of alignment"),
    ],
)
def test_a_faulty_pair_is_unknown_with_its_cause_and_shifts_no_other(yard, capsys, spoil, cause):
    (yard / "right" / "img10.png").unlink()
    if (right := spoil(*shot(1))) is not None:
        write_image(yard / "right" / "img10.png", right)
    assert verify(yard) == 0
    assert column(yard, "verdict") == [*VERDICTS, "unknown", "unknown", *VERDICTS]
    assert [cause in fault for fault in column(yard, "fault", "counts.csv")] == [False, True, False]
    assert cause in capsys.readouterr().err and cause in (yard / "out" / "report.html").read_text()


def test_a_blind_frame_does_not_look_like_nobody(yard):
    write_box_model(yard / "model.onnx", [(0, 0, 0, 0)])
    write_image(yard / "left" / "img10.png", np.zeros_like(shot(0)[0]))
    assert verify(yard, "--threshold", "0.95") == 0
    assert column(yard, "count", "counts.csv") == ["0", "", "0"]
    (row,) = read_rows(yard / "out" / "people.csv")
    assert (row["name"], row["x1"], row["verdict"]) == ("img10.png", "", "unknown")
    assert row["fault"].startswith("left camera: the picture is black")


def test_one_picture_through_two_different_lenses_is_not_a_poster(yard):
    calibration = known_calibration()
    write_ros(yard, (calibration.left, calibration.right))
    assert verify(yard, right="left") == 0
    assert set(column(yard, "verdict")) == {"unknown"}
    assert all("same picture" in fault for fault in column(yard, "fault"))


def test_skew_that_would_falsify_depth_gives_unknown(yard):
    bag = write_bag(yard, "mcap", stereo_records(skew_ns=40 * 10**6))
    assert verify(yard, left=bag.name, right="", calib=()) == 0
    assert set(column(yard, "verdict")) == {"unknown"}
    assert all("40.0 ms apart" in fault for fault in column(yard, "fault"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"calib": ()}, "calibration is missing"),
        ({"calib": ("none.yaml",)}, "none.yaml: there is no such"),
        ({"calib": ("right.yaml", "left.yaml")}, "swapped"),
        ({"right": ""}, "320x480"),
        ({"right": "nowhere"}, "nowhere: no such"),
    ],
)
def test_bad_input_gets_one_line_and_no_verdict(yard, capsys, options, cause):
    assert verify(yard, **options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(yard.glob("out/*"))


def test_results_are_not_overwritten_unasked_and_leave_no_stale_cloud(yard):
    assert verify(yard) == 0
    (yard / "left" / "img11.png").unlink()
    assert verify(yard) == 1 and len(column(yard, "frame")) == 6
    assert verify(yard, "--overwrite") == 0 and len(list(yard.glob("out/clouds/*"))) == 2


def test_what_was_written_before_an_error_is_kept_and_the_report_says_so(yard):
    write_image(yard / "right" / "img11.png", shot(2)[1][:200])
    assert verify(yard, "--fps", "10") == 1
    assert column(yard, "verdict") == VERDICTS * 2
    assert "stopped early" in (yard / "out" / "report.html").read_text()
    assert len(list(open_source(yard / "out" / "annotated.mp4"))) == 2
