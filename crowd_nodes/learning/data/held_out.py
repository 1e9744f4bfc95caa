"""Validation images by condition: as they are, in simulated light, as video, or cut up to look seen from above."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.disguises import disguised
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.datasets.mirroring import mirrored
from crowd_nodes.learning.data.box_views import LEGS_AT, BoxViews, lying_angle_rad
from crowd_nodes.learning.data.crops import Window, seen_from_above
from crowd_nodes.learning.data.earlier_frame import earlier_frame
from crowd_nodes.learning.data.photometry import as_video, coloured_light, dusk, heavy_compression, shaken
from crowd_nodes.learning.data.robot_camera import deep_shade, grey, motion_blur, projector_dots
from crowd_nodes.learning.recipe import Condition, DataSet
from crowd_nodes.media.images import image_size, list_images, read_image
from crowd_nodes.media.resizing import rescale

WALKING_SHARES = {"standing": 0.0, "walking": 0.8}
LOOKS = {
    "coloured_light": coloured_light,
    "compression": heavy_compression,
    "dusk": dusk,
    "shake": shaken,
    "grey": grey,
    "projector_dots": projector_dots,
    "deep_shade": deep_shade,
    "motion_blur": motion_blur,
}
VIEW_SIZE = np.array([448, 256])  # a wide camera's image, as the detector sees it
TILE_PX = 192  # gives about as many people per megapixel as DroneCrowd has
PERSON_PX = (16, 36)  # the long side of a box, before foreshortening: as in 1080p from about 50 to 110 m
FILLED_PX = 640
TILES_AN_IMAGE = 3
TILES_A_SIDE = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One validation image, with the frame before it if it stands for video."""

    condition: str
    image: Array
    sample: Sample
    earlier: Array | None = None


def held_out_images(sets: Sequence[DataSet], conditions: Sequence[Condition] = ()) -> Iterator[HeldOut]:
    """Always the same ones. With no conditions, each set is a row, and another from above if it has `overhead`."""
    for condition in conditions:
        yield from _row(condition, _samples(sets, condition))
    for one in () if conditions else sets:
        yield from _row(Condition(one.credit, scale=one.settings.validate_scale), one.validation)
        if one.settings.overhead:
            yield from _row(Condition(f"{one.credit}, from above", change="from_above"), one.validation)


def thinned(
    sets: Sequence[DataSet], conditions: Sequence[Condition], most_pixels: float
) -> tuple[list[DataSet], list[Condition]]:
    """The same rows, with about `most_pixels` in all. Without conditions, each set keeps its most crowded image."""
    parts = [(_samples(sets, condition), condition) for condition in conditions]
    scaled = [(samples, condition.scale) for samples, condition in parts]
    scaled = scaled or [(one.validation, one.settings.validate_scale) for one in sets]
    pixels = sum(math.prod(image_size(sample.image)) * scale**2 for samples, scale in scaled for sample in samples)
    step = math.ceil(pixels / most_pixels)
    if conditions:
        return list(sets), [replace(condition, images=math.ceil(len(samples) / step)) for samples, condition in parts]
    crowded_first = (sorted(one.validation, key=lambda sample: -len(sample.points)) for one in sets)
    return [replace(one, validation=samples[::step]) for one, samples in zip(sets, crowded_first, strict=True)], []


def _samples(sets: Sequence[DataSet], condition: Condition) -> list[Sample]:
    samples = [
        sample
        for one in sets
        for sample in one.validation
        if re.search(condition.only, f"{one.settings.path}/{sample.image.name}")
    ]
    if not samples:
        raise InputError(f"condition {condition.name}: no held-out image matches {condition.only}")
    return _spread(samples, condition.images)


def _spread(samples: list[Sample], most: int) -> list[Sample]:
    if not 0 < most < len(samples):
        return samples
    return [samples[int((number + 0.5) * len(samples) / most)] for number in range(most)]


