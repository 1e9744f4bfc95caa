"""A crowd model's figures on held-out images: one row for each condition."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from crowd_nodes.crowd.points.localizer import Localization, Localizer
from crowd_nodes.crowd.points.motion import FramePair, small_grey
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation import point_metrics
from crowd_nodes.learning.data.held_out import HeldOut

Rows = dict[str, dict[str, float]]
# An error counts against the people in a frame plus this many, so that empty frames have a relative error too.
SPARE_PEOPLE = 5


def frames_of(held_out: HeldOut) -> FramePair | None:
    return None if held_out.earlier is None else FramePair(small_grey(held_out.earlier), small_grey(held_out.image))


def score_model(localizer: Localizer, images: Iterable[HeldOut]) -> Rows:
    """As the model stands, with its own calibration or threshold."""
    floor = point_metrics.floor_for(localizer)
    found = ((one.condition, localizer.locate(one.image, floor, frames_of(one)), one.sample) for one in images)
    return rows_of(found, localizer.threshold)


def rows_of(found: Iterable[tuple[str, Localization, Sample]], threshold: float) -> Rows:
    matches = defaultdict(list)
    for condition, localization, sample in found:
        matches[condition].append(point_metrics.match_localization(localization, sample))
    return {condition: point_metrics.figures_of(group, threshold) for condition, group in matches.items()}


def mean_and_worst(merits: Sequence[float]) -> float:
    """A model that fails in one condition is a poor model, however good its mean."""
    return float(2 * np.mean(merits) + np.min(merits)) / 3


def count_merit(error: float, people: float) -> float:
    """From 100, for no error, towards 0. Both are means per frame."""
    return 100 / (1 + error / (people + SPARE_PEOPLE))


def merit(rows: Rows) -> float:
    """What ranks checkpoints. A row's merit is the mean of its L-mAP, if it has people, and of its count's merit."""
    return mean_and_worst(
        [
            float(np.nanmean([row["L-mAP"], count_merit(row["MAE"], row["people"] / row["images"])]))
            for row in rows.values()
        ]
    )
