from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.learning.training.point_threshold import HeldOut, choose_threshold


def frames(people, count, random):
    """One megapixel each, with the same clutter however many people there are."""
    made = []
    for _ in range(count):
        xy = np.column_stack([30 * np.arange(people + 150), np.zeros(people + 150)])
        score = np.append(random.uniform(0.05, 0.9, people), np.minimum(random.exponential(0.15, 150), 0.95))
        made.append(HeldOut(Points.of(xy, score), Sample.of_points(Path(), xy[:people]), 1.0))
    return made


def mean_count(made, threshold, rule):
    return np.mean([np.sum((rule.apply(one.points, 1) if rule else one.points).score >= threshold) for one in made])


def test_sparse_validation_images_give_a_model_that_counts_crowds_too_and_less_clutter():
    random = np.random.default_rng(0)
    sparse, crowded, empty = frames(10, 60, random), frames(100, 20, random), frames(0, 60, random)
    plain, (threshold, rule) = choose_threshold(sparse, 0), choose_threshold(sparse, 100)
    assert plain[1] is None
    assert mean_count(sparse, *plain) == pytest.approx(10, abs=0.1)
    assert mean_count(crowded, *plain) < 65
    assert mean_count(crowded, threshold, rule) == pytest.approx(100, rel=0.12)
    assert mean_count(sparse, threshold, rule) == pytest.approx(10, rel=0.15)
    assert mean_count(empty, threshold, rule) < 0.75 * mean_count(empty, *plain)


def test_crowd_mosaics_set_the_threshold_of_crowds_and_not_that_of_sparse_images():
    random = np.random.default_rng(0)
    sparse = frames(10, 60, random)
    faint = [replace(one, points=Points.of(one.points.xy, 0.7 * one.points.score)) for one in frames(100, 5, random)]
    threshold, rule = choose_threshold(sparse, 60, faint)
    assert mean_count(faint, threshold, None) == pytest.approx(100, abs=0.5)
    assert rule.strong_score == choose_threshold(sparse, 60)[1].strong_score
    assert choose_threshold(sparse, 0, faint) == choose_threshold(sparse, 0)


def test_images_that_are_crowded_already_need_no_rule():
    crowded = frames(100, 5, np.random.default_rng(0))
    threshold, rule = choose_threshold(crowded, 60)
    assert rule is None
    assert mean_count(crowded, threshold, rule) == pytest.approx(100, abs=0.5)
