"""Dense crowds at every size from which they are a texture, with the people in each cell."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from crowd_nodes.common.frame import Array
from crowd_nodes.common.small_copy import halved
from crowd_nodes.datasets.crushes import squares_round
from crowd_nodes.datasets.disguises import in_rows, under_hats
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.learning.data.composer import Composer
from crowd_nodes.learning.data.crops import Mix
from crowd_nodes.learning.visibility.grounds import CELLS, SIDE_PX, square_of, tiled
from crowd_nodes.media.images import read_image
from crowd_nodes.media.visibility.features import CELL_PX

_NEIGHBOURS = 60
# How far apart heads are, and how often. In 1080p, the second range is a crush from 35 to 95 m.
_SPACINGS_PX, _SPACING_SHARES = np.array([(1.3, 3.0), (3.0, 8.0), (8.0, 17.0), (17.0, 30.0)]), (0.17, 0.55, 0.23, 0.05)
_HATS_SHARE, _ROWS_SHARE = 0.3, 0.2


class Crowds:
    """Each method gives a square of `SIDE_PX`, and the people in each of its cells."""

    def __init__(self, samples: Sequence[Sample], seed: int) -> None:
        self._photos = [(read_image(sample.image), sample.points) for sample in samples if len(sample.points)]
        self._squares = [(*photo, squares) for photo in self._photos if len(squares := _even_squares(photo[1]))]
        self._composer = Composer(Mix([]), seed)

    def photographed(self, random: Generator) -> tuple[Array, Array]:
        """With the crowd's own edges and surroundings."""
        image, heads = self._photos[random.integers(len(self._photos))]
        window = square_of(image, random.choice(heads), log_uniform(random, 0.2, 1), random)
        across, down = ((-xs, xs, 2 * side - xs) for xs, side in zip(heads.T, image.shape[1::-1], strict=True))
        with_mirror_images = np.hstack(list(itertools.product(across, down))).T
        return window.pixels(image, None), _in_cells(window.points(with_mirror_images))

    def drawn(self, ground: Array, random: Generator) -> tuple[Array, Array]:
        """Seen from straight above, as no public photograph is."""
        image, heads, _ = self._composer.add_crowd(ground, np.zeros((0, 2)), random, packed=1.0)
        if random.random() < 0.5:
            return image, _in_cells(heads)
        inside = heads[((heads >= 0) & (heads < SIDE_PX)).all(axis=1)] / 2
        shifts = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * SIDE_PX / 2
        return np.tile(halved(image), (2, 2, 1)), _in_cells((inside + shifts[:, None]).reshape(-1, 2))

    def even(self, random: Generator) -> tuple[Array, Array]:
        """A part of a photograph that heads fill evenly, tiled."""
        image, heads, squares = self._squares[random.integers(len(self._squares))]
        *centre, side_px = random.choice(squares).tolist()
        own_px = side_px / np.sqrt(_NEIGHBOURS)
        scale = min(log_uniform(random, *random.choice(_SPACINGS_PX, p=_SPACING_SHARES)) / own_px, 1)
        # A wider square for the smallest people, so that the pattern does not repeat within a cell.
        side_px = max(side_px, min(1.6 * side_px, CELL_PX / scale))
        square = cv2.getRectSubPix(image, (round(side_px),) * 2, centre)
        inside_xy = heads[np.abs(heads - centre).max(axis=1) < side_px / 2] - centre + side_px / 2
        return _filling(_disguised(square, inside_xy, own_px, random), own_px, scale, random)


def dabbed_crowd(random: Generator) -> tuple[Array, Array]:
    """Heads on shoulders from straight above, in brighter and more varied clothes than the photographs show."""
    ranks, own_px = 12, 16
    side_px, spacing_px = ranks * own_px, random.uniform(2, 15)
    image = np.full((side_px, side_px, 3), random.uniform(20, 140), np.uint8)
    heads = (np.indices((ranks, ranks)).reshape(2, -1).T + random.normal(0.5, 0.3, (ranks**2, 2))) * own_px
    variety, shoulders_px, head_px = random.uniform(5, 60), random.uniform(9, 15), random.uniform(3, 6)
    hair = random.uniform(15, 80) * np.sort(random.uniform(0.5, 1, 3))
    for xy in random.permutation(heads):
        outline = xy.tolist(), (2 * shoulders_px, random.uniform(1.2, 2) * shoulders_px), random.uniform(0, 180)
        cv2.ellipse(image, outline, (random.uniform(20, 235) + random.normal(0, variety, 3)).tolist(), cv2.FILLED)
        cv2.circle(image, xy.astype(int).tolist(), round(head_px), hair.tolist(), cv2.FILLED)
    return _filling(_disguised(image, heads, own_px, random), own_px, spacing_px / own_px, random)


def _disguised(square: Array, heads_xy: Array, spacing_px: float, random: Generator) -> Array:
    for disguise, share in ((under_hats, _HATS_SHARE), (in_rows, _ROWS_SHARE)):
        if random.random() < share:
            square = disguise(square, heads_xy, spacing_px, random)
    return square


def _filling(square: Array, spacing_px: float, scale: float, random: Generator) -> tuple[Array, Array]:
    """Through a picture twice as large, as a camera's own comes."""
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_CUBIC
    twice = cv2.resize(square, None, fx=2 * scale, fy=2 * scale, interpolation=interpolation)
    people = np.full(CELLS, (CELL_PX / (scale * spacing_px)) ** 2, np.float32)
    return tiled(twice, random), people


def _even_squares(heads: Array) -> Array:
    """Rows of x, y and side: squares of `_NEIGHBOURS` heads, with two or more in each ninth."""
    if len(heads) <= _NEIGHBOURS:
        return np.zeros((0, 3))
    sides_px, emptiest = squares_round(heads, heads, _NEIGHBOURS)
    return np.asarray(np.column_stack([heads, sides_px])[emptiest >= 2])


def _in_cells(heads: Array) -> Array:
    cells = np.histogramdd(heads[:, ::-1], CELLS, [(0, SIDE_PX)] * 2)[0]
    return np.asarray(cells, np.float32)
