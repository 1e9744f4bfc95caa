"""From the ground to the picture, in a form that the page can use too (static/projection.js)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.frame import Array
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.projection import pixel_rays

_LENS_STEPS = 48


@dataclass(frozen=True, eq=False)
class Projection:
    """The fields of that name in the CrowdScene message.

    A table of angles serves every lens model. It leaves out tangential distortion, which is seldom over a pixel.
    """

    ray_from_ground: Array
    intrinsics: Array
    lens_radius: float
    lens_angles: Array

    @classmethod
    def of(cls, camera: Camera, pose: Pose, plane_z_m: float) -> Projection:
        east, north, up = pose.position_m
        from_camera = np.array([[1, 0, -east], [0, 1, -north], [0, 0, plane_z_m - up]])
        focal, centre = camera.matrix.diagonal()[:2], camera.matrix[:2, 2]
        size = np.array([camera.width, camera.height])
        to_corner = np.where(centre > size / 2, 0, size) - centre
        rays = pixel_rays(camera, centre + np.linspace(0, 1, _LENS_STEPS)[:, None] * to_corner)
        angles = np.maximum.accumulate(np.arctan(np.linalg.norm(rays[:, :2], axis=1)))
        radius = float(np.linalg.norm(to_corner / focal))
        return cls(pose.rotation.as_matrix().T @ from_camera, np.r_[focal, centre], radius, angles)

    def to_pixels(self, ground_m: Array) -> Array:
        """NaN for a place beyond the angle of the picture's corners."""
        rays = np.column_stack([ground_m, np.ones(len(ground_m))]) @ self.ray_from_ground.T
        across = np.maximum(np.linalg.norm(rays[:, :2], axis=1), 1e-12)
        radii = np.linspace(0, self.lens_radius, len(self.lens_angles))
        radius = np.interp(np.arctan2(across, rays[:, 2]), self.lens_angles, radii, right=np.nan)
        return np.asarray(rays[:, :2] * (radius / across)[:, None] * self.intrinsics[:2] + self.intrinsics[2:])
