import numpy as np

from crowd_nodes.evaluation.ranking import Curve

CURVE = Curve.of(np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]), np.array([1, 0, 1, 0, 0, 0, 1], bool), people=4)


def test_the_best_threshold_falls_as_recall_weighs_more():
    assert [CURVE.best_threshold(beta) for beta in (0.3, 1, 3)] == [0.9, 0.7, 0.3]
