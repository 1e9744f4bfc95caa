"""The small, infrequent picture that an operator sees."""

from __future__ import annotations

import time

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.media.resizing import rescale
from crowd_nodes.results.draw.unseen import hatch_unseen

PERIOD_S = 0.25
JPEG_QUALITY = 70
_LONG_SIDE_PX = 1024
_DOT_BGR = (255, 240, 80)
_FEW_PEOPLE = 150


class PreviewPace:
    """Picks frames by their stamps, so that the localizer and the mapper pick the same ones."""

    def __init__(self) -> None:
        self._slot: int | None = None
        self._picked_s = 0.0

    def is_due(self, stamp_ns: int) -> bool:
        slot, now_s = stamp_ns // round(PERIOD_S * 1e9), time.monotonic()
        # Some cameras' stamps stand still.
        if slot == self._slot and now_s - self._picked_s < 3 * PERIOD_S:
            return False
        self._slot, self._picked_s = slot, now_s
        return True


def draw_preview(image: Array, result: CrowdResult) -> Array:
    """A small copy, with what was not seen hatched and a dot on each person."""
    canvas, factors = rescale(image, min(1, _LONG_SIDE_PX / max(image.shape[:2])))
    hatch_unseen(canvas, result.visibility)
    dots = list(np.repeat((result.points.xy * factors).round().astype(np.int32)[:, None], 2, axis=1))
    width_px = max(2, round(max(canvas.shape[:2]) / (128 if len(dots) < _FEW_PEOPLE else 256)))
    cv2.polylines(canvas, dots, False, (0, 0, 0), width_px + 2)
    cv2.polylines(canvas, dots, False, _DOT_BGR, width_px)
    return canvas
