"""Where a model sees people who are not there: the background most worth training on."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.localizer import Localizer
from crowd_nodes.evaluation.labels import Sample
from crowd_nodes.evaluation.point_metrics import match_points
from crowd_nodes.learning.data.crops import Mix, log_uniform
from crowd_nodes.learning.recipe import SetSettings
from crowd_nodes.media.progress import with_progress
from crowd_nodes.media.resizing import rescale

IMAGES = 700
MOST_AN_IMAGE = 20
SHARE_OF_THRESHOLD = 0.85


@dataclass(frozen=True, eq=False)
class Mistake:
    """A false point, in the image's own pixels, and the scale at which it fooled the model."""

    sample: Sample
    how: SetSettings
    xy: Array
    scale: float


def find_mistakes(localizer: Localizer, mix: Mix, seed: int) -> list[Mistake]:
    random, mistakes = np.random.default_rng(seed), []
    draws = min(IMAGES, 2 * sum(len(one.training) for one in mix.sets))
    for _ in with_progress(range(draws), "finding false points"):
        sample, how = mix.draw(random, with_people=False)
        image, factors = rescale(mix.pixels(sample), log_uniform(random, how.min_scale, how.max_scale))
        points = localizer.locate(image, SHARE_OF_THRESHOLD * localizer.threshold).points
        match = match_points(points, sample.scaled(factors))
        false_xy = points.xy[match.counted[:, -1] & ~match.correct[:, -1]][:MOST_AN_IMAGE] / factors
        mistakes += [Mistake(sample, how, xy, math.sqrt(factors.prod())) for xy in false_xy]
    return mistakes
