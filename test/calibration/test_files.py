import contextlib
import dataclasses
import functools
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowd_nodes.calibration.files import read_calibration, read_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.pairs.rectification import Rectifier, rectified_rig
from support import calibrations as known

POINT_M = (0.7, -0.4, 2.0)
WRITERS = {
    "ros": known.write_ros,
    "ost": known.write_ost,
    "kalibr": known.write_kalibr,
    "kalibr T_cam_imu": functools.partial(known.write_kalibr, key="T_cam_imu"),
    "kalibr T_imu_cam": functools.partial(known.write_kalibr, key="T_imu_cam"),
    "kalibr fisheye": functools.partial(known.write_kalibr, fisheye=True),
    "opencv": known.write_opencv,
    "opencv rectification": functools.partial(known.write_opencv, rectification=True),
    "opencv xml": functools.partial(known.write_opencv, suffix=".xml"),
    "opencv json": functools.partial(known.write_opencv, suffix=".json"),
    "kitti": known.write_kitti,
}
HABITS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "upper case": str.upper,
    "lower case": str.lower,
    "semicolons": lambda text: re.sub(r"(?<=[\d.]),? (?=-?\d+\.)", "; ", text),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_true_metres(tmp_path, kind):
    rectifier = Rectifier(read_calibration(WRITERS[kind](tmp_path), known.SIZE))
    images = (known.spot_image(xy[0]) for xy in known.raw_pixels(POINT_M, fisheye="fisheye" in kind))
    assert known.measured_range_m(rectifier, *images) == pytest.approx(np.linalg.norm(POINT_M), rel=0.003)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", ["ros", "ost", "kalibr", "opencv", "kitti"])
def test_files_as_people_save_them_read_the_same(tmp_path, kind, habit):
    paths = WRITERS[kind](tmp_path)
    clean = rectified_rig(read_calibration(paths, known.SIZE))
    for path in paths:
        path.write_bytes(HABITS[habit](path.read_text()).encode())
    assert rectified_rig(read_calibration(paths, known.SIZE)) == clean


@pytest.mark.parametrize("kind", ["ros", "ost", "kalibr", "opencv", "kitti"])
def test_a_folder_stands_for_its_files(tmp_path, kind):
    WRITERS[kind](tmp_path)
    assert read_calibration([tmp_path]).baseline_m == pytest.approx(known.BASELINE_M, rel=1e-4)


def test_kitti_images_of_the_rectified_size_are_left_alone(tmp_path):
    image = np.zeros((450, 620, 3), np.uint8)
    assert Rectifier(read_calibration(known.write_kitti(tmp_path), (620, 450))).left(image) is image


