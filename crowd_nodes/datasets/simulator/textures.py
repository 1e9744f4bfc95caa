"""Random cloth, wall and poster patterns."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array


def mottle(random: np.random.Generator, width: int, height: int, finest_px: float = 2.0) -> Array:
    """A pattern of zero mean and unit spread with detail at every scale from `finest_px` up, as photographs have."""
    pattern: Array = np.zeros((2, 2), np.float32)
    for octave in range(4, -1, -1):
        size = [max(2, round(side / max(finest_px, 1.5) / 2**octave)) for side in (width, height)]
        coarser = cv2.resize(pattern, size, interpolation=cv2.INTER_CUBIC)
        pattern = coarser + random.standard_normal(coarser.shape, np.float32)
    return cv2.resize(pattern / 2, (width, height), interpolation=cv2.INTER_CUBIC)


def wallpaper(random: np.random.Generator, width: int, height: int, finest_px: float, contrast: float) -> Array:
    """An opaque BGRA surface of one tint, whose brightness varies by the share `contrast`."""
    tint = random.uniform(80, 180) * random.uniform(0.85, 1.15, 3)
    brightness = 1 + contrast * mottle(random, width, height, finest_px)
    channels = [cv2.convertScaleAbs(brightness, alpha=value) for value in tint]
    return cv2.merge([*channels, np.full((height, width), 255, np.uint8)])


def over(front: Array, back: Array) -> Array:
    """One BGRA picture laid on another."""
    return cv2.add(front, cv2.multiply(back, cv2.merge([255 - front[..., 3]] * 4), scale=1 / 255))
