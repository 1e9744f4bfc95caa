"""Measures how large people must be in the image for a model to show a dangerous density."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import DEFAULT_LEVELS
from crowd_nodes.crowd.mapping.density import SIGMA_M
from crowd_nodes.crowd.mapping.resolution import MEASURED_PER_M2
from crowd_nodes.crowd.points.localizer import Localizer
from crowd_nodes.crowd.points.scale import find_at_best_scale
from crowd_nodes.datasets.crushes import SIDE_M, Crush, crushes_in
from crowd_nodes.datasets.labels.sample import Sample

SPACINGS_PX = (5, 6, 7, 8, 9, 10, 11, 12, 14, 16)
_CONTEXT = 2.0  # the picture is kept to this many times the square's side
_CANVAS_PX = 512
_DANGER_SHARE, _WARNING_SHARE = 2 / 3, 0.9


def crush_readings(
    localizer: Localizer, samples: Iterable[Sample], spacings_px: Sequence[float] = SPACINGS_PX
) -> dict[float, Array]:
    """For each spacing that 5 persons/m² would have in the image, the peak density that each crush reads.

    `samples` are pictures of packed crowds with a point on each head, which the model was not trained on.
    """
    crushes = crushes_in(samples)
    return {
        spacing_px: np.array([_peak_per_m2(localizer, crush, spacing_px) for crush in crushes])
        for spacing_px in spacings_px
    }


def least_spacing_px(readings: dict[float, Array]) -> float:
    """The value for a model's `resolved_spacing_px`, or infinity if no spacing was enough.

    From it on, two in three crushes read `danger`, and nine in ten at least `warning`.
    """
    failed = [px for px, peaks in readings.items() if np.less(_shares(peaks), (_DANGER_SHARE, _WARNING_SHARE)).any()]
    return float(min((px for px in readings if px > max(failed, default=0)), default=math.inf))


def _shares(peaks_per_m2: Array) -> tuple[float, float]:
    _, warning, danger = DEFAULT_LEVELS
    return float(np.mean(peaks_per_m2 >= danger)), float(np.mean(peaks_per_m2 >= warning))


def _peak_per_m2(localizer: Localizer, crush: Crush, spacing_px: float) -> float:
    crush = crush.seen_at(px_per_m := spacing_px * math.sqrt(MEASURED_PER_M2))
    # A model may judge a crowd by what is around it. So it sees the crush on plain ground, and filling the view.
    part = crush.within(min(round(_CONTEXT * SIDE_M * px_per_m / 2), _CANVAS_PX // 2))
    alone = np.full((_CANVAS_PX, _CANVAS_PX, 3), part.image.mean(axis=(0, 1)), np.uint8)
    alone[: part.image.shape[0], : part.image.shape[1]] = part.image
    filling = crush.filling(_CANVAS_PX)[0]
    peaks = []
    for canvas, centre_px in ((alone, part.centre_px), (filling, np.full(2, _CANVAS_PX / 2))):
        # The canvas stands for a part of a frame, which may be too large to be enlarged.
        find = functools.partial(find_at_best_scale, localizer.model, canvas, may_enlarge=False)
        found = localizer.locate(canvas, localizer.threshold, find=find)
        ground_m = (found.points.xy - centre_px) / px_per_m
        inside_m = ground_m[np.abs(ground_m).max(axis=1, initial=0) <= SIDE_M / 2]
        squared_m2 = ((inside_m[:, None] - ground_m) ** 2).sum(axis=2)
        peaks.append((np.exp(-squared_m2 / (2 * SIGMA_M**2)) @ found.people).max(initial=0))
    return float(min(peaks) / (2 * math.pi * SIGMA_M**2))
