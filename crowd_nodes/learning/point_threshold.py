"""Chooses PDNet's threshold, and how it rises in frames of few people, from validation images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.points import Points
from crowd_nodes.crowd.sparseness import Sparseness
from crowd_nodes.evaluation.labels import Sample
from crowd_nodes.evaluation.point_metrics import PointScore, score_points

# A frame that looks empty gets the threshold at which the validation images, clutter and all, give no more.
FALSE_A_MEGAPIXEL = 1.0


@dataclass(frozen=True, eq=False)
class HeldOut:
    points: Points
    sample: Sample
    megapixels: float


def _score(frames: Sequence[HeldOut]) -> PointScore:
    return score_points([one.points for one in frames], [one.sample for one in frames], 1.0)


def choose_threshold(frames: Sequence[HeldOut], crowd_density: float) -> tuple[float, Sparseness | None]:
    """The score at which the model counts as many people as there are, in crowds of this many a megapixel."""
    sparse = [one for one in frames if len(one.sample.points) < crowd_density * one.megapixels]
    crowded = [one for one in frames if len(one.sample.points) >= crowd_density * one.megapixels]
    few = _score(sparse) if sparse else None
    if few is None or not few.people or not len(few.curve.score):
        whole = _score(frames)
        return whole.curve.unbiased_threshold(whole.people), None
    megapixels = sum(one.megapixels for one in sparse)
    density, strong = few.people / megapixels, few.curve.unbiased_threshold(few.people)
    # The same people, standing closer, would leave less empty ground to give false points.
    threshold = few.curve.unbiased_threshold(few.people, density / crowd_density)
    if crowded:
        many = _score(crowded)
        own = many.curve.unbiased_threshold(many.people)
        threshold = (few.people * threshold + many.people * own) / (few.people + many.people)
    if threshold >= strong:
        return threshold, None
    strong_in_crowd = density + (crowd_density - density) * few.curve.at(strong)[1] / 100
    false = np.arange(1, len(few.curve.score) + 1) * (1 - few.curve.precision)
    sure = float(few.curve.score[false > FALSE_A_MEGAPIXEL * megapixels].max(initial=strong))
    return threshold, Sparseness(strong, density, strong_in_crowd, threshold / strong, threshold / sure)
