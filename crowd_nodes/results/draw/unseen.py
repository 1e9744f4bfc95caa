"""Marks the parts of a picture in which people could not be seen."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.regions import Blindness, Visibility

_STRIPE_BGR = (60, 60, 235)
_NAMED_SHARE = 0.03  # a smaller region has no room for its cause


def hatch_unseen(canvas: Array, visibility: Visibility) -> None:
    """Red stripes, which show on black and on white alike, and each larger region's cause in words."""
    cells, size = visibility.cells, canvas.shape[1::-1]
    if not cells.any():
        return
    mask = cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST_EXACT)
    stripes, colour = _stripes(*size)
    cv2.copyTo(colour, cv2.bitwise_and(mask, stripes), canvas)
    for cause in np.unique(cells[cells != Blindness.NONE]):
        region = np.pad(cells == cause, 1).astype(np.uint8)
        if region.sum() >= _NAMED_SHARE * cells.size:
            depth = cv2.distanceTransform(region, cv2.DIST_L2, 3)[1:-1, 1:-1]
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            _write(canvas, Blindness(cause).words, (np.array([column, row]) + 0.5) * size / cells.shape[::-1])


@functools.lru_cache(maxsize=1)
def _stripes(width: int, height: int) -> tuple[Array, Array]:
    period = max(12, max(width, height) // 60)
    line = np.where(np.arange(width + height) % period < period // 6, 255, 0).astype(np.uint8)
    diagonal = np.lib.stride_tricks.sliding_window_view(line, width)[:height]
    return np.ascontiguousarray(diagonal), np.full((height, width, 3), _STRIPE_BGR, np.uint8)


def _write(canvas: Array, text: str, middle: Array) -> None:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(canvas.shape[1] / 1800, 0.45)
    thickness = max(1, round(1.6 * scale))
    (width, height), below = cv2.getTextSize(text, font, scale, thickness)
    x, y = max(min(round(middle[0] - width / 2), canvas.shape[1] - width - below), below), round(middle[1] + height / 2)
    cv2.rectangle(canvas, (x - below, y - height - below), (x + width + below, y + below), (30, 30, 30), cv2.FILLED)
    cv2.putText(canvas, text, (x, y), font, scale, (255, 255, 255), thickness, cv2.LINE_AA)
