"""A camera's calibration, as sensor_msgs/CameraInfo holds it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array


@dataclass(frozen=True, eq=False)
class Camera:
    """K (3x3), D, R (3x3) and P (3x4) for images of `width` x `height`. Lengths in P are metres."""

    width: int
    height: int
    matrix: Array
    distortion: Array
    rectification: Array
    projection: Array
    distortion_model: str = "plumb_bob"

    @classmethod
    def pinhole(cls, width: int, height: int, focal_px: float) -> Camera:
        """An ideal camera whose axis meets the middle of the image."""
        matrix = np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1.0]])
        return cls(width, height, matrix, np.zeros(5), np.eye(3), np.hstack([matrix, np.zeros((3, 1))]))

    @classmethod
    def from_hfov(cls, width: int, height: int, hfov_deg: float) -> Camera:
        return cls.pinhole(width, height, width / 2 / math.tan(math.radians(hfov_deg) / 2))
