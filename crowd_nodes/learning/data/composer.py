"""Pastes crowds on real aerial ground: real people cut from the training images, and drawn ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.boxes import box_intersection
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import PERSON_WIDTH_M
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.learning.data.clutter import cut_clutter, draw_clutter
from crowd_nodes.learning.data.crops import Mix, Window, shares, turn
from crowd_nodes.learning.data.figures import PX_PER_M, Figure, cut_figure, draw_figure

PITCHES_DEG = (45, 55, 64, 72, 79, 86)
FIGURES_A_PITCH = 300
DRAWN_CLUTTER = 3000
WITHOUT_PEOPLE = 0.15  # or else clutter would be a sign that people are near
MAX_SOURCES_A_SET = 400
MIN_CUT_PX = (7, 16)
MIN_SPACING_M = 0.5
MAX_ROUGHNESS = 0.22  # local contrast; on rougher or darker ground nobody could make out a pasted person
PACKED_CROWDS, PACKED_SIDE_PX = 160, 288


@dataclass(frozen=True, eq=False)
class _Crowd:
    """People without their ground. `layer` is colour times opacity, then opacity."""

    layer: Array
    shadows: Array
    heads: Array
    px_per_m: float

    def cut(self, size: tuple[int, ...], random: np.random.Generator) -> _Crowd:
        """A part of it, turned any way."""
        linear = turn(random.uniform(0, math.tau)) @ np.diag([random.choice((-1, 1)), 1])
        window = Window(linear, random.uniform(0.3, 0.7, 2) * len(self.layer), np.array(size) / 2, *size)
        heads = self.heads[((self.heads >= 0) & (self.heads < len(self.layer))).all(axis=1)]
        layer, shadows = (window.pixels(each, (0,) * 4) for each in (self.layer, self.shadows))
        return _Crowd(layer, shadows, window.points(heads), self.px_per_m)


class Composer:
    """People in one crop share a view, a scale, a direction of lean and a sun, as they would in a photograph."""

    def __init__(self, mix: Mix, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._drawn = [
            [draw_figure(random, math.radians(pitch + random.uniform(-4, 4))) for _ in range(FIGURES_A_PITCH)]
            for pitch in PITCHES_DEG
        ]
        self._seed = seed
        self._packed: dict[int, _Crowd] = {}
        self._clutter = [draw_clutter(random) for _ in range(DRAWN_CLUTTER)]
        banks = [self._cut_from(one.training, mix, random) for one in mix.sets if one.settings.compose]
        self._cut = [bank for bank in banks if bank]
        # By the root, so that a small set's own view of people is not drowned by a large set's.
        self._cut_shares = shares([math.sqrt(len(bank)) for bank in self._cut])

    def _cut_from(self, samples: Sequence[Sample], mix: Mix, random: np.random.Generator) -> list[Figure]:
        """The people of one set who can be cut out. Its clutter is kept too."""
        figures: list[Figure] = []
        for sample in (samples[row] for row in random.permutation(len(samples))[:MAX_SOURCES_A_SET]):
            if sample.boxes is None:
                continue
            image = mix.pixels(sample)
            alone = (box_intersection(sample.boxes, sample.boxes) > 0).sum(axis=1) == 1
            usable = alone & (sample.boxes[:, 2:] - sample.boxes[:, :2] >= MIN_CUT_PX).all(axis=1)
            people = zip(sample.boxes[usable], sample.points[usable], strict=True)
            figures += filter(None, (cut_figure(image, box, head) for box, head in people))
            self._clutter += cut_clutter(image, sample, random)
        return figures

    def preload(self) -> None:
        for number in range(PACKED_CROWDS):
            self._packed_crowd(number)

    def add_crowd(
        self, image: Array, heads: Array, random: np.random.Generator, packed: float = 0.0
    ) -> tuple[Array, Array, float]:
        """The image with more people and clutter in it, the heads that were added, and the width of those people.

        `packed` is the chance of one dense crowd, in place of loners and groups.
        """
        if random.random() < packed:
            crowd = self._packed_crowd(int(random.integers(PACKED_CROWDS))).cut(image.shape[1::-1], random)
        else:
            px_per_m = log_uniform(random, 11, 30)
            places = _places(image, heads, px_per_m, 14, random)
            places = places[:0] if random.random() < WITHOUT_PEOPLE else places
            things = _places(image, np.vstack([heads, places]), 2 * px_per_m, 9, random)
            crowd = self._paint(image.shape[:2], places, things, px_per_m, random)
        light = np.clip(np.array(cv2.mean(image)[:3]) / 115, 0.15, 1.1)
        light = np.append(0.25 * light + 0.75 * light.mean(), 1) * random.uniform(0.82, 1)
        layer = cv2.transform(cv2.GaussianBlur(crowd.layer, (3, 3), random.uniform(0.35, 0.75)), np.diag(light))
        shade = random.uniform(0.25, 0.65) if random.random() < 0.45 else random.uniform(0, 0.12)
        shown = (1 - np.float32(shade / 255) * cv2.GaussianBlur(crowd.shadows, (5, 5), 0.9)) * (1 - layer[..., 3] / 255)
        ground = cv2.multiply(image, cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR), dtype=cv2.CV_32F)
        composed = cv2.add(ground, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), dtype=cv2.CV_8U)
        return composed, crowd.heads, PERSON_WIDTH_M * crowd.px_per_m

    def _packed_crowd(self, number: int) -> _Crowd:
        """Up to a crush, with ragged edges. Painting one takes as long as many crops, so each is kept."""
        if number not in self._packed:
            random = np.random.default_rng([self._seed, number])
            px_per_m, persons_m2 = log_uniform(random, 8, 28), log_uniform(random, 0.7, 6)
            steps = np.arange(0, PACKED_SIDE_PX, px_per_m / math.sqrt(persons_m2))
            places = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
            places += random.normal(size=places.shape) * max(steps[1] - 0.3 * px_per_m, 0.2 * steps[1]) * 0.45
            filled = cv2.resize(random.normal(0.9, 1.2, (4, 4)), (len(steps),) * 2, interpolation=cv2.INTER_CUBIC)
            places = places[random.random(len(places)) < filled.ravel().clip(0, 0.97)]
            self._packed[number] = self._paint((PACKED_SIDE_PX,) * 2, places, places[:0], px_per_m, random)
        return self._packed[number]

    def _paint(
        self, shape: tuple[int, ...], places: Array, things: Array, px_per_m: float, random: np.random.Generator
    ) -> _Crowd:
        real = bool(self._cut) and random.random() < 0.5
        banks, odds = (self._cut, self._cut_shares) if real else (self._drawn, None)
        figures = banks[random.choice(len(banks), p=odds)]
        lean = turn(random.uniform(0, math.tau) if random.random() < 0.5 else random.normal(0, 0.3))
        squash = random.uniform(0.45, 1.0) if real else 1.0
        sun = turn(random.uniform(0, math.tau)) @ np.diag([log_uniform(random, 0.25, 1.6), 1]) * px_per_m / PX_PER_M
        layer, shadows = np.zeros((*shape, 4), np.float32), np.zeros((*shape, 1), np.float32)
        far_to_near = places[np.argsort((places @ lean)[:, 1])]
        for head_xy, bank in [*((xy, self._clutter) for xy in things), *((xy, figures) for xy in far_to_near)]:
            figure = bank[random.integers(len(bank))]
            linear = lean @ np.diag([random.choice((-1, 1)), squash]) * (px_per_m / PX_PER_M)
            feet_xy = head_xy + linear @ (figure.feet_xy - figure.head_xy)
            _stamp(layer, figure.bgra, linear, figure.head_xy, head_xy)
            caster = figure if figure.shadow is not None else self._drawn[0][random.integers(FIGURES_A_PITCH)]
            if caster.shadow is not None:
                _stamp(shadows, caster.shadow, sun, caster.feet_xy, feet_xy)
        return _Crowd(layer, shadows[..., 0], places, px_per_m)


def _places(image: Array, heads: Array, px_per_m: float, largest_group: int, random: np.random.Generator) -> Array:
    """Loners and tight groups on the smoother parts of the image, which are more often ground than trees or cars."""
    size = np.array(image.shape[1::-1])
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))).astype(np.float32)
    roughness = (cv2.blur(edges, (13, 13)) + 4) / (cv2.blur(grey, (13, 13)) + np.float32(1))
    tries = (random.random((int(random.integers(1, 7)), 3, 2)) * size).astype(int)
    centres = tries[np.arange(len(tries)), roughness[tries[..., 1], tries[..., 0]].argmin(axis=1)]
    placed = heads.reshape(-1, 2)
    for centre in centres:
        people = int(log_uniform(random, 1, largest_group))
        spread = turn(random.uniform(0, math.tau)) * (random.uniform(0.3, 1.2), random.uniform(0.2, 0.6))
        for xy in centre + random.normal(size=(people, 2)) @ spread.T * math.sqrt(people) * px_per_m:
            column, row = np.clip(xy, 0, size - 1).astype(int)
            room_px = np.linalg.norm(placed - xy, axis=1).min(initial=np.inf)
            if roughness[row, column] < MAX_ROUGHNESS and room_px >= MIN_SPACING_M * px_per_m:
                placed = np.vstack([placed, xy])
    return placed[len(heads) :]


def _stamp(layer: Array, sprite: Array, linear: Array, anchor_xy: Array, target_xy: Array) -> None:
    """Lay a warped sprite, whose last channel is its opacity, over `layer`. Drawn at twice the size, then halved."""
    left, top, width, height = cv2.boundingRect(sprite if sprite.ndim == 2 else sprite[..., 3].copy())
    outline = (
        np.array([[0, 0], [width, 0], [0, height], [width, height]]) + np.array([left, top]) - anchor_xy
    ) @ linear.T
    low = np.maximum(outline.min(axis=0) + target_xy - 1, 0).astype(int)
    high = np.minimum(outline.max(axis=0) + target_xy + 2, layer.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    matrix = 2 * np.column_stack([linear, target_xy - low - linear @ anchor_xy - 0.25])
    doubled = cv2.warpAffine(sprite, matrix, (2 * (high - low)).tolist())
    patch = np.atleast_3d(cv2.resize(doubled, (high - low).tolist())).astype(np.float32)
    under = layer[low[1] : high[1], low[0] : high[0]]
    under[:] = patch + under * (1 - patch[..., -1:] / 255)
