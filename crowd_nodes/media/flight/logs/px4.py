"""PX4's .ulg logs."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import require_extra
from crowd_nodes.common.frame import Array
from crowd_nodes.common.pose import is_from_north
from crowd_nodes.media.flight.logs.series import merged, quaternion_angles
from crowd_nodes.media.flight.telemetry import Telemetry

_GLOBAL, _LOCAL, _HOME = "vehicle_global_position", "vehicle_local_position", "home_position"
_GPS, _ATTITUDE, _GIMBAL = "vehicle_gps_position", "vehicle_attitude", "gimbal_device_attitude_status"
_QUATERNION = [f"q[{place}]" for place in range(4)]
_FIX_3D = 3


def read_ulog(path: Path) -> Telemetry:
    require_extra("logs", "pyulog")
    from pyulog import ULog

    with path.open("rb") as file:
        log = ULog(file, [_GLOBAL, _LOCAL, _HOME, _GPS, _ATTITUDE, _GIMBAL])
    topics = {each.name: each.data for each in log.data_list if each.multi_id == 0}

    def rows(topic: str, *fields: str) -> Array:
        data = topics.get(topic, {})
        if not all(field in data for field in fields):
            return np.zeros((0, 1 + len(fields)))
        return np.column_stack([data["timestamp"] / 1e6, *(data[field].astype(float) for field in fields)])

    # The receiver's fields were renamed in PX4 1.15.
    old, new = (
        rows(_GPS, "lat", "lon", "fix_type") * (1, 1e-7, 1e-7, 1),
        rows(_GPS, "latitude_deg", "longitude_deg", "fix_type"),
    )
    gps = np.vstack([old, new])
    place = rows(_GLOBAL, "lat", "lon") if _GLOBAL in topics else gps[gps[:, 3] >= _FIX_3D, :3]
    attitude, gimbal, utc = (
        rows(_ATTITUDE, *_QUATERNION),
        rows(_GIMBAL, *_QUATERNION, "device_flags"),
        rows(_GPS, "time_utc_usec"),
    )
    utc = utc[utc[:, 1] > 0]
    from_north = [is_from_north(int(flags)) for flags in gimbal[:, 5]]
    return merged(
        path,
        place,
        _heights(rows(_GLOBAL, "alt"), rows(_HOME, "alt", "valid_alt"), rows(_LOCAL, "z")),
        quaternion_angles(attitude[:, 0], attitude[:, 1:]),
        np.column_stack([quaternion_angles(gimbal[:, 0], gimbal[:, 1:5]), from_north]),
        float(np.median(utc[:, 1] / 1e6 - utc[:, 0])) if len(utc) else math.nan,
    )


def _heights(altitude: Array, home: Array, down: Array) -> Array:
    """Above home as it was at the time, or else above the estimator's origin."""
    home = home[home[:, 2] > 0]
    if not (len(altitude) and len(home)):
        return np.asarray(down * (1, -1))
    latest = np.maximum(np.searchsorted(home[:, 0], altitude[:, 0], side="right") - 1, 0)
    return np.column_stack([altitude[:, 0], altitude[:, 1] - home[latest, 1]])
