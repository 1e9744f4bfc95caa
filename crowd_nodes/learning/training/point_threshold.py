"""Chooses PDNet's threshold, and how it rises in frames of few people, from validation images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.sparseness import Sparseness
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.point_metrics import PointScore, score_points

# A frame that looks empty gets the threshold at which the validation images, clutter and all, give no more:
# half a false point in a 1080p frame.
FALSE_A_MEGAPIXEL = 0.25
LEAST_CROWD = 300  # people, in the crowded images together, for those to set the threshold


@dataclass(frozen=True, eq=False)
class HeldOut:
    points: Points
    sample: Sample
    megapixels: float
    mapped_people: float = 0.0


def score_held_out(frames: Sequence[HeldOut]) -> PointScore:
    return score_points([one.points for one in frames], [one.sample for one in frames], 1.0)


def choose_threshold(
    frames: Sequence[HeldOut], crowd_density: float, mosaics: Sequence[HeldOut] = ()
) -> tuple[float, Sparseness | None]:
    """The score at which the model counts as many people as there are, in crowds of this many a megapixel."""
    sparse = [one for one in frames if len(one.sample.points) < crowd_density * one.megapixels]
    crowded = [one for one in (*frames, *mosaics) if len(one.sample.points) >= crowd_density * one.megapixels]
    few = score_held_out(sparse) if sparse else None
    if few is None or not few.people or not len(few.curve.score):
        whole = score_held_out(frames)
        return whole.curve.unbiased_threshold(whole.people), None
    megapixels = sum(one.megapixels for one in sparse)
    density, strong = few.people / megapixels, few.curve.unbiased_threshold(few.people)
    if sum(len(one.sample.points) for one in crowded) >= LEAST_CROWD:
        many = score_held_out(crowded)
        threshold = many.curve.unbiased_threshold(many.people)
    else:  # the same people, standing closer, would leave less empty ground to give false points
        threshold = few.curve.unbiased_threshold(few.people, density / crowd_density)
    if threshold >= strong:
        return threshold, None
    strong_in_crowd = density + (crowd_density - density) * few.curve.at(strong)[1] / 100
    false = np.arange(1, len(few.curve.score) + 1) * (1 - few.curve.precision)
    sure = float(few.curve.score[false > FALSE_A_MEGAPIXEL * megapixels].max(initial=strong))
    return threshold, Sparseness(strong, density, strong_in_crowd, threshold / strong, threshold / sure)
