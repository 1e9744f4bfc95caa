import cv2
import numpy as np
import pytest

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.stereo.pairs.alignment import check_alignment
from crowd_nodes.stereo.pairs.turn import measure_turn
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings
from support.real_stereo import views
from support.stereo_scenes import scene, turned

RIG = RectifiedRig(640, 480, 600.0, 319.5, 239.5, 0.12)


def faults(rig, pairs, sequence=True):
    verifier = Verifier(VerifierSettings(), rig)
    times_s = np.arange(len(pairs)) / 2 if sequence else [None] * len(pairs)
    return [
        verifier.verify(*pair, Boxes.of(), time_s=time_s).fault for pair, time_s in zip(pairs, times_s, strict=True)
    ]


def grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize("inwards_deg", [0, 1, -1])
def test_a_turn_of_one_degree_is_measured_and_is_a_fault(inwards_deg):
    pair = scene("body", rig=RIG)
    right = turned(pair.right, inwards_deg, RIG)
    turn = measure_turn(RIG, pair.left, right, check_alignment(RIG, pair.left, right).matches)
    assert turn.angle_deg == pytest.approx(-inwards_deg, abs=0.1)
    assert ("turned" in faults(RIG, [(pair.left, right)], sequence=False)[0]) == bool(inwards_deg)


def test_one_odd_pair_raises_nothing_and_a_bare_view_clears_nothing():
    pair = scene("body", rig=RIG)
    sound, knocked = (pair.left, pair.right), (pair.left, turned(pair.right, 1, RIG))
    bare = tuple(cv2.GaussianBlur(image, (0, 0), 12) for image in knocked)
    found = faults(RIG, [*[sound] * 3, knocked, sound, sound, knocked, knocked, bare, bare, sound, sound])
    assert [int("turned" in fault) for fault in found] == [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0]


def test_sound_real_pairs_in_grey_have_no_fault(shared_data):
    for view in views(shared_data, True)[:26]:
        assert faults(view.rig, [(grey(view.left), grey(view.right))], sequence=False) == [""]


@pytest.mark.parametrize("inwards_deg", [1, -1])
@pytest.mark.parametrize("frames", [slice(0, 8), slice(11, 19)], ids=["eth", "kitti"])
def test_a_knock_in_a_real_sequence_is_a_fault(shared_data, frames, inwards_deg):
    chosen = views(shared_data, True)[frames]
    rig = chosen[0].rig
    pairs = [(view.left, turned(view.right, inwards_deg * (n >= 3), rig)) for n, view in enumerate(chosen)]
    found = faults(rig, pairs)
    assert not any(found[:3]) and all(found[6:])
