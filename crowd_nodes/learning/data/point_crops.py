"""Training crops for PDNet."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.localizer import Localizer
from crowd_nodes.evaluation.labels import Sample
from crowd_nodes.learning.data.composer import Composer
from crowd_nodes.learning.data.crops import Mix, Window, log_uniform, turn
from crowd_nodes.learning.data.mistakes import Mistake, find_mistakes
from crowd_nodes.learning.data.photometry import vary_look
from crowd_nodes.learning.recipe import DataSet, SetSettings

AROUND_A_PERSON = 0.55
AROUND_A_MISTAKE = 0.75  # of the other crops, when fine-tuning
LEAST_PERSON_PX = 14
DARK = 50
DENSITY_BETA = 0.1  # equation 1
DENSITY_NEIGHBOURS = 3
DENSITY_SIGMA_PX = (2.0, 12.0)  # the least is half a cell of the finest map; the most serves people who stand alone
FINEST_STRIDE = 4


@dataclass(frozen=True, eq=False)
class PointCrop:
    """`known` is 0 at the pixels of ignored regions. `density` is persons a 4x4 cell."""

    image: Array
    points: Array
    known: Array
    density: Array


class PointCrops:
    def __init__(self, sets: Sequence[DataSet], seed: int) -> None:
        self._mix = Mix(sets)
        self._composer = Composer(self._mix, seed) if any(one.settings.compose for one in self._mix.sets) else None
        self._seed = seed
        self._mistakes: list[Mistake] = []

    def revisit_mistakes_of(self, localizer: Localizer) -> None:
        self._mistakes = find_mistakes(localizer, self._mix, self._seed)

    def _aim(self, random: np.random.Generator) -> tuple[Sample, SetSettings, Array, float]:
        """An image, the place in it that the crop must hold, and a scale."""
        around_a_person = random.random() < AROUND_A_PERSON
        if not around_a_person and self._mistakes and random.random() < AROUND_A_MISTAKE:
            mistake = self._mistakes[random.integers(len(self._mistakes))]
            return mistake.sample, mistake.how, mistake.xy, mistake.scale * log_uniform(random, 0.85, 1.2)
        sample, how = self._mix.draw(random, around_a_person)
        if not around_a_person and self._mix.pixels(sample)[::32, ::32].mean() < DARK:  # black teaches little
            sample, how = self._mix.draw(random, around_a_person)
        scale = log_uniform(random, how.min_scale, how.max_scale)
        if not (around_a_person and len(sample.points)):
            return sample, how, random.uniform(0.05, 0.95, 2) * self._mix.pixels(sample).shape[1::-1], scale
        person = random.integers(len(sample.points))
        if sample.boxes is not None:  # a person shrunk to a speck teaches that specks are people
            side_px = max(*(sample.boxes[person, 2:] - sample.boxes[person, :2]), 1)
            scale = max(scale, min(LEAST_PERSON_PX / side_px, how.max_scale))
        return sample, how, sample.points[person], scale

    def draw(self, random: np.random.Generator, size: int) -> PointCrop:
        sample, how, focus_xy, scale = self._aim(random)
        source = self._mix.pixels(sample)
        people = sample.points[((sample.points >= 0) & (sample.points <= source.shape[1::-1])).all(axis=1)]
        linear = np.diag([random.choice((-1.0, 1.0)), 1.0]) * scale
        if random.random() < how.overhead:
            linear = turn(random.uniform(0, math.tau)) @ np.diag([1, random.uniform(0.55, 1)]) @ linear
        window = Window(linear, focus_xy, random.uniform(0.1, 0.9, 2) * size, size, size)
        image, points = window.pixels(source, (114, 114, 114)), window.points(people)
        if self._composer and random.random() < how.compose:
            image, points = self._composer.add_crowd(image, points, random)
        known = np.ones((size, size), np.uint8)
        for corners in window.corners(sample.ignored):
            cv2.fillConvexPoly(known, corners.round().astype(np.int32), (0,))
        inside = np.asarray(((points >= 0) & (points < size)).all(axis=1))
        return PointCrop(vary_look(image, random), points[inside], known, density_map(points, inside, size))


def density_map(points: Array, inside: Array, size_px: int) -> Array:
    """Equation 1, at stride 4: a Gaussian a person, as wide as a tenth of the way to their nearest neighbours."""
    cells = (np.arange(size_px // FINEST_STRIDE) + 0.5) * FINEST_STRIDE
    distances = cKDTree(points).query(points[inside], range(2, DENSITY_NEIGHBOURS + 2))[0]
    sigma = np.clip(DENSITY_BETA * distances.mean(axis=1), *DENSITY_SIGMA_PX)[:, None, None]
    profiles = np.exp(-0.5 * ((cells - points[inside, :, None]) / sigma) ** 2)
    profiles /= profiles.sum(axis=2, keepdims=True)
    return np.asarray(profiles[:, 1].T @ profiles[:, 0], np.float32)
