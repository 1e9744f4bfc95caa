"""Measures how large people must be in the image for a model to show a dangerous density."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import DEFAULT_LEVELS
from crowd_nodes.crowd.mapping.density import SIGMA_M
from crowd_nodes.crowd.mapping.resolution import MEASURED_PER_M2
from crowd_nodes.crowd.points.localizer import Localizer
from crowd_nodes.crowd.points.scale import find_at_best_scale
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.datasets.mirroring import mirrored
from crowd_nodes.media.images import read_image

SPACINGS_PX = (5, 6, 7, 8, 9, 10, 11, 12, 14, 16)
_CRUSH_PER_M2 = 6.0
_PEOPLE = 150  # in a square of 5 m at that density
_CONTEXT = 2.0  # the picture is kept to this many times the square's side
_MIN_SOURCE_SPACING_PX = 11
_MIN_EVENNESS = 0.55  # the emptiest ninth of the square, over the mean
_CANVAS_PX = 512
_DANGER_SHARE, _WARNING_SHARE = 2 / 3, 0.9


@dataclass(frozen=True, eq=False)
class _Crush:
    """A square of a picture that a crowd fills evenly, taken to hold 6 persons/m²."""

    image: Array
    centre_px: Array
    px_per_m: float


def crush_readings(
    localizer: Localizer, samples: Iterable[Sample], spacings_px: Sequence[float] = SPACINGS_PX
) -> dict[float, Array]:
    """For each spacing that 5 persons/m² would have in the image, the peak density that each crush reads.

    `samples` are pictures of packed crowds with a point on each head, which the model was not trained on.
    """
    crushes = [crush for sample in samples if (crush := _crush_in(sample))]
    if not crushes:
        raise InputError(f"no picture holds {_PEOPLE} evenly packed people, {_MIN_SOURCE_SPACING_PX} px or more apart")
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


def squares_round(centres: Array, heads: Array, people: int) -> tuple[Array, Array]:
    """The side of the square round each centre that holds so many heads, and the heads in its emptiest ninth."""
    reach_px, nearest = KDTree(heads).query(centres, people, p=np.inf)
    sides_px = 2 * reach_px[:, -1]
    thirds = np.clip(((heads[nearest] - centres[:, None]) / sides_px[:, None, None] + 0.5) * 3, 0, 2).astype(int)
    return sides_px, np.array([np.bincount(ninths, minlength=9).min() for ninths in thirds @ (1, 3)])


def _crush_in(sample: Sample) -> _Crush | None:
    heads = sample.points
    if len(heads) <= _PEOPLE:
        return None
    centres = heads[:: max(1, len(heads) // 200)]
    sides_px, emptiest = squares_round(centres, heads, _PEOPLE)
    evenness = emptiest * 9 / _PEOPLE
    evenness[sides_px < _MIN_SOURCE_SPACING_PX * math.sqrt(_PEOPLE)] = 0
    if evenness.max() < _MIN_EVENNESS:
        return None
    best = evenness.argmax()
    return _Crush(read_image(sample.image), centres[best], sides_px[best] / math.sqrt(_PEOPLE / _CRUSH_PER_M2))


def _peak_per_m2(localizer: Localizer, crush: _Crush, spacing_px: float) -> float:
    px_per_m = spacing_px * math.sqrt(MEASURED_PER_M2)
    scale, side_m = px_per_m / crush.px_per_m, math.sqrt(_PEOPLE / _CRUSH_PER_M2)
    scaled = cv2.resize(
        crush.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    centre = np.round(crush.centre_px * scale).astype(int)
    # A model may judge a crowd by what is around it. So it sees the crush on plain ground, and filling the view.
    crop, middle = _cut(scaled, centre, min(round(_CONTEXT * side_m * px_per_m / 2), _CANVAS_PX // 2))
    alone = np.full((_CANVAS_PX, _CANVAS_PX, 3), crop.mean(axis=(0, 1)), np.uint8)
    alone[: crop.shape[0], : crop.shape[1]] = crop
    crop = _cut(scaled, centre, round(side_m * px_per_m / 2))[0]
    filling = mirrored(crop[: crop.shape[1], : crop.shape[0]], np.zeros((0, 2)), _CANVAS_PX)[0]
    peaks = []
    for canvas, centre_px in ((alone, middle), (filling, np.full(2, _CANVAS_PX / 2))):
        # The canvas stands for a part of a frame, which may be too large to be enlarged.
        find = functools.partial(find_at_best_scale, localizer.model, canvas, may_enlarge=False)
        found = localizer.locate(canvas, localizer.threshold, find=find)
        ground_m = (found.points.xy - centre_px) / px_per_m
        inside_m = ground_m[np.abs(ground_m).max(axis=1, initial=0) <= side_m / 2]
        squared_m2 = ((inside_m[:, None] - ground_m) ** 2).sum(axis=2)
        peaks.append((np.exp(-squared_m2 / (2 * SIGMA_M**2)) @ found.people).max(initial=0))
    return float(min(peaks) / (2 * math.pi * SIGMA_M**2))


def _cut(image: Array, centre: Array, reach_px: int) -> tuple[Array, Array]:
    """The part around a place, and that place in it."""
    left, top = corner = np.maximum(centre - reach_px, 0)
    return image[top : centre[1] + reach_px, left : centre[0] + reach_px], centre - corner
