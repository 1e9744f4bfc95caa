"""Tells when a picture cannot show people, so that "nobody found" is not taken for "nobody there"."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.media.visibility.regions import Blindness, Visibility

_WORKING_SIDE_PX = 1024
# The limits lie between aerial training images and degraded copies of them. The clean ones span at least
# 75 grey levels, and 38 at most under fog; their sharpness is at least 0.35, and 0.18 at most under a 4 px blur.
_MIN_CONTRAST = 50
_MIN_SHARPNESS = 0.21
_SATURATED = 250
_MIN_SHARPNESS_SIDE_PX = 16
# Sensor noise moves some pixel of a live picture by more than this.
_FROZEN_TOLERANCE = 2
# Footage that was padded to a higher frame rate repeats itself for less than a second.
_FROZEN_NS = 10**9
_FROZEN_MIN_REPEATS = 3
_FROZEN_REPEATS_WITHOUT_CLOCK = 30


class PictureHealth:
    """Keep one for each stream: a frozen picture shows only over time."""

    def __init__(self) -> None:
        self._held: Array | None = None
        self._held_since_ns = 0
        self._repeats = 0

    def check(self, frame: Frame) -> str:
        """What blinds the camera, or "" for a usable picture."""
        return self.look(frame).fault

    def look(self, frame: Frame) -> Visibility:
        """Where people could be seen in the next frame of the stream."""
        return Visibility.uniform(frame.width, frame.height, self._cause(frame))

    def _cause(self, frame: Frame) -> Blindness:
        grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
        while max(grey.shape) > _WORKING_SIDE_PX:
            grey = cv2.pyrDown(grey)
        frozen = self._is_frozen(grey, frame.stamp_ns)
        darkest, quartile, brightest = _quantiles(grey, [0.005, 0.25, 0.995])
        if brightest < _MIN_CONTRAST:
            return Blindness.DARK
        if quartile >= _SATURATED:
            return Blindness.GLARE
        if brightest - darkest < _MIN_CONTRAST:
            return Blindness.VEILED
        if _sharpness(grey) < _MIN_SHARPNESS:
            return Blindness.BLURRED
        return Blindness.FROZEN if frozen else Blindness.NONE

    def _is_frozen(self, grey: Array, stamp_ns: int) -> bool:
        held = self._held
        if held is None or held.shape != grey.shape or cv2.norm(held, grey, cv2.NORM_INF) > _FROZEN_TOLERANCE:
            self._held, self._held_since_ns, self._repeats = grey, stamp_ns, 0
            return False
        self._repeats += 1
        if stamp_ns <= self._held_since_ns:
            return self._repeats >= _FROZEN_REPEATS_WITHOUT_CLOCK
        return self._repeats >= _FROZEN_MIN_REPEATS and stamp_ns - self._held_since_ns >= _FROZEN_NS


def _quantiles(grey: Array, shares: list[float]) -> Array:
    cumulative = np.cumsum(cv2.calcHist([grey], [0], None, [256], [0, 256]))
    return np.asarray(np.searchsorted(cumulative, np.multiply(shares, grey.size)))


def _sharpness(grey: Array) -> float:
    """The strongest edges against those of a copy a quarter the size, which blur weakens less.

    The coarser step catches a blur so heavy that the finest edges are sensor noise.
    """
    level = cv2.GaussianBlur(grey, (3, 3), 0)
    strengths: list[int] = []
    while len(strengths) < 3 and min(level.shape) >= _MIN_SHARPNESS_SIDE_PX:
        edges = cv2.convertScaleAbs(cv2.Laplacian(level, cv2.CV_16S, ksize=3), alpha=0.5)
        strengths.append(max(1, int(_quantiles(edges, [0.998])[0])))
        level = cv2.pyrDown(cv2.pyrDown(level))
    return float(np.min(np.divide(strengths[:-1], strengths[1:]), initial=1.0))
