"""What every kind of flight record is read into."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import PoseHistory

MAX_GAP_S = PoseHistory.MAX_GAP_NS / 1e9
MAX_BYTES = 500_000_000  # eight hours of subtitles at 60 fps
MAX_LOG_BYTES = 2_000_000_000


def _absent() -> Array:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Telemetry:
    """Parallel arrays, one row a record. What a record does not give is NaN, and so is a column that is left out.

    The angles are those of `gimbal_angles`: the camera's, or the airframe's if `is_body`. `clock` is the time of day
    at 0 s, and `recordings_s` are the spans in which the drone says that it was filming. A log whose dates can be
    read in two ways has `possible_clocks` in place of `clock`.
    """

    where: str
    start_s: Array
    end_s: Array
    latitude_deg: Array = field(default_factory=_absent)
    longitude_deg: Array = field(default_factory=_absent)
    height_m: Array = field(default_factory=_absent)  # above the take-off point
    sea_level_altitude_m: Array = field(default_factory=_absent)
    heading_deg: Array = field(default_factory=_absent)
    pitch_deg: Array = field(default_factory=_absent)
    roll_deg: Array = field(default_factory=_absent)
    focal_35mm: Array = field(default_factory=_absent)
    digital_zoom: Array = field(default_factory=_absent)
    rows_are: str = "records"
    is_body: bool = False
    clock: datetime | None = None
    possible_clocks: tuple[datetime, ...] = ()
    takeoff: GeoOrigin | None = None
    recordings_s: tuple[tuple[float, float], ...] = ()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray) and not len(column):
                object.__setattr__(self, name, np.full(len(self.start_s), np.nan))
        latitude, longitude = self.latitude_deg, self.longitude_deg
        # A receiver with no fix reports zeros.
        fixed = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
        object.__setattr__(self, "latitude_deg", np.where(fixed, latitude, np.nan))
        object.__setattr__(self, "longitude_deg", np.where(fixed, longitude, np.nan))


def check_size(path: Path, limit_bytes: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > limit_bytes:
        raise InputError(f"{path}: past the limit of {limit_bytes // 10**6} MB for this kind of telemetry")


def gimbal_angles(north_east_down: Rotation) -> tuple[Array, Array, Array]:
    """Heading, pitch and roll in degrees, for turns in a gimbal's order: heading, then roll, then pitch.

    In the usual order a view straight down has many spellings, such as (yaw, roll 0) and (yaw + 180, roll 180), and
    halfway between two of them lies another view. In this order it has one, so each angle can be interpolated, or
    replaced, by itself.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")
        heading, roll, pitch = north_east_down.as_euler("ZXY", degrees=True).reshape(-1, 3).T
    return heading, pitch, roll


def from_yaw_pitch_roll(yaw_deg: Array, pitch_deg: Array, roll_deg: Array) -> tuple[Array, Array, Array]:
    """`gimbal_angles` from the usual ones. An unknown yaw or pitch stays unknown, and an unknown roll is 0."""
    has_yaw, has_pitch = np.isfinite(yaw_deg), np.isfinite(pitch_deg)
    roll_deg = np.where(np.isfinite(roll_deg), roll_deg, 0)
    # Only a camera that looks down has a roll of 180.
    usual = np.where(has_yaw, yaw_deg, 0), np.where(has_pitch, pitch_deg, -90.0 * (np.abs(roll_deg) > 90)), roll_deg
    heading, pitch, roll = gimbal_angles(Rotation.from_euler("ZYX", np.column_stack(usual), degrees=True))
    return np.where(has_yaw, heading, np.nan), np.where(has_pitch, pitch, np.nan), roll


class Channel:
    """One quantity over time. It is NaN outside its records, and across a gap in them."""

    def __init__(self, start_s: Array, values: Array, end_s: Array | None = None, is_angle: bool = False) -> None:
        known = np.isfinite(values) & np.isfinite(start_s)
        self._start_s, self._end_s = start_s[known], (start_s if end_s is None else end_s)[known]
        self._values = np.unwrap(values[known], period=360) if is_angle else values[known].astype(float)

    def at(self, time_s: float | Array, stepwise: bool = False) -> Array:
        if not len(self._values):
            return np.full(np.shape(time_s), np.nan)
        after = np.searchsorted(self._start_s, time_s, side="right")
        before, following = np.maximum(after - 1, 0), np.minimum(after, len(self._values) - 1)
        gap_s = self._start_s[following] - self._start_s[before]
        bridged = (gap_s > 0) & (gap_s <= MAX_GAP_S)
        share = (time_s - self._start_s[before]) / np.where(bridged, gap_s, np.inf) * (not stepwise)
        value = self._values[before] + share * (self._values[following] - self._values[before])
        return np.where((after > 0) & (bridged | (time_s <= self._end_s[before])), value, np.nan)
