import numpy as np
import pytest

from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.sparseness import Sparseness

RULE = {"strong_score": 0.6, "sparse_density": 3, "crowded_density": 15, "sparse_gain": 0.5}


@pytest.mark.parametrize(("strong", "gain"), [(0, 0.5), (6, 0.5), (14, 0.75), (30, 1), (500, 1)])
def test_only_strong_points_make_a_frame_crowded(strong, gain):
    points = Points.of(np.zeros((strong + 100, 2)), [0.8] * strong + [0.4] * 100)
    np.testing.assert_allclose(Sparseness.of(RULE).apply(points, megapixels=2).score, gain * points.score, rtol=1e-6)


@pytest.mark.parametrize(("strong", "gain"), [(0, 0.3), (2, 0.4), (6, 0.5), (30, 1)])
def test_a_frame_that_looks_empty_is_the_strictest(strong, gain):
    points = Points.of(np.zeros((strong + 1, 2)), [0.8] * strong + [0.5])
    assert Sparseness.of(RULE | {"empty_gain": 0.3}).apply(points, 2).score[-1] == pytest.approx(0.5 * gain)


@pytest.mark.parametrize(("mapped_people", "gain"), [(0, 0.5), (30, 0.5), (45, 0.75), (60, 1), (900, 1)])
def test_a_faint_crowd_that_the_density_map_sees_is_not_taken_for_clutter(mapped_people, gain):
    points = Points.of(np.zeros((100, 2)), [0.4] * 100)
    assert Sparseness.of(RULE | {"mapped_density": 30}).apply(points, 2, mapped_people).score == pytest.approx(
        0.4 * gain
    )
    assert Sparseness.of(RULE).apply(points, 2, mapped_people).score == pytest.approx(0.2)


def test_a_model_without_the_rule_has_none():
    assert Sparseness.of({"spacing_px": 4, "merge_radius_px": 4}) is None
