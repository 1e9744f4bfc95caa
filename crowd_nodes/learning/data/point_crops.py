"""Training crops for PDNet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.learning.data.composer import Composer
from crowd_nodes.learning.data.crops import Mix, Window, log_uniform, seen_from_above
from crowd_nodes.learning.data.mistakes import Aim
from crowd_nodes.learning.data.photometry import NIGHT_LEVEL, street_light, vary_look
from crowd_nodes.learning.recipe import DataSet

AROUND_A_PERSON = 0.72
AT_NIGHT = 0.14
LEAST_PERSON_PX = 14
DENSITY_BETA = 0.1  # equation 1
DENSITY_NEIGHBOURS = 3
DENSITY_SIGMA_PX = (2.0, 12.0)  # the least is half a cell of the finest map; the most serves people who stand alone
FINEST_STRIDE = 4


@dataclass(frozen=True, eq=False)
class PointCrop:
    """`known` is 0 at the pixels of ignored regions. `density` is persons a 4x4 cell.

    `origin` is how the crop was cut, unless things were pasted in.
    """

    image: Array
    points: Array
    known: Array
    density: Array
    origin: tuple[Aim, Window] | None = None


class PointCrops:
    def __init__(self, sets: Sequence[DataSet], seed: int) -> None:
        self._mix = Mix(sets)
        self._composer = Composer(self._mix, seed) if any(one.settings.compose for one in self._mix.sets) else None

    def _aim(self, random: np.random.Generator) -> Aim:
        around_a_person = random.random() < AROUND_A_PERSON
        row = self._mix.pick(random, around_a_person)
        if not around_a_person and self._mix.pixels(self._mix.images[row][0])[::32, ::32].mean() < NIGHT_LEVEL:
            row = self._mix.pick(random, around_a_person)  # black teaches little
        sample, how = self._mix.images[row]
        scale = log_uniform(random, how.min_scale, how.max_scale)
        if not (around_a_person and len(sample.points)):
            x, y = (random.uniform(0.1, 0.9, 2) * self._mix.pixels(sample).shape[1::-1]).tolist()
            return Aim(row, x, y, scale)
        person = random.integers(len(sample.points))
        if sample.boxes is not None:  # a person shrunk to a speck teaches that specks are people
            side_px = float(max(*(sample.boxes[person, 2:] - sample.boxes[person, :2]), 1))
            scale = max(scale, min(LEAST_PERSON_PX / side_px, how.max_scale))
        x, y = sample.points[person].tolist()
        return Aim(row, x, y, scale)

    def draw(self, random: np.random.Generator, size: int, mistake: Aim | None = None) -> PointCrop:
        aim = mistake or self._aim(random)
        (sample, how), scale = self._mix.images[aim.image], aim.scale * log_uniform(random, 0.9, 1.1)
        source = self._mix.pixels(sample)
        people = sample.points[((sample.points >= 0) & (sample.points <= source.shape[1::-1])).all(axis=1)]
        linear = np.diag([random.choice((-1.0, 1.0)), 1.0]) * scale
        if random.random() < how.overhead:
            linear = seen_from_above(random) @ linear
        window = Window(linear, np.array([aim.x, aim.y]), random.uniform(0.1, 0.9, 2) * size, size, size)
        image, points = window.pixels(source, (114, 114, 114)), window.points(people)
        origin: tuple[Aim, Window] | None = (aim, window)
        if self._composer and random.random() < how.compose:
            (image, points), origin = self._composer.add_crowd(image, points, random), None
        known = np.ones((size, size), np.uint8)
        for corners in window.corners(sample.ignored):
            cv2.fillConvexPoly(known, corners.round().astype(np.int32), (0,))
        inside = np.asarray(((points >= 0) & (points < size)).all(axis=1))
        light = street_light if random.random() < AT_NIGHT and image[::8, ::8].mean() > 1.5 * NIGHT_LEVEL else vary_look
        return PointCrop(light(image, random), points[inside], known, density_map(points, inside, size), origin)


def density_map(points: Array, inside: Array, size_px: int) -> Array:
    """Equation 1, at stride 4: a Gaussian a person, as wide as a tenth of the way to their nearest neighbours."""
    cells = (np.arange(size_px // FINEST_STRIDE) + 0.5) * FINEST_STRIDE
    distances = cKDTree(points).query(points[inside], range(2, DENSITY_NEIGHBOURS + 2))[0]
    sigma = np.clip(DENSITY_BETA * distances.mean(axis=1), *DENSITY_SIGMA_PX)[:, None, None]
    profiles = np.exp(-0.5 * ((cells - points[inside, :, None]) / sigma) ** 2)
    profiles /= profiles.sum(axis=2, keepdims=True)
    return np.asarray(profiles[:, 1].T @ profiles[:, 0], np.float32)
