"""Training crops for PDNet."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.disguises import disguised
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.datasets.mirroring import mirrored
from crowd_nodes.learning.data.composer import Composer
from crowd_nodes.learning.data.crops import Mix, Window, seen_from_above
from crowd_nodes.learning.data.held_out import HeldOut
from crowd_nodes.learning.data.mistakes import Aim
from crowd_nodes.learning.data.photometry import (
    NIGHT_LEVEL,
    as_video,
    coarsened,
    coloured_light,
    dusk,
    heavy_compression,
    shaken,
    street_light,
    vary_look,
)
from crowd_nodes.learning.data.terrain import draw_terrain
from crowd_nodes.learning.recipe import DataSet, SetSettings
from crowd_nodes.learning.settings import MachineSettings

AROUND_A_PERSON = 0.72
OVER_THE_EDGE = 0.2  # the share of crops that may show padding, as the edge of a frame does
AT_NIGHT, AT_DUSK, IN_COLOURED_LIGHT = 0.07, 0.07, 0.15
SHAKEN, COMPRESSED = 0.09, 0.1
# A drone's video is softer than the photographs. Pasted people could also be told by their sharpness.
SOFTENED, SOFTENED_IF_PASTED = 0.15, 0.6
PACKED = 0.12  # of the pasted crowds
# Of the crops from packed sets: a part is mirrored until it fills the view. Or else only empty ground would do that.
FILLING, FILLING_SIDE = 0.6, (0.25, 0.7)
DISGUISED, LEAST_DISGUISED_PEOPLE = 0.15, 60  # of the crowds that fill the view
DRAWN_IMAGES, DRAWN_SIDE_PX = 16, 256
COARSENED = 0.5  # of the crops from sets without people
LEAST_PACKED_PEOPLE = 200
PACKED_WIDTHS_A_GAP = 2.0  # seen from the side, the heads of a packed crowd are about half a body's width apart
LEAST_PERSON_PX = 11
DENSITY_BETA = 0.1  # equation 1
DENSITY_NEIGHBOURS = 3
DENSITY_SIGMA_PX = (2.0, 12.0)  # the least is half a cell of the finest map; the most serves people who stand alone
FINEST_STRIDE = 4


@dataclass(frozen=True, eq=False)
class PointCrop:
    """`known` is 0 at the pixels of ignored regions. `density` is persons a 4x4 cell.

    `person_px` is each person's width, or NaN. `origin` is how the crop was cut, unless things were pasted in.
    """

    image: Array
    points: Array
    person_px: Array
    known: Array
    density: Array
    origin: tuple[Aim, Window] | None = None


class PointCrops:
    def __init__(
        self, sets: Sequence[DataSet], seed: int, cache_gb: float = MachineSettings.cache_gb, rehearsal: float = 0.0
    ) -> None:
        """The share `rehearsal` of the crops are drawn ground and drawn crowds, which need no data."""
        self._mix, self._seed, self._rehearsal = Mix(sets, cache_gb), seed, rehearsal
        self._person_px = [_widths(*image) for image in self._mix.images]

    @functools.cached_property
    def _composer(self) -> Composer:
        return Composer(self._mix, self._seed)

    def preload(self) -> None:
        self._mix.preload()
        if self._rehearsal or any(one.settings.compose for one in self._mix.sets):
            self._composer.preload()

    def drawn_images(self) -> Iterator[HeldOut]:
        """Validation images of the kinds that are rehearsed."""
        random = np.random.default_rng([self._seed, 1])
        for _ in range(DRAWN_IMAGES):
            ground = draw_terrain(random, DRAWN_SIDE_PX)
            yield HeldOut("drawn empty ground", ground, Sample.of_points(Path(), ()))
            image, heads, _ = self._composer.add_crowd(ground, np.zeros((0, 2)), random, packed=1.0)
            inside = ((heads >= 0) & (heads < DRAWN_SIDE_PX)).all(axis=1)
            yield HeldOut("drawn dense crowds", image, Sample.of_points(Path(), heads[inside]))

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
        linear = np.diag([random.choice((-1.0, 1.0)), 1.0]) * scale
        if random.random() < how.overhead:
            linear = seen_from_above(random) @ linear
        fills = how.packed and not mistake and not len(sample.ignored) and random.random() < FILLING
        side = int(size * random.uniform(*FILLING_SIDE)) if fills else size
        window = Window(linear, np.array([aim.x, aim.y]), random.uniform(0.1, 0.9, 2) * side, side, side)
        if fills or random.random() > OVER_THE_EDGE:
            window.keep_inside(source.shape[1::-1])
        origin: tuple[Aim, Window] | None = (aim, window)
        known = np.ones((size, size), np.uint8)
        rehearsed = not mistake and random.random() < self._rehearsal
        if rehearsed or (not mistake and random.random() < how.repaint):
            image, origin, points, person_px = draw_terrain(random, size), None, np.zeros((0, 2)), np.zeros(0)
        else:
            in_image = ((sample.points >= 0) & (sample.points <= source.shape[1::-1])).all(axis=1)
            # A small picture of empty ground is mirrored, as a texture is harder when it fills the view.
            image = window.pixels(source, None if how.empty else (114, 114, 114))
            points = window.points(sample.points[in_image])
            person_px = self._person_px[aim.image][in_image] * scale
            if fills:
                (image, points, person_px), origin = _filling(image, points, person_px, size, random), None
            if (how.empty or how.background) and random.random() < COARSENED:
                image = coarsened(image, random)
            for corners in window.corners(sample.ignored):
                cv2.fillConvexPoly(known, corners.round().astype(np.int32), (0,))
        pasted = not mistake and random.random() < (0.6 if rehearsed else how.compose)
        if pasted:
            packed = 0.7 if rehearsed else PACKED
            (image, added, added_px), origin = self._composer.add_crowd(image, points, random, packed), None
            points, person_px = np.vstack([points, added]), np.append(person_px, np.full(len(added), added_px))
        if random.random() < (SOFTENED_IF_PASTED if pasted else SOFTENED):
            image = as_video(image, random)
        points, person_px = points.astype(np.float32), person_px.astype(np.float32)
        inside = np.asarray(((points >= 0) & (points < size)).all(axis=1))
        density = density_map(points, inside, size)
        return PointCrop(_relit(image, random), points[inside], person_px[inside], known, density, origin)


def _filling(
    image: Array, points: Array, person_px: Array, size_px: int, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    image, points, rows = mirrored(image, points, size_px)
    if len(points) < LEAST_DISGUISED_PEOPLE or random.random() > DISGUISED:
        return image, points, person_px[rows]
    image, points = disguised(image, points, random.choice(["hats", "rows"]), random)
    return image, points, np.full(len(points), np.median(person_px[rows]))


def _widths(sample: Sample, how: SetSettings) -> Array:
    """The width of each person of an image, in its pixels; NaN where the labels do not tell."""
    if sample.boxes is not None:
        return np.asarray((sample.boxes[:, 2:] - sample.boxes[:, :2]).min(axis=1).clip(1))
    if not how.packed or len(sample.points) < LEAST_PACKED_PEOPLE:
        return np.full(len(sample.points), np.nan)
    # The tighter gaps of a neighbourhood, so that one who stands apart is not taken for a giant.
    distances, neighbours = cKDTree(sample.points).query(sample.points, 10)
    return np.asarray(PACKED_WIDTHS_A_GAP * np.quantile(distances[neighbours, 1], 0.3, axis=1).clip(1))


def _relit(image: Array, random: np.random.Generator) -> Array:
    chance = random.random() if image[::8, ::8].mean() > 1.5 * NIGHT_LEVEL else 1.0
    if chance < AT_NIGHT:
        return street_light(image, random)
    if chance < AT_NIGHT + AT_DUSK:
        return dusk(image, random)
    image = coloured_light(image, random) if chance < AT_NIGHT + AT_DUSK + IN_COLOURED_LIGHT else image
    image = vary_look(shaken(image, random) if random.random() < SHAKEN else image, random)
    return heavy_compression(image, random) if random.random() < COMPRESSED else image


def density_map(points: Array, inside: Array, size_px: int) -> Array:
    """Equation 1, at stride 4: a Gaussian a person, as wide as a tenth of the way to their nearest neighbours."""
    cells = (np.arange(size_px // FINEST_STRIDE) + 0.5) * FINEST_STRIDE
    distances = cKDTree(points).query(points[inside], range(2, DENSITY_NEIGHBOURS + 2))[0]
    sigma = np.clip(DENSITY_BETA * distances.mean(axis=1), *DENSITY_SIGMA_PX)[:, None, None]
    profiles = np.exp(-0.5 * ((cells - points[inside, :, None]) / sigma) ** 2)
    profiles /= profiles.sum(axis=2, keepdims=True)
    return np.asarray(profiles[:, 1].T @ profiles[:, 0], np.float32)
