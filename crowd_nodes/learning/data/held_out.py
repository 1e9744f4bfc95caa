"""Validation images: as they are, and cut up to look like a crowd seen from above."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.learning.data.crops import Window, log_uniform, seen_from_above
from crowd_nodes.learning.data.photometry import NIGHT_LEVEL
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.media.images import read_image
from crowd_nodes.media.resizing import rescale

TILE_PX = 192  # gives about as many people a megapixel as DroneCrowd has
PERSON_PX = (10, 24)  # the long side of a box, before foreshortening
TILES_AN_IMAGE = 3
TILES_A_SIDE = 5


def whole_images(sets: Sequence[DataSet]) -> Iterator[tuple[Array, Sample]]:
    for one in sets:
        for sample in one.validation:
            image, factors = rescale(read_image(sample.image), one.settings.validate_scale)
            yield image, sample.scaled(factors)


def crowd_images(sets: Sequence[DataSet]) -> Iterator[tuple[str, Array, Sample]]:
    """Mosaics of real people on their own ground, each marked day or night. Always the same ones."""
    random = np.random.default_rng(0)
    tiles: dict[str, list[tuple[Array, Sample]]] = {"day": [], "night": []}
    for sample in (sample for one in sets if one.settings.overhead for sample in one.validation):
        if sample.boxes is None or not len(sample.boxes):
            continue
        image = read_image(sample.image)
        for person in random.integers(len(sample.boxes), size=TILES_AN_IMAGE):
            side_px = max(*(sample.boxes[person, 2:] - sample.boxes[person, :2]), 1)
            linear = seen_from_above(random) * min(log_uniform(random, *PERSON_PX) / side_px, 1)
            window = Window(linear, sample.points[person], random.uniform(0.2, 0.8, 2) * TILE_PX, TILE_PX, TILE_PX)
            points, ignored = window.points(sample.points), np.clip(window.boxes(sample.ignored), 0, TILE_PX)
            labels = Sample(sample.image, points[((points >= 0) & (points < TILE_PX)).all(axis=1)], ignored=ignored)
            light = "night" if image[::8, ::8].mean() < NIGHT_LEVEL else "day"
            tiles[light].append((window.pixels(image, (114, 114, 114)), labels))
    for light, cut in tiles.items():
        for first in range(0, len(cut), TILES_A_SIDE**2):
            yield light, *_mosaic(cut[first : first + TILES_A_SIDE**2])


def _mosaic(tiles: Sequence[tuple[Array, Sample]]) -> tuple[Array, Sample]:
    image = np.full((math.ceil(len(tiles) / TILES_A_SIDE) * TILE_PX, TILES_A_SIDE * TILE_PX, 3), 114, np.uint8)
    points, ignored = [], []
    for number, (pixels, labels) in enumerate(tiles):
        top, left = (TILE_PX * place for place in divmod(number, TILES_A_SIDE))
        image[top : top + TILE_PX, left : left + TILE_PX] = pixels
        points.append(labels.points + np.array([left, top]))
        ignored.append(labels.ignored + np.array([left, top, left, top]))
    return image, Sample(tiles[0][1].image, np.vstack(points), ignored=np.vstack(ignored))
