"""Training crops for the detector: mosaics of upright strips, as people are upright."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowd_nodes.common.boxes import box_area
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.box_metrics import true_boxes
from crowd_nodes.learning.data.crops import Mix, Window, log_uniform
from crowd_nodes.learning.data.photometry import harsh_light, vary_look
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.learning.settings import MachineSettings

AROUND_A_PERSON = 0.8
PLAIN = 0.55
STRIP_COUNT_SHARES = (0.3, 0.5, 0.2)
PERSON_SHARE = (0.16, 1.0)  # of the crop's height
HARSH_LIGHT = 0.3
MIN_VISIBLE = 0.35
MIN_HEIGHT_PX = 14


@dataclass(frozen=True, eq=False)
class BoxCrop:
    image: Array
    boxes: Array
    ignored: Array


class BoxCrops:
    """Crops as large as `short_side_px` can also be plain: one image, as the detector will see it."""

    def __init__(self, sets: Sequence[DataSet], short_side_px: int, cache_gb: float = MachineSettings.cache_gb) -> None:
        self._mix, self._short_side_px = Mix(sets, cache_gb), short_side_px

    def draw(self, random: np.random.Generator, size_px: int) -> BoxCrop:
        if size_px >= self._short_side_px and random.random() < PLAIN:
            return self._plain(random, size_px)
        count = 1 + random.choice(len(STRIP_COUNT_SHARES), p=STRIP_COUNT_SHARES)
        cuts = (np.arange(1, count) + random.uniform(-0.25, 0.25, count - 1)) / count * size_px
        edges = [0, *cuts.astype(int).tolist(), size_px]
        strips = [self._strip(random, left, right - left, size_px) for left, right in itertools.pairwise(edges)]
        return BoxCrop(
            np.hstack([strip.image for strip in strips]),
            np.vstack([strip.boxes for strip in strips]),
            np.vstack([strip.ignored for strip in strips]),
        )

    def _plain(self, random: np.random.Generator, size_px: int) -> BoxCrop:
        """Mosaics aim at people. These also show how seldom a dog or a chair is one."""
        sample, _ = self._mix.draw(random, with_people=random.random() < 0.3)
        source = self._mix.pixels(sample)
        extent = np.array(source.shape[1::-1])
        scale = self._short_side_px / extent.min() * log_uniform(random, 0.85, 1.25)
        focus = extent / 2 + random.uniform(-0.5, 0.5, 2) * np.abs(extent - size_px / scale)
        linear = np.diag([random.choice((-1, 1)), 1]) * scale
        crop = _cut(source, sample, Window(linear, focus, np.full(2, size_px / 2), size_px, size_px), 0)
        if random.random() < HARSH_LIGHT:
            return replace(crop, image=harsh_light(crop.image, random))
        return replace(crop, image=vary_look(crop.image, random)) if random.random() < 0.3 else crop

    def _strip(self, random: np.random.Generator, left: int, width: int, height: int) -> BoxCrop:
        around_a_person = random.random() < AROUND_A_PERSON
        sample, how = self._mix.draw(random, around_a_person)
        if around_a_person and not _has_standing_person(sample):  # a second chance, as portraits abound
            sample, how = self._mix.draw(random, around_a_person)
        source, boxes, size = self._mix.pixels(sample), true_boxes(sample), np.array([width, height])
        extent = np.array(source.shape[1::-1])
        boxes = np.clip(boxes, 0, np.tile(extent, 2))
        boxes = boxes[box_area(boxes) > 0]
        scale, focus, span = log_uniform(random, how.min_scale, how.max_scale), random.random(2) * extent, np.zeros(2)
        if around_a_person and len(boxes):
            spans = boxes[:, 2:] - boxes[:, :2]
            # A robot mostly meets whole, standing people, and large ones are the scarcer.
            odds = np.clip(spans[:, 1] / spans[:, 0], 0.5, 2.5) * np.minimum(spans[:, 1], 200)
            person = random.choice(len(boxes), p=odds.astype(float) / odds.astype(float).sum())
            focus, span = boxes[person, :2] + spans[person] / 2, spans[person]
            wanted = min(log_uniform(random, *PERSON_SHARE) * size[1] / span[1], 1.1 * width / span[0])
            scale = min(wanted, scale if wanted > how.max_scale else wanted)
        stretch = log_uniform(random, 0.87, 1.15)
        scales = scale * np.array([stretch, 1 / stretch])
        target = size / 2 + random.uniform(-0.55, 0.55, 2) * np.maximum(size - span * scales, 0.15 * size)
        # Slide the image so that it fills as much of the strip as it can.
        slack = size - extent * scales
        target = np.clip(target - focus * scales, np.minimum(slack, 0), np.maximum(slack, 0)) + focus * scales
        if random.random() < 0.5:
            scales[0], target[0] = -scales[0], width - target[0]
        crop = _cut(source, sample, Window(np.diag(scales), focus, target, width, height), left)
        light = harsh_light if random.random() < HARSH_LIGHT else vary_look
        return replace(crop, image=light(crop.image, random))


def _cut(source: Array, sample: Sample, window: Window, left: int) -> BoxCrop:
    """What the window shows, for a place `left` pixels into a crop. People who are barely in it are ignored."""
    boxes, limit = np.clip(true_boxes(sample), 0, np.tile(source.shape[1::-1], 2)), np.tile(window.size, 2)
    whole, ignored = window.boxes(boxes), window.boxes(sample.ignored)
    seen, ignored = np.clip(whole, 0, limit), np.clip(ignored, 0, limit)
    clear = (box_area(seen) > MIN_VISIBLE * box_area(whole)) & (seen[:, 3] - seen[:, 1] >= MIN_HEIGHT_PX)
    ignored, shift = np.vstack([ignored, seen[~clear]]), np.array([left, 0, left, 0], np.float32)
    return BoxCrop(window.pixels(source, (114, 114, 114)), seen[clear] + shift, ignored[box_area(ignored) > 0] + shift)


def _has_standing_person(sample: Sample) -> bool:
    spans = true_boxes(sample)[:, 2:] - true_boxes(sample)[:, :2]
    return bool(((spans[:, 1] > 2 * spans[:, 0]) & (spans[:, 1] > 60)).any())
