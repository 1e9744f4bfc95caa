"""Where each person is and how fast they move."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array

# Walkers start, stop and turn within a second or two.
_ACCELERATION_M2_S3 = 0.3
_FIRST_SPEED_M_S = 1.5
# A measurement further off than this, in squared standard errors, counts for less: it may be of something else.
_OUTLIER = 12.0


@dataclass(frozen=True, eq=False)
class Motion:
    """N x 3 arrays, one row a box, in the left optical frame and in the odometry frame. NaN is unknown.

    A person whom stereo could not range has a cautious position: nearer than they probably are. With odometry,
    both velocities are over the ground. Without it, `velocity_m_s` is relative to the camera.
    """

    position_m: Array
    velocity_m_s: Array
    odom_position_m: Array
    odom_velocity_m_s: Array

    @classmethod
    def of(cls, position_m: Array, tracked_m_s: Array, odom_from_camera: Array | None) -> Motion:
        """`tracked_m_s` is in the odometry frame if there is one."""
        if odom_from_camera is None:
            return cls(position_m, tracked_m_s, np.full_like(position_m, np.nan), np.full_like(position_m, np.nan))
        rotation, origin_m = odom_from_camera[:3, :3], odom_from_camera[:3, 3]
        return cls(position_m, tracked_m_s @ rotation, position_m @ rotation.T + origin_m, tracked_m_s)

    @property
    def table(self) -> Array:
        """N x 12: the position and the velocity in the camera's frame, and then in the odometry frame."""
        return np.hstack([self.position_m, self.velocity_m_s, self.odom_position_m, self.odom_velocity_m_s])

    def without_velocity(self) -> Motion:
        unknown = np.full_like(self.position_m, np.nan)
        return Motion(self.position_m, unknown, self.odom_position_m, unknown)


class KalmanFilter:
    """One point at a nearly constant velocity."""

    def __init__(self, position_m: Array, covariance_m2: Array) -> None:
        self._state = np.concatenate([position_m, np.zeros(3)])
        self._covariance = _FIRST_SPEED_M_S**2 * np.eye(6)
        self._covariance[:3, :3] = covariance_m2

    @property
    def position_m(self) -> Array:
        return self._state[:3]

    @property
    def velocity_m_s(self) -> Array:
        return self._state[3:]

    def predict(self, elapsed_s: float) -> None:
        step = np.eye(6) + elapsed_s * np.eye(6, k=3)
        coupling = np.eye(6, k=3) + np.eye(6, k=-3)
        noise = np.diag(np.repeat([elapsed_s**3 / 3, elapsed_s], 3)) + elapsed_s**2 / 2 * coupling
        self._state = step @ self._state
        self._covariance = step @ self._covariance @ step.T + _ACCELERATION_M2_S3 * noise

    def correct(self, position_m: Array, covariance_m2: Array) -> None:
        offset_m, spread_m2 = position_m - self.position_m, self._covariance[:3, :3] + covariance_m2
        surprise = float(offset_m @ np.linalg.solve(spread_m2, offset_m))
        spread_m2 += covariance_m2 * max(surprise / _OUTLIER - 1, 0)
        gain = np.linalg.solve(spread_m2, self._covariance[:3]).T
        self._state = self._state + gain @ offset_m
        self._covariance = self._covariance - gain @ self._covariance[:3]
