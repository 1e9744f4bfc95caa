"""Makes a photographed crowd look like those that a counting model misses: under hats, or in strict rows."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.mirroring import mirrored

LEAST_SPACING_PX = 5.0


def head_spacing_px(heads_xy: Array) -> float:
    """The usual gap from a head to the nearest one."""
    return float(np.median(cKDTree(heads_xy).query(heads_xy, 2)[0][:, 1]))


def under_hats(image: Array, heads_xy: Array, spacing_px: float, random: Generator) -> Array:
    """Hats, helmets or hoods on most heads. They are of one colour, or each has its own."""
    image, usual = image.copy(), random.uniform(30, 235) * random.uniform(random.uniform(0.3, 1), 1, 3)
    variety, size_px = 60 * random.random() ** 3, spacing_px * random.uniform(0.6, 1.1)
    shadow_px, worn = random.normal(0, size_px / 8, 2), random.random(len(heads_xy)) < random.uniform(0.7, 1.2)
    for xy in sorted(heads_xy[worn].tolist(), key=lambda place: place[1]):
        colour = usual * random.uniform(0.6, 1.2) + random.normal(0, variety, 3)
        brim_px = size_px * random.uniform((0.85, 0.6), (1.15, 1))
        for shift_px, share, light in ((shadow_px, 1, 0.35), (0, 1, 1), (-shadow_px / 2, 0.55, 1.2)):
            outline = np.add(xy, shift_px).tolist(), (share * brim_px).tolist(), random.uniform(-25, 25)
            cv2.ellipse(image, outline, (light * colour).tolist(), cv2.FILLED, cv2.LINE_AA)
    return image


def in_rows(image: Array, heads_xy: Array, spacing_px: float, random: Generator) -> Array:
    """Cut-out people on a grid. Often they are only a few different ones, as if in uniform."""
    side_px, ranks = round(spacing_px), round(len(image) / spacing_px)
    heads_xy = random.permutation(heads_xy)[: random.choice([1, 3, 8, 60, 60])]
    places = random.choice(heads_xy, (ranks, ranks)) + random.normal(
        0, random.uniform(0, side_px / 10), (ranks, ranks, 2)
    )
    return cv2.vconcat(
        [cv2.hconcat([cv2.getRectSubPix(image, (side_px,) * 2, xy) for xy in row]) for row in places.tolist()]
    )


def disguised(image: Array, heads_xy: Array, kind: str, random: Generator) -> tuple[Array, Array]:
    """A square picture of a crowd, of the same size, as `hats` or as `rows`. Also its heads."""
    spacing_px = max(head_spacing_px(heads_xy), LEAST_SPACING_PX)
    if kind == "hats":
        return under_hats(image, heads_xy, spacing_px, random), heads_xy
    spacing_px = round(spacing_px * random.uniform(1, 1.6))
    rows = in_rows(image, heads_xy, spacing_px, random)
    centres = np.indices((len(rows) // spacing_px,) * 2).reshape(2, -1).T + 0.5
    return mirrored(rows, centres * spacing_px, len(image))[:2]
