from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.point_metrics import RADII_PX, match_points, score_points


def truth(*points, ignored=()):
    return Sample(Path("a.jpg"), np.reshape(points, (-1, 2)), ignored=np.reshape(ignored, (-1, 4)))


def test_a_case_worked_by_hand():
    # By score: a hit at exactly 10 px, a false point, a hit at 0 px. A third person is missed.
    found = [Points.of([(10, 0), (500, 500)], [0.9, 0.8]), Points.of([(7, 7)], [0.3])]
    figures = score_points(found, [truth((0, 0)), truth((7, 7), (90, 90))], 0.5).summary()
    from_ten, under_ten = 100 * (1 + 2 / 3) / 3, 100 * (1 / 3) / 3
    assert figures["L-AP@10"] == pytest.approx(from_ten)
    assert figures["L-mAP"] == pytest.approx((16 * from_ten + 9 * under_ten) / 25)
    assert [figures[name] for name in ("MAE", "RMSE", "precision", "recall")] == pytest.approx(
        [1.5, 2.5**0.5, 50, 100 / 3]
    )


def test_points_in_an_ignored_region_are_neither_right_nor_wrong():
    found = [Points.of([(200, 200), (5, 5)], [0.9, 0.8])]
    figures = score_points(found, [truth((5, 5), ignored=[(0, 0, 300, 300)])], 0.5).summary()
    assert (figures["L-mAP"], figures["MAE"]) == (100, 0)


def test_empty_frames():
    assert score_points([Points.of()], [truth((1, 1))], 0.5).summary()["L-mAP"] == 0
    figures = score_points([Points.of([(1, 1)])], [truth()], 0.5).summary()
    assert np.isnan(figures["L-mAP"])
    assert figures["MAE"] == 1


@given(st.integers(0, 2**32 - 1))
def test_matching_follows_the_definition_at_every_radius(seed):
    random = np.random.default_rng(seed)
    people, found = random.uniform(0, 60, (8, 2)), Points.of(random.uniform(0, 60, (12, 2)), -np.arange(12))
    correct = match_points(found, truth(*people)).correct
    for column, radius in enumerate(RADII_PX):
        distance = np.linalg.norm(found.xy[:, None] - people, axis=2)
        for row in range(12):
            assert correct[row, column] == (distance[row].min() <= radius)
            if correct[row, column]:
                distance[:, distance[row].argmin()] = np.inf
