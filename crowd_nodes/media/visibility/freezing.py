"""Tells a frozen picture, also when an encoder keeps changing its pixels or a clock runs on it."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.media.visibility.features import CellMeasures

# Footage that was padded to a higher frame rate repeats itself for less than a second.
_FROZEN_NS = 10**9
_MIN_REPEATS = 3
_MIN_UNTIMED_REPEATS = 30
_LEVEL = 2  # of the pyramid: most of an encoder's noise is finer
# A starved encoder changes a frozen picture by up to 20 grey levels, but all over. Someone who moves stands out.
_TOLERANCE_RANGE = (4, 20)
_MIN_SHIFT_PX = 0.03  # at that level
_OVERLAY_BAND = 0.2  # of the height or width, along each edge
_MAX_OVERLAY_SHARE = 0.08
_MIN_TEXT_LEVEL = 190
_MIN_NOISE = 0.1
_MIN_NOISE_STEADINESS = 0.85


class FreezeWatch:
    """Compares each frame of one stream with the last in which something moved."""

    def __init__(self) -> None:
        self._held: CellMeasures | None = None
        self._held_since_ns = 0
        self._repeats = 0
        self._last: CellMeasures | None = None
        self._steps: deque[float] = deque(maxlen=_MIN_UNTIMED_REPEATS)

    def is_frozen(self, frame: Frame, measures: CellMeasures) -> bool:
        last, self._last = self._last, measures
        if frame.restarts or self._held is None or last is None or _has_moved(self._held, measures):
            self._held, self._held_since_ns, self._repeats = measures, frame.time_ns, 0
            self._steps.clear()
            return False
        self._repeats += 1
        self._steps.append(float(np.median(measures.mean(cv2.absdiff(last.pyramid[0], measures.pyramid[0])))))
        if self._repeats < (_MIN_REPEATS if frame.is_timed else _MIN_UNTIMED_REPEATS):
            return False
        return frame.time_ns - self._held_since_ns >= _FROZEN_NS and not self._has_sensor_noise()

    def _has_sensor_noise(self) -> bool:
        """A live sensor changes every frame by the same amount. An encoder's changes come in bursts and fade."""
        low, high = np.quantile(self._steps, [0.2, 0.8])
        return bool(low >= max(_MIN_NOISE, _MIN_NOISE_STEADINESS * high))


def _has_moved(held: CellMeasures, now: CellMeasures) -> bool:
    before, after = held.pyramid[_LEVEL], now.pyramid[_LEVEL]
    if before.shape != after.shape:
        return True
    change = now.max(cv2.absdiff(before, after))
    least, most = _TOLERANCE_RANGE
    changed = change > min(least + 1.5 * float(np.quantile(change, 0.9)), most)
    if changed.mean() > _MAX_OVERLAY_SHARE or (changed & ~_may_be_text(held, now)).any():
        return True
    return _largest_shift_px(before, after, changed) > _MIN_SHIFT_PX


def _may_be_text(held: CellMeasures, now: CellMeasures) -> Array:
    """Cells near an edge of the picture that have something white in or beside them."""
    white = np.maximum(held.max(held.pyramid[0]), now.max(now.pyramid[0])) >= _MIN_TEXT_LEVEL
    text = cv2.dilate(white.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    rows, columns = (max(1, round(_OVERLAY_BAND * side)) for side in text.shape)
    text[rows:-rows, columns:-columns] = False
    return text


def _largest_shift_px(before: Array, after: Array, text: Array) -> float:
    """How far the left or the right half has shifted. It shows a camera's sway over ground of any contrast."""
    scene = cv2.resize((~text).astype(np.float32), before.shape[::-1], interpolation=cv2.INTER_NEAREST)
    # The slope of the mean, since that of either picture would correlate with its own noise.
    down, across = np.gradient(cv2.addWeighted(before, 0.5, after, 0.5, 0, dtype=cv2.CV_32F))
    planes = np.stack([across, down, after.astype(np.float32) - before]) * scene
    halves = (half.reshape(3, -1) for half in np.array_split(planes, 2, axis=2))
    return max(float(np.abs(half[:2] @ half[2] / ((half[:2] ** 2).sum(axis=1) + 1)).max()) for half in halves)
