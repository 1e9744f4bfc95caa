"""Draws images from a mix of data sets, and cuts warped windows out of them."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.learning.recipe import DataSet, SetSettings
from crowd_nodes.learning.settings import MachineSettings
from crowd_nodes.media.images import read_image
from crowd_nodes.media.resizing import rescale

_READ_TOGETHER = 64
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])


class Mix:
    """Picks a set by its weight, then an image. Keeps decoded images, as decoding costs more than a training crop."""

    def __init__(self, sets: Sequence[DataSet], cache_gb: float = MachineSettings.cache_gb) -> None:
        self.sets = [one for one in sets if one.training]
        self.images = [(sample, one.settings) for one in self.sets for sample in one.training]
        self._shares = shares([one.settings.weight for one in self.sets])
        # Crowded images hold more to learn, but must not drown the others.
        self._by_people = [shares([math.sqrt(len(sample.points)) for sample in one.training]) for one in self.sets]
        self._cache: OrderedDict[Path, Array] = OrderedDict()
        self._cached_bytes, self._most_bytes = 0, cache_gb * 2**30

    def pick(self, random: np.random.Generator, with_people: bool) -> int:
        """A row of `images`."""
        which = random.choice(len(self.sets), p=self._shares)
        row = random.choice(len(self.sets[which].training), p=self._by_people[which] if with_people else None)
        return sum(len(one.training) for one in self.sets[:which]) + int(row)

    def draw(self, random: np.random.Generator, with_people: bool) -> tuple[Sample, SetSettings]:
        return self.images[self.pick(random, with_people)]

    def preload(self) -> None:
        """Fill the cache, on all cores."""
        paths = list(dict.fromkeys(sample.image for sample, _ in self.images if sample.image not in self._cache))
        with ThreadPoolExecutor() as pool:
            for first in range(0, len(paths), _READ_TOGETHER):
                part = paths[first : first + _READ_TOGETHER]
                for path, image in zip(part, pool.map(read_image, part), strict=True):
                    if self._cached_bytes + image.nbytes > self._most_bytes:
                        return
                    self._keep(path, image)

    def _keep(self, path: Path, image: Array) -> None:
        self._cache[path] = image
        self._cached_bytes += image.nbytes

    def pixels(self, sample: Sample) -> Array:
        if sample.image not in self._cache:
            self._keep(sample.image, read_image(sample.image))
        self._cache.move_to_end(sample.image)
        image = self._cache[sample.image]
        while self._cached_bytes > self._most_bytes:
            self._cached_bytes -= self._cache.popitem(last=False)[1].nbytes
        return image


def shares(weights: Sequence[float]) -> Array:
    values = np.array(weights) + 1e-12
    return np.asarray(values / values.sum())


class Window:
    """An affine view of an image: `linear` about `source_xy`, which lands on `target_xy`."""

    def __init__(self, linear: Array, source_xy: Array, target_xy: Array, width: int, height: int) -> None:
        self.linear, self.size = linear, (width, height)
        self.shift = target_xy - linear @ source_xy

    def keep_inside(self, image_size: Sequence[int]) -> None:
        """Move the view as little as brings it inside the image, or else to the image's middle."""
        view = self.source_of(np.array([0, 0, *self.size])[_CORNERS])
        before, beyond = -view.min(axis=0), view.max(axis=0) - image_size
        move = np.where(before + beyond > 0, (before - beyond) / 2, before.clip(0) - beyond.clip(0))
        self.shift = self.shift - self.linear @ move

    def points(self, xy: Array) -> Array:
        return np.asarray(xy @ self.linear.T + self.shift, np.float32)

    def source_of(self, xy: Array) -> Array:
        return np.asarray((xy - self.shift) @ np.linalg.inv(self.linear).T)

    def corners(self, xyxy: Array) -> Array:
        """N x 4 x 2: the corners of each box, in order round it."""
        return self.points(xyxy[:, _CORNERS])

    def boxes(self, xyxy: Array) -> Array:
        """The upright box round each box."""
        corners = self.corners(xyxy)
        return np.hstack([corners.min(axis=1), corners.max(axis=1)])

    def pixels(self, image: Array, fill: Sequence[float] | None) -> Array:
        """Only the part in view is resized, so a crop of a large image costs no more than one of a small image.

        Past its edges lies `fill`, or with None its mirror image.
        """
        view = self.source_of(np.array([0, 0, *self.size])[_CORNERS])
        size = np.array(image.shape[1::-1])
        low = np.clip(view.min(axis=0) - 4, 0, size - 1).astype(int)
        high = np.clip(view.max(axis=0) + 4, low + 1, size).astype(int)
        part, factors = image[low[1] : high[1], low[0] : high[0]], np.ones(2)
        if (scale := math.sqrt(abs(np.linalg.det(self.linear)))) < 0.7:
            part, factors = rescale(part, scale * 1.15)
        # Labels put a pixel's middle at +0.5, and OpenCV at 0.
        linear = self.linear / factors
        shift = self.linear @ low + self.shift + linear @ (0.5, 0.5) - 0.5
        matrix, border = np.column_stack([linear, shift]), cv2.BORDER_REFLECT if fill is None else cv2.BORDER_CONSTANT
        return cv2.warpAffine(part, matrix, self.size, borderMode=border, borderValue=tuple(fill or (0,)))


def turn(angle_rad: float) -> Array:
    return np.array([[math.cos(angle_rad), -math.sin(angle_rad)], [math.sin(angle_rad), math.cos(angle_rad)]])


def seen_from_above(random: np.random.Generator) -> Array:
    """Foreshortens upright people, and turns them any way."""
    return np.asarray(turn(random.uniform(0, math.tau)) @ np.diag([1, random.uniform(0.55, 1)]))
