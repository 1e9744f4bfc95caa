"""An autopilot logs each quantity at its own rate. This puts them on the times of the attitude."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.timeline import wall_clock
from crowd_nodes.media.flight.telemetry import Channel, Telemetry, gimbal_angles

_MAX_RATE_HZ = 25


def quaternion_angles(times_s: ArrayLike, quaternions_wxyz: ArrayLike) -> Array:
    """Rows of time, heading, pitch and roll. A quaternion that is no rotation gives NaN."""
    quaternions = np.asarray(quaternions_wxyz, float).reshape(-1, 4)
    valid = np.abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.1
    angles = np.full((len(valid), 3), np.nan)
    if valid.any():
        angles[valid] = np.column_stack(gimbal_angles(Rotation.from_quat(quaternions[valid][:, [1, 2, 3, 0]])))
    return np.column_stack([times_s, angles])


def merged(path: Path, place: Array, height: Array, attitude: Array, gimbal: Array, utc_ahead_s: float) -> Telemetry:
    """Each array has rows that start with the time. Adding `utc_ahead_s` to that gives Unix time.

    After the time come latitude and longitude; the height above take-off; the airframe's heading, pitch and roll; and
    the gimbal's, with 1 where its heading counts from north and 0 where it counts from the nose.
    """
    attitude = attitude[np.isfinite(attitude).all(axis=1)]
    if not len(attitude):
        raise InputError(f"{path}: the log holds no attitude of the vehicle")
    times_s = attitude[np.unique(np.floor(attitude[:, 0] * _MAX_RATE_HZ), return_index=True)[1], 0]
    place = place[(place[:, 1:] != 0).any(axis=1)]
    angles = _resampled(attitude, times_s, is_angle=True)
    gimbal = gimbal[np.isfinite(gimbal).all(axis=1)]
    if len(gimbal):
        nose_deg = _resampled(attitude, gimbal[:, 0], is_angle=True)[0]
        heading_deg = gimbal[:, 1] + np.where(gimbal[:, 4], 0, nose_deg)
        angles = _resampled(np.column_stack([gimbal[:, 0], heading_deg, gimbal[:, 2:4]]), times_s, is_angle=True)
    latitude, longitude = _resampled(place, times_s)
    start_unix_s = times_s[0] + utc_ahead_s
    return Telemetry(
        str(path),
        times_s - times_s[0],
        times_s - times_s[0] + 1 / _MAX_RATE_HZ,
        latitude,
        longitude,
        _resampled(height, times_s)[0],
        heading_deg=angles[0],
        pitch_deg=angles[1],
        roll_deg=angles[2],
        is_body=not len(gimbal),
        clock=wall_clock(round(start_unix_s * 1e9)) if np.isfinite(start_unix_s) else None,
    )


def _resampled(rows: Array, times_s: Array, is_angle: bool = False) -> list[Array]:
    own_s, *columns = rows[np.argsort(rows[:, 0], kind="stable")].T
    return [Channel(own_s, column, is_angle=is_angle).at(times_s) for column in columns]
