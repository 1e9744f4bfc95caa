"""DroneCrowd's localisation and counting metrics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels.sample import Sample, inside_any
from crowd_nodes.evaluation.ranking import Curve

RADII_PX = np.arange(1, 26)
HEADLINE_RADIUS_PX = 10
# Average precision wants every prediction. Those weaker than this add nothing measurable to it.
SCORE_FLOOR = 0.03


@dataclass(frozen=True, eq=False)
class FrameMatch:
    """One frame's predictions: `correct` and `counted` are predictions x radii.

    A prediction in an ignored region is not counted, unless it found a labelled person.
    """

    score: Array
    correct: Array
    counted: Array
    people: int


@dataclass(frozen=True, eq=False)
class PointScore:
    """`curves` go by radius. `count_errors` and `errors` (missed plus false, at 10 px) have one value a frame."""

    curves: dict[int, Curve]
    threshold: float
    count_errors: Array
    errors: Array
    people: int

    @property
    def curve(self) -> Curve:
        return self.curves[HEADLINE_RADIUS_PX]

    def summary(self) -> dict[str, float]:
        precision, recall = self.curve.at(self.threshold)
        average = {
            radius: curve.average_precision() if self.people else np.nan for radius, curve in self.curves.items()
        }
        return {
            "L-mAP": float(np.mean(list(average.values()))),
            **{f"L-AP@{radius}": average[radius] for radius in (10, 15, 20)},
            "MAE": float(np.abs(self.count_errors).mean()),
            "RMSE": float(np.sqrt(np.square(self.count_errors).mean())),
            "precision": precision,
            "recall": recall if self.people else np.nan,
        }


def match_points(predicted: Points, truth: Sample) -> FrameMatch:
    """By falling score, each prediction claims the nearest unclaimed person within each radius."""
    predicted = predicted[np.argsort(-predicted.score, kind="stable")]
    correct = np.zeros((len(predicted), len(RADII_PX)), bool)
    claimed = np.zeros((len(truth.points), len(RADII_PX)), bool)
    for row, near in enumerate(cKDTree(truth.points).query_ball_point(predicted.xy, RADII_PX[-1] + 1e-6)):
        if not near:
            continue
        distance = np.linalg.norm(truth.points[near] - predicted.xy[row], axis=1)
        open_distance = np.where((distance[:, None] <= RADII_PX) & ~claimed[near], distance[:, None], np.inf)
        correct[row] = np.isfinite(open_distance.min(axis=0))
        claimed[np.asarray(near)[open_distance.argmin(axis=0)[correct[row]]], correct[row]] = True
    counted = correct | ~inside_any(predicted.xy, truth.ignored)[:, None]
    return FrameMatch(predicted.score, correct, counted, len(truth.points))


def pool_matches(matches: Sequence[FrameMatch], threshold: float) -> PointScore:
    score = np.concatenate([match.score for match in matches])
    correct = np.concatenate([match.correct for match in matches])
    counted = np.concatenate([match.counted for match in matches])
    people = np.array([match.people for match in matches])
    curves = {
        int(radius): Curve.of(score[counted[:, column]], correct[counted[:, column], column], int(people.sum()))
        for column, radius in enumerate(RADII_PX)
    }
    column = HEADLINE_RADIUS_PX - 1
    counts = np.array([np.count_nonzero(match.counted[match.score >= threshold, column]) for match in matches])
    hits = np.array([np.count_nonzero(match.correct[match.score >= threshold, column]) for match in matches])
    return PointScore(curves, threshold, counts - people, counts + people - 2 * hits, int(people.sum()))


def score_points(predicted: Sequence[Points], truth: Sequence[Sample], threshold: float) -> PointScore:
    """Average precision uses every prediction; counts, precision and recall use those from `threshold` on."""
    return pool_matches([match_points(*frame) for frame in zip(predicted, truth, strict=True)], threshold)
