import cv2
import numpy as np
import pytest

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Verdict
from support.depth_cameras import filled, matched, sensed, smoothed, verify_depth
from support.real_stereo import views
from support.stereo_scenes import scene

RIG = RectifiedRig(480, 520, 640.0, 239.5, 259.5, 0.095)
HARSH = {
    "smoothed": lambda disparity, box: cv2.GaussianBlur(filled(disparity), (0, 0), 8),
    "whole pixels": lambda disparity, box: np.rint(disparity),
    "filled from the wall": lambda disparity, box: smoothed(filled(without(disparity, box)), 2),
}


def without(disparity, box):
    x1, y1, x2, y2 = box.astype(int)
    return cv2.rectangle(disparity.copy(), (x1, y1), (x2, y2), np.nan, cv2.FILLED)


def verified(pair, change=lambda disparity, box: smoothed(disparity, 2)):
    disparity = sensed(RIG, pair.true_depth_m(), np.random.default_rng(0))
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


def test_no_real_person_is_pseudo_in_depth_made_from_real_pairs(shared_data):
    for view in views(shared_data, True)[::4]:
        disparity = filled(matched(view.rig, view.left, view.right))
        found = verify_depth(view.rig, view.left, disparity, view.targets.xyxy)
        assert not found.fault and Verdict.PSEUDO not in found.boxes.verdict
