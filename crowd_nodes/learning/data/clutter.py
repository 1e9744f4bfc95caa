"""Things of a person's size that are not people. Without them, pasted crowds teach that every blob is a person."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.boxes import box_intersection
from crowd_nodes.common.frame import Array
from crowd_nodes.evaluation.labels.sample import Sample, corners_of
from crowd_nodes.learning.data.figures import PX_PER_M, Figure, cut_figure

BLOB_SIDE_PX = (6, 48)
BLOB_CONTRAST = 24
MAX_AN_IMAGE = 25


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
    """A box, a window, a striped post or a round cover, with the straight edges that people lack."""
    bgra = np.zeros((96, 96, 4), np.uint8)
    half_x, half_y = (random.uniform((0.07, 0.15), (0.4, 0.9)) * PX_PER_M).astype(int).tolist()
    outer, inner = ((*(random.uniform(15, 200) * random.uniform(0.75, 1.25, 3)).tolist(), 255) for _ in range(2))
    kind = random.integers(4)
    if kind == 0:
        cv2.circle(bgra, (48, 48), half_x + 3, outer, -1)
    else:
        cv2.rectangle(bgra, (48 - half_x, 48 - half_y), (48 + half_x, 48 + half_y), outer, -1)
    if kind == 1:
        cv2.rectangle(bgra, (48 - half_x, 48 - half_y), (48 + half_x, 48 + half_y), inner, 3)
    for top in range(48 - half_y, 44 + half_y, int(random.integers(10, 20))) if kind == 2 else ():
        cv2.rectangle(bgra, (48 - half_x, top), (48 + half_x, top + 4), inner, -1)
    return Figure(bgra, np.array([48, 48 - half_y]), np.array([48, 48 + half_y]))
