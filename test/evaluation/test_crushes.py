import cv2
import numpy as np
import pytest

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.zone import Level
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.datasets.crushes import crushes_in
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.evaluation.crushes import Trials, outcomes
from support import flights

CAMERA = Camera.pinhole(640, 384, 1371)  # the middle of 1080p through a lens of 70°


@pytest.fixture(scope="module")
def ground():
    return flights.render(np.zeros((0, 2)), flights.pose((0, 0, 50)), CAMERA)


@pytest.fixture(scope="module")
def crush(ground, tmp_path_factory):
    heads = flights.packed(1, 12, (12.5, 12.5)) * 14 + np.random.default_rng(0).normal(0, 0.5, (576, 2))
    image, path = ground.copy(), tmp_path_factory.mktemp("crush") / "crowd.png"
    for x, y in heads.round().astype(int).tolist():
        cv2.circle(image, (x, y), 3, (0, 0, 255), cv2.FILLED, cv2.LINE_AA)
    cv2.imwrite(str(path), image)
    return crushes_in([Sample.of_points(path, heads)])[0]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    model = flights.write_head_model(tmp_path_factory.mktemp("model") / "dots.onnx")
    return Trials(CrowdPipeline(CrowdSettings(model=str(model))), CAMERA)


def test_a_crush_holds_six_people_on_a_square_metre_at_any_scale(crush):
    for px_per_m in (10, 40):
        assert len(crush.seen_at(px_per_m).filling(10 * px_per_m)[1]) == pytest.approx(600, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_the_zone_lies_on_the_crush_wherever_that_is_put(trials, crush, ground, seed):
    state = trials.on_ground(crush, 50, ground, seed=seed)
    assert (state.level, state.count) == (Level.DANGER, pytest.approx(6 * 7 * 7, rel=0.2))
    assert trials.on_ground(crush, 50, ground, "cover", seed).count < 10


def test_a_height_that_is_too_great_thins_the_crowd(trials, crush):
    right, wrong = (trials.filling(crush, 40, given_m).peak_density for given_m in (40, 80))
    assert wrong < right / 3 and right > 5


def test_each_trial_tells_the_outcome_of_every_crush_or_zone(trials, crush, ground):
    found = dict(outcomes(trials, [crush], [ground]))
    assert found.pop("the ground alone, from 50 m") == {"normal": 2}
    assert found["from 48 m, none given"] == {"high holds": 1}
    assert found["from 48 m, 48 m given"] == {"danger": 1}
    assert {counts.total() for counts in found.values()} == {1}
