"""DroneCrowd's localisation and counting metrics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.localizer import Localization, Localizer
from crowd_nodes.datasets.labels.sample import Sample, inside_any
from crowd_nodes.evaluation.ranking import Curve

RADII_PX = np.arange(1, 26)
HEADLINE_RADIUS_PX = 10
# Average precision wants every prediction. Those weaker than this add nothing measurable to it.
SCORE_FLOOR, PROBABILITY_FLOOR = 0.03, 0.01
CROWD_PEOPLE = 30


@dataclass(frozen=True, eq=False)
class FrameMatch:
    """One frame's predictions: `correct` and `counted` are predictions x radii.

    A prediction in an ignored region is not counted, unless it found a labelled person. `count` and its 90% `interval`
    are the model's own, where it gives more than points.
    """

    score: Array
    correct: Array
    counted: Array
    people: int
    count: int | None = None
    interval: tuple[int, int] | None = None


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


def floor_for(localizer: Localizer) -> float:
    """The score down to which average precision needs this model's points."""
    return min(PROBABILITY_FLOOR if localizer.is_calibrated else SCORE_FLOOR, localizer.threshold)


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


def match_localization(found: Localization, truth: Sample) -> FrameMatch:
    match = match_points(found.points, truth)
    count = round(float(found.people @ match.counted[:, HEADLINE_RADIUS_PX - 1]))
    return replace(match, count=count, interval=found.error.interval(count))


def figures_of(matches: Sequence[FrameMatch], threshold: float) -> dict[str, float]:
    """One row of a table. The intervals' width is its median share of the count, in frames of 30 people or more."""
    score = pool_matches(matches, threshold)
    rows = [(*match.interval, match.count, match.people) for match in matches if match.interval]
    low, high, count, people = np.array(rows, float).reshape(-1, 4).T
    widths = ((high - low) / np.maximum(count, 1))[people >= CROWD_PEOPLE]
    return {
        "images": len(matches),
        "people": score.people,
        **score.summary(),
        "in interval": 100 * float(np.mean((low <= people) & (people <= high))) if rows else np.nan,
        "interval width": 100 * float(np.median(widths)) if len(widths) else np.nan,
    }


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
    stated = np.array(
        [shown if match.count is None else match.count for match, shown in zip(matches, counts, strict=True)]
    )
    return PointScore(curves, threshold, stated - people, counts + people - 2 * hits, int(people.sum()))


def score_points(predicted: Sequence[Points], truth: Sequence[Sample], threshold: float) -> PointScore:
    """Average precision uses every prediction; counts, precision and recall use those from `threshold` on."""
    return pool_matches([match_points(*frame) for frame in zip(predicted, truth, strict=True)], threshold)
