"""Marks the parts of a picture in which people could not be seen."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from crowd_nodes.results.draw.text import draw_label

_STRIPE_BGR = (60, 60, 235)
_NEAREST = cv2.INTER_NEAREST_EXACT
_NAMED_SHARE = 0.03  # a smaller region has no room for its cause


def hatch_unseen(canvas: Array, visibility: Visibility) -> None:
    """Red stripes, which show on black and on white alike, and each larger region's cause in words."""
    cells, size = visibility.cells, canvas.shape[1::-1]
    if not cells.any():
        return
    _hatch(canvas, cells)
    for cause in np.unique(cells[cells != Blindness.NONE]):
        region = np.pad(cells == cause, 1).astype(np.uint8)
        if region.sum() >= _NAMED_SHARE * cells.size:
            depth = cv2.distanceTransform(region, cv2.DIST_L2, 3)[1:-1, 1:-1]
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            x, y = (np.array([column, row]) + 0.5) * size / cells.shape[::-1]
            draw_label(canvas, Blindness(cause).words, x, y)


def _hatch(canvas: Array, cells: Array) -> None:
    """Works only in the box round the blind cells, which is usually small."""
    size = canvas.shape[1::-1]
    left, top, width, height = cv2.boundingRect(cells)
    corners = np.array([(left, top), (left + width, top + height)]) * size / cells.shape[::-1]
    (x1, y1), (x2, y2) = np.floor(corners[0]).astype(int), np.ceil(corners[1]).astype(int)
    box, (stripes, colour) = np.s_[y1:y2, x1:x2], _stripes(*size)
    mask = cv2.resize(cells[top : top + height, left : left + width], (x2 - x1, y2 - y1), interpolation=_NEAREST)
    cv2.copyTo(colour[box], cv2.bitwise_and(mask, stripes[box]), canvas[box])


@functools.lru_cache(maxsize=1)
def _stripes(width: int, height: int) -> tuple[Array, Array]:
    period = max(12, max(width, height) // 60)
    line = np.where(np.arange(width + height) % period < period // 6, 255, 0).astype(np.uint8)
    diagonal = np.lib.stride_tricks.sliding_window_view(line, width)[:height]
    return np.ascontiguousarray(diagonal), np.full((height, width, 3), _STRIPE_BGR, np.uint8)
