import numpy as np
import pytest

from crowd_nodes.datasets.degradations import degraded_where, through_a_camera
from crowd_nodes.stereo.depth.covers import cover_fault
from crowd_nodes.stereo.pairs.frame import StereoFrame

ROWS, COLUMNS = np.indices((480, 640))
SLANTED_WALL = (1 / (0.25 + COLUMNS / 3000 + ROWS / 5000)).astype(np.float32)
PERSON = (abs(COLUMNS - 120) < 50) & (ROWS > 90)


def fault(depth_m, share=0.4, seed=0):
    random = np.random.default_rng(seed)
    scene = random.integers(60, 200, (30, 40, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    image = degraded_where(scene, "cover", (share * 640 > COLUMNS).astype(np.float32), random)
    noise = random.normal(1, 0.01, depth_m.shape).astype(np.float32)
    return cover_fault(StereoFrame(through_a_camera(image, random), depth=depth_m * noise))


@pytest.mark.parametrize("seed", range(5))
def test_a_cover_that_hides_a_person_or_the_depth_too_is_a_fault(seed):
    assert "lens covered" in fault(np.where(PERSON, SLANTED_WALL - 0.5, SLANTED_WALL), seed=seed)
    assert "lens covered" in fault(np.where(COLUMNS < 250, np.float32("nan"), SLANTED_WALL), seed=seed)


def test_a_bare_wall_is_none_even_with_holes_in_its_depth():
    holes = (COLUMNS < 30) | (np.random.default_rng(0).random(ROWS.shape) < 0.4)
    assert not fault(np.where(holes, np.float32("nan"), SLANTED_WALL))


def test_a_picture_with_detail_is_none_whatever_its_depth():
    assert not fault(np.where(PERSON, np.float32("nan"), SLANTED_WALL), share=0)
