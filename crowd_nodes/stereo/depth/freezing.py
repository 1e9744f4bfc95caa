"""Tells when a camera repeats an old depth image, which would give a newcomer the depth of the poster behind them."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.pairs.frame import StereoFrame

_THUMBNAIL = (32, 24)
_CHANGED_GREY_LEVELS = 25


class DepthFreezeWatch:
    """Keep one for each stream."""

    def __init__(self) -> None:
        self._held: tuple[Array, Array] | None = None

    def fault(self, frame: StereoFrame) -> str:
        """The depth is frozen if it is exactly as it was, while the colour image has changed."""
        if frame.depth is None:
            return ""
        depth_m = np.nan_to_num(frame.depth[::4, ::4])
        colour = cv2.resize(frame.image[::4, ::4], _THUMBNAIL, interpolation=cv2.INTER_AREA)
        if frame.restarts or self._held is None or not (depth_m.any() and np.array_equal(depth_m, self._held[0])):
            self._held = depth_m, colour
        has_changed = cv2.norm(colour, self._held[1], cv2.NORM_INF) > _CHANGED_GREY_LEVELS
        return "the depth image is frozen" if has_changed else ""
