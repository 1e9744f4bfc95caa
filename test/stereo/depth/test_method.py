import functools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings
from support.depth_cameras import filled, matched, sensed, smoothed, verify_depth
from support.real_stereo import views
from support.stereo_scenes import scene

RIG = RectifiedRig(480, 520, 640.0, 239.5, 259.5, 0.095)
HARSH = {
    "smoothed": lambda disparity, box: cv2.GaussianBlur(filled(disparity), (0, 0), 8),
    "whole pixels": lambda disparity, box: np.rint(disparity),
    "filled from the wall": lambda disparity, box: smoothed(filled(without(disparity, box)), 2),
}


@functools.cache
def true_depth_m(pair):
    return pair.true_depth_m()


def without(disparity, box):
    x1, y1, x2, y2 = box.astype(int)
    return cv2.rectangle(disparity.copy(), (x1, y1), (x2, y2), np.nan, cv2.FILLED)


def verified(pair, change=lambda disparity, box: smoothed(disparity, 2)):
    disparity = sensed(RIG, true_depth_m(pair), np.random.default_rng(0))
    return verify_depth(RIG, pair.left, change(disparity, pair.targets.xyxy[0]), pair.targets.xyxy)


@pytest.mark.parametrize(
    ("kind", "verdict"), [("body", Verdict.REAL), ("poster", Verdict.PSEUDO), ("cutout", Verdict.PSEUDO)]
)
def test_bodies_are_real_and_prints_pseudo(kind, verdict):
    pair = scene(kind, 2.9, rig=RIG, yaw_deg=20)
    result = verified(pair)
    assert result.boxes.verdict[0] == verdict, result.boxes.reason
    assert result.boxes.distance_m[0] == pytest.approx(pair.targets.distance_m[0], rel=0.04)
    assert len(result.clouds[0]) > 500


@pytest.mark.parametrize("camera", HARSH)
@pytest.mark.parametrize(
    "case", [{"backing": "wall"}, {"plain": True, "backing": "billboard"}, {"occluder": "board"}], ids=str
)
def test_no_filter_of_a_camera_makes_a_person_pseudo(camera, case):
    assert verified(scene("body", 2.9, rig=RIG, **case), HARSH[camera]).boxes.verdict[0] != Verdict.PSEUDO


def test_a_person_in_a_hole_is_in_the_cloud_and_no_depth_at_all_is_a_fault():
    pair = scene("body", 2.9, rig=RIG, yaw_deg=20)
    in_hole, blind = verified(pair, without), verified(pair, lambda disparity, box: disparity * np.nan)
    assert not in_hole.fault and 1 < in_hole.clouds[0].xyz_m[:, 2].max() < 2.9
    assert "depth image is missing or empty" in blind.fault


@given(st.lists(st.floats(-50, 560), min_size=4, max_size=4), st.sampled_from([1, 1e-3, 1e3]))
def test_any_box_gets_a_reason_and_a_cloud_whatever_the_unit_of_depth(corners, scale):
    pair, (x1, y1, x2, y2) = scene("body", 2.9, rig=RIG, yaw_deg=20), corners
    xyxy = [corners, [min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)], [x1, y1, x1 + 9, y1 + 25]]
    camera = RectifiedRig.of_depth_camera(RIG.width, RIG.height, RIG.focal_px, RIG.cx, RIG.cy)
    result = Verifier(VerifierSettings(), camera).verify(
        pair.left, true_depth_m(pair) * scale, Boxes.of(xyxy), time_s=0
    )
    assert all(result.boxes.reason) and all(result.clouds) and Verdict.PSEUDO not in result.boxes.verdict


def test_no_real_person_is_pseudo_in_depth_made_from_real_pairs(shared_data):
    for view in views(shared_data, True)[::4]:
        disparity = filled(matched(view.rig, view.left, view.right))
        found = verify_depth(view.rig, view.left, disparity, view.targets.xyxy)
        assert not found.fault and Verdict.PSEUDO not in found.boxes.verdict
