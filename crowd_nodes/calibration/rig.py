"""The geometry of a rectified stereo pair."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.frame import Array

_USUAL_DEPTH_BASELINE_M = 0.075


@dataclass(frozen=True)
class RectifiedRig:
    """Two ideal cameras side by side, whose image rows line up. `cx` and `cy` are the left one's.

    A disparity is the left column minus the right column. `disparity_offset_px` is the right principal point's
    column minus the left one's, so that depth = focal * baseline / (disparity + offset).
    """

    width: int
    height: int
    focal_px: float
    cx: float
    cy: float
    baseline_m: float
    disparity_offset_px: float = 0.0
    is_depth_camera: bool = False

    @classmethod
    def of_depth_camera(cls, width: int, height: int, focal_px: float, cx: float, cy: float) -> RectifiedRig:
        """A depth camera does not tell its baseline. That of a usual one stands in, as a measure of its errors."""
        return cls(width, height, focal_px, cx, cy, _USUAL_DEPTH_BASELINE_M, is_depth_camera=True)

    def depth_m(self, disparity_px: ArrayLike) -> Array:
        """Depth along the optical axis; NaN at and beyond infinity."""
        shift_px = np.asarray(disparity_px, np.float64) + self.disparity_offset_px
        return np.asarray(self.focal_px * self.baseline_m / np.where(shift_px > 0, shift_px, np.nan))

    def disparity_px(self, depth_m: ArrayLike) -> Array:
        return np.asarray(self.focal_px * self.baseline_m / np.asarray(depth_m, np.float64) - self.disparity_offset_px)

    def triangulate(self, left_xy: ArrayLike, disparity_px: ArrayLike) -> Array:
        """N x 3 metres in the left optical frame, from N x 2 left pixels and their disparities."""
        depth_m = self.depth_m(disparity_px)[..., None]
        rays = (np.asarray(left_xy, np.float64) - (self.cx, self.cy)) / self.focal_px
        return np.concatenate([rays * depth_m, depth_m], axis=-1)

    def cameras(self) -> tuple[Camera, Camera]:
        """The left and right calibrations that describe the rectified images."""
        return self._camera(self.cx, 0.0), self._camera(self.cx + self.disparity_offset_px, self.baseline_m)

    def _camera(self, cx: float, x_m: float) -> Camera:
        matrix = np.array([[self.focal_px, 0, cx], [0, self.focal_px, self.cy], [0, 0, 1.0]])
        projection = np.column_stack([matrix, (-self.focal_px * x_m, 0, 0)])
        return Camera(self.width, self.height, matrix, np.zeros(5), np.eye(3), projection)
