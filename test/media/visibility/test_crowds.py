import cv2
import numpy as np
import pytest

from crowd_nodes.common.frame import Frame
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.datasets.disguises import in_rows, under_hats
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.visibility.health import visibility_of
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from crowd_nodes.samples import PLAZA_CLIP
from support.crowds import crush
from support.dots import dot_scene
from support.flights import write_head_model


@pytest.mark.parametrize("spacing_px", [2, 4, 7])
def test_a_crush_that_the_model_misses_is_a_fault_and_not_zero(tmp_path, spacing_px):
    image = crush(256, 256, spacing_px)[0]
    blind_model = CrowdSettings(model=str(write_head_model(tmp_path / "heads.onnx")), threshold=1.0)
    result = CrowdPipeline(blind_model).process(Frame(image, is_still=True))
    assert (result.count, result.high) == (-1, np.inf)
    assert "could not be counted" in result.fault


@pytest.mark.parametrize("disguise", [under_hats, in_rows])
@pytest.mark.parametrize("spacing_px", [5, 12])
@pytest.mark.parametrize("is_grey", [False, True])
def test_a_crush_under_hats_or_in_rows_in_which_nobody_is_found_is_not_seen(disguise, spacing_px, is_grey):
    image, xy = crush(384, 384, 12)
    image = cv2.resize(
        disguise(image, xy, 12, np.random.default_rng(1)), None, None, *[spacing_px / 12] * 2, cv2.INTER_AREA
    )
    image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) if is_grey else image
    assert visibility_of(image).given(np.zeros((0, 2)), np.zeros(0)).seen < 0.2


@pytest.mark.parametrize("size", [(160, 120), (320, 240), (1280, 720)])
def test_a_simulators_blocks_are_no_crowd(size):
    assert not visibility_of(dot_scene(*size)).least_people.any()


@pytest.mark.parametrize("slab_px", [3, 6, 12])
def test_chequered_paving_is_no_crowd(slab_px):
    light = 60 + 100 * ((np.indices((256, 256)) // slab_px).sum(axis=0) % 2)
    assert not visibility_of(np.dstack([light] * 3).astype(np.uint8)).least_people.any()


def test_a_small_crush_is_seen_only_if_its_people_are_found():
    with open_source(PLAZA_CLIP) as frames:
        image = cv2.resize(next(iter(frames)).image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    assert not visibility_of(image).least_people.any()
    image[384:640, 384:640], xy = crush(256, 256, 8)
    visibility = visibility_of(image)
    counted, missed = (visibility.given(xy + 384, np.full(len(xy), people)) for people in (1.0, 0.05))
    assert visibility.given(xy + 384, np.full(len(xy), 0.12)).widened(100) == np.inf
    assert (counted.is_undercounted, counted.widened(100) < 110) == (False, True)
    assert (missed.at(np.array([512, 512])), missed.widened(100), missed.fault) == (Blindness.UNCOUNTED, np.inf, "")


@pytest.mark.parametrize(
    ("least", "found", "seen", "high"),
    [(25, 24, 1, 100), (25, 14, 1, np.inf), (25, 12, 0, np.inf), (50, 50, 1, 100), (100, 100, 1, np.inf)],
)
def test_a_count_has_an_upper_end_only_if_the_texture_agrees_and_heads_are_far_enough_apart(least, found, seen, high):
    visibility = Visibility(np.zeros((1, 1), np.uint8), 64, 64, np.full((1, 1), least, np.float32))
    given = visibility.given(np.array([(32, 32)]), np.array([found]))
    assert (given.seen, given.widened(100)) == (seen, high)


@pytest.mark.parametrize("colour", [(90, 170, 135), (140, 180, 205), (235, 235, 235), (70, 70, 70)], ids=str)
@pytest.mark.parametrize("passed", [0.1, 0.3, 0.5])
def test_a_crush_is_not_seen_to_be_empty_under_smoke_of_the_colour_of_any_ground(colour, passed):
    image = (passed * crush(384, 384, 7)[0] + np.multiply(1 - passed, colour)).astype(np.uint8)
    assert visibility_of(image).given(np.zeros((0, 2)), np.zeros(0)).seen < 0.2
