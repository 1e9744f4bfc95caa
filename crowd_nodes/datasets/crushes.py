"""Crushes to try a model on: evenly packed squares of photographed crowds, taken to hold 6 persons/m²."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.datasets.mirroring import mirrored
from crowd_nodes.media.images import read_image

SIDE_M, _PEOPLE = 5.0, 150
_MIN_SPACING_PX = 11
_MIN_EVENNESS = 0.55  # the emptiest ninth of the square, over the mean


@dataclass(frozen=True, eq=False)
class Crush:
    """A picture, its heads, and the middle of the square of `SIDE_M` that they fill."""

    image: Array
    heads: Array
    centre_px: Array
    px_per_m: float

    def seen_at(self, px_per_m: float) -> Crush:
        scale = px_per_m / self.px_per_m
        image = cv2.resize(self.image, None, None, scale, scale, cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        return Crush(image, self.heads * scale, self.centre_px * scale, px_per_m)

    def within(self, reach_px: int) -> Crush:
        """The part of the picture around the square's middle."""
        centre = np.round(self.centre_px).astype(int)
        left, top = corner = np.maximum(centre - reach_px, 0)
        image = self.image[top : centre[1] + reach_px, left : centre[0] + reach_px]
        return Crush(image, self.heads - corner, centre - corner, self.px_per_m)

    def filling(self, side_px: int) -> tuple[Array, Array]:
        """The square, mirrored to this side, and its heads."""
        square = self.within(round(SIDE_M * self.px_per_m / 2))
        own_px = min(square.image.shape[:2])
        return mirrored(square.image[:own_px, :own_px], square.heads, side_px)[:2]


def crushes_in(samples: Iterable[Sample]) -> list[Crush]:
    """One from each picture that has such a square. `samples` have a point on each head."""
    crushes = [crush for sample in samples if (crush := _crush_in(sample))]
    if not crushes:
        raise InputError(f"no picture holds {_PEOPLE} evenly packed people, {_MIN_SPACING_PX} px or more apart")
    return crushes


def squares_round(centres: Array, heads: Array, people: int) -> tuple[Array, Array]:
    """The side of the square round each centre that holds so many heads, and the heads in its emptiest ninth."""
    reach_px, nearest = KDTree(heads).query(centres, people, p=np.inf)
    sides_px = 2 * reach_px[:, -1]
    thirds = np.clip(((heads[nearest] - centres[:, None]) / sides_px[:, None, None] + 0.5) * 3, 0, 2).astype(int)
    return sides_px, np.array([np.bincount(ninths, minlength=9).min() for ninths in thirds @ (1, 3)])


def _crush_in(sample: Sample) -> Crush | None:
    heads = sample.points
    if len(heads) <= _PEOPLE:
        return None
    centres = heads[:: max(1, len(heads) // 200)]
    sides_px, emptiest = squares_round(centres, heads, _PEOPLE)
    evenness = emptiest * 9 / _PEOPLE
    evenness[sides_px < _MIN_SPACING_PX * math.sqrt(_PEOPLE)] = 0
    if evenness.max() < _MIN_EVENNESS:
        return None
    best = evenness.argmax()
    return Crush(read_image(sample.image), heads, centres[best], sides_px[best] / SIDE_M)
