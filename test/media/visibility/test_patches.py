import cv2
import numpy as np
import pytest

from crowd_nodes.datasets.degradations import degraded_where
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.visibility.health import visibility_of
from crowd_nodes.media.visibility.regions import MAYBE_A_CROWD, Blindness, Visibility
from crowd_nodes.samples import PLAZA_CLIP
from support.crowds import crush

SIDE_PX = 90  # 7 m from 55 m, in a frame that is 960 px wide
NOBODY = np.zeros((0, 2)), np.zeros(0)


@pytest.fixture(scope="module")
def plaza():
    with open_source(PLAZA_CLIP) as frames:
        return cv2.resize(next(iter(frames)).image, (960, 544), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("kind", ["shade", "defocus", "motion", "crushed", "short smear"])
def test_a_small_hidden_crush_is_not_seen_wherever_it_lies_on_the_cells(plaza, kind):
    for shift_px in range(0, 32, 4):
        image, (left, top) = plaza.copy(), (corner := np.array([416, 224]) + shift_px)
        hidden = np.ones((SIDE_PX,) * 2, np.float32)
        patch = degraded_where(crush(SIDE_PX, SIDE_PX, 5)[0], kind, hidden, np.random.default_rng(shift_px))
        image[top : top + SIDE_PX, left : left + SIDE_PX] = patch
        visibility = visibility_of(image).given(*NOBODY)
        assert visibility.at(corner + SIDE_PX / 2) != Blindness.NONE, shift_px
        assert visibility.seen > 0.9


@pytest.mark.parametrize(("found", "seen"), [(0, 0.75), (3, 1)])
def test_what_may_be_a_crowd_is_seen_if_people_are_found_in_it_and_leaves_the_count_an_upper_end(found, seen):
    visibility = Visibility(np.zeros((1, 4), np.uint8), 256, 64, np.array([[MAYBE_A_CROWD, 0, 0, 0]], np.float32))
    given = visibility.given(np.array([(32, 32)]), np.array([found]))
    assert (given.seen, given.widened(30)) == (seen, 30 / seen)