def with_tx(camera, factor):
    return dataclasses.replace(camera, projection=camera.projection * (1, 1, 1, factor))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda left, right: (dataclasses.replace(left, matrix=np.zeros((3, 3))), right), "not calibrated"),
        (lambda left, right: (left, with_tx(right, -1)), "cameras are swapped"),
        (lambda left, right: (right, left), "left camera's calibration first"),
        (lambda left, right: (right, right), "same Tx"),
        (lambda left, right: (left, with_tx(right, 0)), "same Tx"),
        (lambda left, right: (left, with_tx(right, 1000)), "millimetres"),
        (lambda left, right: (left, with_tx(right, 1 / 500)), "focal length x baseline"),
        (lambda left, right: (left, with_tx(right, np.nan)), "projection_matrix.*nan"),
        (lambda left, right: (left, dataclasses.replace(right, width=320)), "640x480 and the right one 320x480"),
        (lambda left, right: (dataclasses.replace(left, matrix=left.matrix.T), right), "transposed"),
        (lambda left, right: (left, dataclasses.replace(right, rectification=2 * np.eye(3))), "not a rotation"),
        (lambda left, right: (left, dataclasses.replace(right, projection=np.zeros((3, 4)))), "P is empty"),
        (lambda left, right: (left, dataclasses.replace(right, distortion_model="omni")), "'omni'"),
        (lambda left, right: (dataclasses.replace(left, width=10**6), right), "past the limit"),
    ],
)
def test_a_senseless_calibration_is_refused_with_its_cause(tmp_path, spoil, cause):
    calibration = known.known_calibration()
    paths = known.write_ros(tmp_path, spoil(calibration.left, calibration.right))
    with pytest.raises(InputError, match=cause) as refusal:
        read_calibration(paths)
    assert str(tmp_path) in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"T": -known.SHIFT_M}, "swapped"),
        ({"T": known.SHIFT_M * 1000}, "millimetres"),
        ({"T": np.zeros(3)}, "no baseline"),
        ({"T": np.array([0, -0.1, 0])}, "above the other"),
        ({"D1": known.FISHEYE_D}, "fisheye's or a plain lens's"),
        ({"M1": known.LEFT_K * [[2], [2], [1]]}, "another resolution"),
    ],
)
def test_opencv_files_are_held_to_the_same_sense(tmp_path, changes, cause):
    values = {"M1": known.LEFT_K, "D1": known.LEFT_D, "M2": known.RIGHT_K, "D2": known.RIGHT_D}
    values |= {"R": known.TURN, "T": known.SHIFT_M} | changes
    path = known.write_storage(tmp_path / "stereo.yml", **{key: np.atleast_2d(each) for key, each in values.items()})
    with pytest.raises(InputError, match=cause):
        read_calibration([path], known.SIZE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such"), (b"", "empty"), (b"\x89PNG\0\xff", "no ROS"), (b"a: [1\nb: 2", "line 2"), (b"<a>", "XML")],
)
def test_a_file_that_is_no_calibration_is_named(tmp_path, content, cause):
    path = tmp_path / "rig.yaml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"rig.yaml: .*{cause}"):
        read_calibration([path])


def test_one_camera_is_not_a_pair_but_loads_alone(tmp_path):
    left, _ = known.write_ros(tmp_path)
    with pytest.raises(InputError, match="two cameras"):
        read_calibration([left])
    for path in (left, *known.write_kalibr(tmp_path)):
        assert read_camera(path).matrix == pytest.approx(known.LEFT_K)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    kind=st.sampled_from(["ros", "ost", "kalibr", "opencv", "opencv xml", "kitti"]),
    place=st.floats(0, 1),
    length=st.integers(0, 30),
    junk=st.text("0123456789-.e:[], \n#&*nan", max_size=4),
)
def test_a_damaged_file_loads_or_is_refused_and_never_crashes(tmp_path, kind, place, length, junk):
    paths = WRITERS[kind](tmp_path)
    text = paths[0].read_text()
    at = int(place * len(text))
    paths[0].write_text(text[:at] + junk + text[at + length :])
    with contextlib.suppress(InputError):
        assert 0.005 <= read_calibration(paths, known.SIZE).baseline_m <= 2


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("calibration/ros_depthai", 0.291),
        ("calibration/ros_uby56", "swapped"),
        ("calibration/ros_uby56/ost.txt", "swapped"),
        ("calibration/kalibr_openvins/euroc_mav", 0.110),
        ("calibration/kalibr_openvins/tum_vi", 0.101),
        ("calibration/kalibr_viper", "one camera"),
        ("calibration/kitti/calib_cam_to_cam.txt", 0.536),
        ("calibration/kitti/object_000015.txt", 0.532),
        ("calibration/opencv_mapathon", "focal lengths are negative"),
        ("calibration/opencv_sample/intrinsics.yml", "intrinsics alone"),
        ("calibration/opencv_sample/left_intrinsics.yml", "two cameras"),
        ("stereo/eth_bahnhof/stereo.yml", 0.401),
        ("stereo/eth_bahnhof/stereo_calibration_bahnhof.proto.txt", "no ROS, Kalibr, OpenCV or KITTI"),
    ],
)
def test_real_users_files(shared_data, name, outcome):
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read_calibration([shared_data / name])
    else:
        assert Rectifier(read_calibration([shared_data / name])).rig.baseline_m == pytest.approx(outcome, abs=0.001)
