"""Things of a person's size that are not people. Without them, pasted crowds teach that every blob is a person."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.boxes import box_intersection
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.sample import Sample, corners_of
from crowd_nodes.learning.data.figures import PX_PER_M, Figure, cut_figure, random_colour

BLOB_SIDE_PX = (6, 48)
BLOB_CONTRAST = 24
MAX_AN_IMAGE = 25
_MIDDLE = 48


def cut_clutter(image: Array, sample: Sample, random: np.random.Generator) -> list[Figure]:
    """Bollards, lamps, windows and stains: blobs on plain ground that touch no label."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    stands_out = cv2.absdiff(cv2.blur(grey, (3, 3)), cv2.blur(grey, (41, 41))) > BLOB_CONTRAST
    blobs = cv2.connectedComponentsWithStats(stands_out.astype(np.uint8))[2][1:, :4]
    boxes = corners_of(blobs[((blobs[:, 2:] >= BLOB_SIDE_PX[0]) & (blobs[:, 2:] <= BLOB_SIDE_PX[1])).all(axis=1)])
    labelled = np.vstack([sample.ignored, *([] if sample.boxes is None else [sample.boxes])]) + np.array([-8, -8, 8, 8])
    boxes = random.permutation(boxes[~box_intersection(boxes, labelled).any(axis=1)])[: 6 * MAX_AN_IMAGE]
    return list(filter(None, (cut_figure(image, box, (box[:2] + box[2:]) / 2) for box in boxes)))[:MAX_AN_IMAGE]


def draw_clutter(random: np.random.Generator) -> Figure:
    """Street furniture, with the straight edges, stripes and symmetry that people lack."""
    bgra = np.zeros((2 * _MIDDLE, 2 * _MIDDLE, 4), np.uint8)
    half_y = int(random.uniform(0.2, 0.9) * PX_PER_M)
    (_post, _bin, _plate, _lamp)[random.choice(4, p=(0.35, 0.25, 0.2, 0.2))](bgra, half_y, random)
    side_light = 1 + random.uniform(-0.3, 0.3) * np.tanh((np.arange(2 * _MIDDLE) - _MIDDLE) / 3)
    bgra[..., :3] = np.clip(bgra[..., :3] * side_light[:, None], 0, 255)
    return Figure(bgra, np.array([_MIDDLE, _MIDDLE - half_y]), np.array([_MIDDLE, _MIDDLE + half_y]))


def _paint(random: np.random.Generator, dark_share: float) -> tuple[float, ...]:
    return (*random_colour(random, dark_share).tolist(), 255)


def _post(bgra: Array, half_y: int, random: np.random.Generator) -> None:
    """A bollard or a cone, plain or banded."""
    paints, top_half = (_paint(random, 0.55), _paint(random, 0.1)), random.uniform(2, 7)
    rows = np.linspace(_MIDDLE - half_y, _MIDDLE + half_y, random.choice((2, 5, 6, 8)))
    halves = np.linspace(top_half, top_half * random.choice((1, 1, 2)), len(rows))
    left, right = (np.column_stack([_MIDDLE + side * halves, rows]).round().astype(np.int32) for side in (-1, 1))
    cv2.circle(bgra, (_MIDDLE, _MIDDLE - half_y), round(top_half), paints[0], -1)
    for band in range(len(rows) - 1):
        cv2.fillConvexPoly(bgra, np.vstack([left[band : band + 2], right[band : band + 2][::-1]]), paints[band % 2])


def _bin(bgra: Array, half_y: int, random: np.random.Generator) -> None:
    """A box seen from one corner: a lid and two sides."""
    half_x, depth = random.uniform(5, 16), random.uniform(3, 9)
    skew = random.uniform(-0.7, 0.7) * half_x
    lid = np.array([[-half_x, 0], [skew, depth], [half_x, 0], [-skew, -depth]]) + np.array([_MIDDLE, _MIDDLE - half_y])
    foot = lid + np.array([0, 1.6 * half_y])
    for face in (np.vstack([lid[:2], foot[1::-1]]), np.vstack([lid[1:3], foot[2:0:-1]]), lid):
        cv2.fillConvexPoly(bgra, face.round().astype(np.int32), _paint(random, 0.55))


def _plate(bgra: Array, half_y: int, random: np.random.Generator) -> None:
    """A sign, a window or a drain: a parallelogram with a mark in it."""
    half_x, skew = random.uniform(4, 16), random.uniform(-6, 6)
    corners = np.array(
        [[-half_x, -half_y - skew], [half_x, skew - half_y], [half_x, half_y + skew], [-half_x, half_y - skew]]
    )
    for share, dark_share in ((1, 0.6), (random.uniform(0, 0.8), 0.3)):
        cv2.fillConvexPoly(bgra, (_MIDDLE + share * corners).round().astype(np.int32), _paint(random, dark_share))


def _lamp(bgra: Array, half_y: int, random: np.random.Generator) -> None:
    """A round thing, alone or on a thin pole or wire."""
    top = (_MIDDLE, _MIDDLE - half_y)
    if random.random() < 0.6:
        end = (_MIDDLE if random.random() < 0.5 else int(random.integers(2 * _MIDDLE)), 2 * _MIDDLE - 3)
        cv2.line(bgra, top, end, _paint(random, 0.5), int(random.integers(1, 4)))
    cv2.ellipse(bgra, top, random.integers(4, 12, 2).tolist(), random.uniform(0, 180), 0, 360, _paint(random, 0.55), -1)
