"""Tells an analogue receiver's snow in a video, also after it has been enlarged or compressed."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.media.visibility.features import CellMeasures

_MIN_SPREAD_LEVELS, _STILL_LEVELS = 20, 2
_CHANGE_SPREADS, _MIN_CHANGED_SHARE = 0.3, 0.25  # of the pixels: snow changes about three times as many
_MAX_UNEVENNESS = 0.25  # the interquartile range of the cells' light, over the spread of the pixels
_MIN_MIDDLE_SHARE = 0.2  # of pixels within half of that spread from the mean: a drawn pattern of two shades has none
_MAX_LIKENESS = 0.65  # the correlation of the cells' light


def is_snow(before: CellMeasures, after: CellMeasures) -> bool:
    """Whether a frame is strong, even noise, and unlike the one before it. Gravel would look the same in both."""
    if before.pyramid[0].shape != after.pyramid[0].shape:
        return False
    pixels = after.pyramid[0][::16, ::16]
    spread, change = float(pixels.std()), cv2.absdiff(before.pyramid[0][::16, ::16], pixels)
    if spread < _MIN_SPREAD_LEVELS or np.mean(change > _CHANGE_SPREADS * spread) < _MIN_CHANGED_SHARE:
        return False
    # Text on the screen stands still, so the half of the cells in which least stands still is judged.
    still = after.mean((cv2.absdiff(before.pyramid[0], after.pyramid[0]) <= _STILL_LEVELS).view(np.uint8))
    lights = (each.light[still <= np.median(still)] for each in (before, after))
    old, new = (light - np.median(light) for light in lights)
    return bool(
        2 * np.median(np.abs(new)) <= _MAX_UNEVENNESS * spread
        and np.mean(np.abs(pixels - pixels.mean()) < spread / 2) > _MIN_MIDDLE_SHARE
        and np.median((new - old) ** 2) > 2 * (1 - _MAX_LIKENESS) * np.median(new**2)
    )
