import cv2
import numpy as np
import pytest

from crowd_nodes.api import InputError, PersonVerifier
from crowd_nodes.cli.main import main
from support.bags import write_bag
from support.yard import RIG, VERDICTS, depth_mm, read_rows, scene, shot, write_yard


@pytest.fixture
def yard(tmp_path):
    write_yard(tmp_path)
    (tmp_path / "depth").mkdir()
    for name in ("img2.png", "img11.png"):
        cv2.imwrite(str(tmp_path / "depth" / name), depth_mm())
    return tmp_path


def verify(yard, *words):
    status = main(map(str, ["verify", "--model", yard / "model.onnx", "--out", yard / "out", "--no-annotate", *words]))
    return read_rows(yard / "out/people.csv") if status == 0 else None


def test_folders_give_what_the_api_gives_and_a_missing_depth_is_a_fault(yard):
    rows = verify(yard, "--left", yard / "left", "--depth", yard / "depth", "--calib", yard / "left.yaml")
    assert [row["verdict"] for row in rows] == [*VERDICTS, "unknown", "unknown", *VERDICTS]
    assert "depth image is missing" in rows[2]["fault"]
    verifier = PersonVerifier(calib=yard / "left.yaml", model=yard / "model.onnx")
    for depth in (depth_mm(), depth_mm() / 1000):
        people = verifier.process(shot(0)[0], depth=depth, odometry=(2, 0, 0, 0, 0, 0, 1))
        assert [each.distance_m for each in people] == pytest.approx(scene().targets.distance_m, rel=0.04)
        assert [each.odom_x - 2 for each in people] == pytest.approx([float(row["z"]) for row in rows[:2]], abs=1e-3)
    for depth, cause in ((depth_mm()[::2, ::2], "aligned to the colour"), (shot(0)[0], "16-bit millimetres")):
        with pytest.raises(InputError, match=cause):
            verifier.process(shot(0)[0], depth=depth)


def test_a_frozen_depth_does_not_make_a_picture_of_whoever_steps_in(yard):
    verifier = PersonVerifier(calib=yard / "left.yaml", model=yard / "model.onnx")
    images = shot(0)[0], shot(1)[0], shot(2)[0][:, ::-1]
    results = [verifier.process(image, depth=depth_mm(), stamp=step / 10) for step, image in enumerate(images)]
    assert [each.fault for each in results] == ["", "", "the depth image is frozen"]
    assert [each.count for each in results] == [1, 1, 2]


def test_a_grey_cover_over_half_of_the_colour_lens_is_a_fault(yard):
    verifier, image = PersonVerifier(calib=yard / "left.yaml", model=yard / "model.onnx"), shot(0)[0].copy()
    half = image[:, : image.shape[1] // 2]
    half[:] = np.linspace(90, 150, len(half))[:, None, None] + np.random.default_rng(0).normal(0, 2, half.shape)
    assert "is its lens covered" in verifier.process(image, depth=depth_mm()).fault


def test_a_bag_brings_its_calibration_odometry_and_mount(yard):
    def records(messages):
        def link(parent, child, at, turn):
            header = messages.header(0)
            header.frame_id = parent
            parts = messages.make("geometry_msgs/Vector3", *at), messages.make("geometry_msgs/Quaternion", *turn)
            return messages.make(
                "geometry_msgs/TransformStamped", header, child, messages.make("geometry_msgs/Transform", *parts)
            )

        links = [
            link("base_link", "mast", (0.5, 0, 1), (0, 0, 1, 0)),
            link("mast", "eye", (0.1, 0, 0), (-0.5, 0.5, -0.5, 0.5)),
        ]
        yield "/tf_static", messages.make("tf2_msgs/TFMessage", links)
        for number in range(3):
            stamp_ns = 5 * 10**9 + number * 10**8
            yield "/odom", messages.odometry(stamp_ns, 7.0)
            yield "/color/camera_info", messages.info(0, RIG.cameras()[0])
            yield "/color/image_raw", messages.image(stamp_ns, shot(number)[0])
            yield "/depth/image_rect_raw", messages.image(stamp_ns, depth_mm() // 2, "16UC1")
            yield "/aligned_depth_to_color/image_raw", messages.image(stamp_ns + 10**6, depth_mm(), "16UC1")

    bag = write_bag(yard, "mcap", records)
    rows = verify(yard, "--left", bag, "--depth", bag)
    assert [row["verdict"] for row in rows] == VERDICTS * 3 and verify(yard, "--left", bag, "--overwrite") == rows
    x, z, odom_x, odom_y, odom_vx = np.float64([rows[-1][name] for name in ("x", "z", "odom_x", "odom_y", "odom_vx")])
    assert (odom_x, odom_y, odom_vx) == pytest.approx((7.4 - z, x, 0), abs=0.002) and 3 < z < 4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--depth", "left"), "16-bit millimetres"),
        (("--depth", "depth", "--right", "right"), "not both"),
        (("--right", "right"), "stereo needs two cameras"),
    ],
)
def test_a_wrong_mix_gets_one_line(yard, capsys, monkeypatch, words, cause):
    monkeypatch.chdir(yard)
    assert verify(yard, "--left", "left", "--calib", "left.yaml", *words) is None
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