def _row(condition: Condition, samples: Sequence[Sample]) -> Iterator[HeldOut]:
    random = np.random.default_rng(0)
    if condition.change == "from_above":
        tiles = [tile for sample in samples for tile in _tiles(sample, random)]
        for first in range(0, len(tiles), TILES_A_SIDE**2):
            image, labels = _mosaic(tiles[first : first + TILES_A_SIDE**2])
            yield HeldOut(condition.name, as_video(image, random) if condition.soft else image, labels)
        return
    for sample in samples:
        image, factors = rescale(read_image(sample.image), condition.scale)
        labels, earlier = sample.scaled(factors), None
        if condition.change in ("lying", "legs"):
            views = BoxViews(image, labels, VIEW_SIZE, random)
            view = views.part(LEGS_AT) if condition.change == "legs" else views.person(1.0, lying_angle_rad(random))
            if view is None:
                continue
            image, labels = view.image, Sample.of_boxes(sample.image, view.boxes, view.ignored)
        if condition.change in ("filling", "hats", "rows"):
            image, labels = _filled(image, labels, condition.change, random)
        if condition.change in LOOKS:
            image = LOOKS[condition.change](image, random)
        image = as_video(image, random) if condition.soft else image
        if condition.change in WALKING_SHARES:
            earlier = earlier_frame(image, labels, WALKING_SHARES[condition.change], random)
        elif condition.frames_back:
            frames = list_images(sample.image.parent)
            before = frames[max(frames.index(sample.image) - condition.frames_back, 0)]
            earlier = rescale(read_image(before), condition.scale)[0]
        yield HeldOut(condition.name, image, labels, earlier)


def _filled(image: Array, labels: Sample, change: str, random: np.random.Generator) -> tuple[Array, Sample]:
    """The middle of a crowd, mirrored until it fills the view."""
    side_px = min(TILE_PX, *image.shape[:2])
    left, top = corner = (np.array(image.shape[1::-1]) - side_px) // 2
    image, heads, _ = mirrored(image[top : top + side_px, left : left + side_px], labels.points - corner, FILLED_PX)
    if change != "filling" and len(heads) > 1:
        image, heads = disguised(image, heads, change, random)
    return image, Sample.of_points(labels.image, heads)


def _tiles(sample: Sample, random: np.random.Generator) -> Iterator[tuple[Array, Sample]]:
    """Real people on their own ground, turned, foreshortened and shrunk."""
    if sample.boxes is None or not len(sample.boxes):
        return
    image = read_image(sample.image)
    for person in random.integers(len(sample.boxes), size=TILES_AN_IMAGE):
        side_px = max(*(sample.boxes[person, 2:] - sample.boxes[person, :2]), 1)
        linear = seen_from_above(random) * min(log_uniform(random, *PERSON_PX) / side_px, 1)
        window = Window(linear, sample.points[person], random.uniform(0.2, 0.8, 2) * TILE_PX, TILE_PX, TILE_PX)
        points, ignored = window.points(sample.points), np.clip(window.boxes(sample.ignored), 0, TILE_PX)
        labels = Sample(sample.image, points[((points >= 0) & (points < TILE_PX)).all(axis=1)], ignored=ignored)
        yield window.pixels(image, (114, 114, 114)), labels


def _mosaic(tiles: Sequence[tuple[Array, Sample]]) -> tuple[Array, Sample]:
    image = np.full((math.ceil(len(tiles) / TILES_A_SIDE) * TILE_PX, TILES_A_SIDE * TILE_PX, 3), 114, np.uint8)
    points, ignored = [], []
    for number, (pixels, labels) in enumerate(tiles):
        top, left = (TILE_PX * place for place in divmod(number, TILES_A_SIDE))
        image[top : top + TILE_PX, left : left + TILE_PX] = pixels
        points.append(labels.points + np.array([left, top]))
        ignored.append(labels.ignored + np.array([left, top, left, top]))
    return image, Sample(tiles[0][1].image, np.vstack(points), ignored=np.vstack(ignored))
