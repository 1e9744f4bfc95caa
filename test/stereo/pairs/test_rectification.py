import dataclasses
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.calibration.stereo_pair import StereoCalibration
from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifier, Rectifiers, rectified_rig
from support import calibrations as known

POINT_M = (0.3, -0.2, 1.5)
RANGE_M = pytest.approx(np.linalg.norm(POINT_M), rel=0.004)


@pytest.fixture(scope="module")
def raw():
    return [known.spot_image(xy[0], radius_px=4) for xy in known.raw_pixels(POINT_M)]


def info_of(camera, binning=0, roi=(0, 0, 0, 0)):
    return SimpleNamespace(
        **{"width": camera.width, "height": camera.height, "distortion_model": camera.distortion_model},
        **{"k": camera.matrix, "d": camera.distortion, "r": camera.rectification, "p": camera.projection},
        **{"binning_x": binning, "binning_y": binning},
        roi=SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))),
    )


def halved(image):
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@given(st.floats(200, 3000), st.floats(0.01, 2), st.floats(-40, 40), st.floats(-2, 2), st.floats(0.5, 50))
def test_a_rig_survives_its_camera_infos_and_triangulates_what_they_project(focal_px, baseline_m, offset_px, x, z):
    rig = RectifiedRig(640, 480, focal_px, 310.0, 250.0, baseline_m * 0.99, offset_px)
    left, right = (camera.projection @ (x, 0.3, z, 1) / z for camera in rig.cameras())
    assert rig.triangulate(left[:2], left[0] - right[0]) == pytest.approx((x, 0.3, z), abs=1e-5)
    again = rectified_rig(StereoCalibration(*rig.cameras()))
    assert dataclasses.astuple(again) == pytest.approx(dataclasses.astuple(rig), abs=1e-9)


def test_binning_and_regions_of_interest_give_true_metres(raw):
    calibration, regions = known.known_calibration(), ((100, 60, 500, 360), (40, 44, 500, 360))
    images = [halved(image[y : y + h, x : x + w]) for image, (x, y, w, h) in zip(raw, regions, strict=True)]
    infos = [
        info_of(camera, 2, roi) for camera, roi in zip((calibration.left, calibration.right), regions, strict=True)
    ]
    frame = StereoFrame(images[0], infos=CameraInfos(infos, ("left", "right")))
    assert known.measured_range_m(Rectifiers([], RectificationSettings()).for_frame(frame), *images) == RANGE_M


def test_another_resolution_is_refused_unless_it_is_said_to_be_scaled(tmp_path, raw):
    files, small = known.write_ros(tmp_path), [halved(image) for image in raw]
    with pytest.raises(InputError, match=r"another resolution, 640x480, and the images are 320x240.*scale_calibration"):
        Rectifiers(files, RectificationSettings()).for_frame(StereoFrame(small[0]))
    scaling = Rectifiers(files, RectificationSettings(scale_calibration=True))
    assert known.measured_range_m(scaling.for_frame(StereoFrame(small[0])), *small) == RANGE_M
    with pytest.raises(InputError, match="640x360"):
        scaling.for_frame(StereoFrame(raw[0][:360]))


def test_rectified_images_are_not_rectified_twice(tmp_path, raw):
    first = Rectifier(known.known_calibration())
    once = first.left(raw[0]), first.right(raw[1])
    second = Rectifiers(known.write_ros(tmp_path), RectificationSettings(rectified=True)).for_frame(
        StereoFrame(once[0])
    )
    assert second.left(once[0]) is once[0]
    assert known.measured_range_m(second, *once) == RANGE_M


def test_maps_are_kept_until_the_calibration_changes(raw):
    calibration, rectifiers = known.known_calibration(), Rectifiers([], RectificationSettings())

    def rectifier(tx_factor):
        right = dataclasses.replace(calibration.right, projection=calibration.right.projection * (1, 1, 1, tx_factor))
        infos = CameraInfos([info_of(calibration.left), info_of(right)], ("left", "right"))
        return rectifiers.for_frame(StereoFrame(raw[0], infos=infos))

    assert rectifier(1) is rectifier(1)
    assert rectifier(2).rig.baseline_m == pytest.approx(2 * known.BASELINE_M)


def test_each_frame_takes_its_own_kitti_file(tmp_path, raw):
    for stem, tx in (("000001", -250), ("000002", -100)):
        rows = [f"P{number}: 500 0 320 {shift} 0 500 240 0 0 0 1 0" for number, shift in ((2, 0), (3, tx))]
        (tmp_path / f"{stem}.txt").write_text("\n".join(rows))
    rectifiers = Rectifiers([tmp_path], RectificationSettings())
    rigs = [rectifiers.for_frame(StereoFrame(raw[0], name=name)).rig for name in ("000001.png", "000002_10.png")]
    assert [rig.baseline_m for rig in rigs] == pytest.approx([0.5, 0.2])
    with pytest.raises(InputError, match=r"calibration of 000003\.png is missing"):
        rectifiers.for_frame(StereoFrame(raw[0], name="000003.png"))


def test_one_picture_on_both_sides_stays_one_picture_and_a_true_pair_does_not():
    picture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8), (0, 0), 1.5)
    recompressed = cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR)
    rectifier = Rectifier(known.known_calibration())
    for right, same in ((picture, True), (recompressed, True), (np.roll(picture, -2, axis=1), False)):
        pair = rectifier.pair(StereoFrame(picture, right=right))
        assert np.array_equal(pair.image, pair.right) == same


def test_sides_of_different_sizes_are_refused(raw):
    with pytest.raises(InputError, match="640x480 and the right one 320x240"):
        Rectifier(known.known_calibration()).pair(StereoFrame(raw[0], right=halved(raw[1])))


def test_distortion_that_maps_the_view_outside_the_image_is_refused():
    calibration = known.known_calibration()
    wild = dataclasses.replace(calibration.left, distortion=np.array([900.0, 0, 0, 0, 0]))
    with pytest.raises(InputError, match="senseless"):
        Rectifier(StereoCalibration(wild, calibration.right))
