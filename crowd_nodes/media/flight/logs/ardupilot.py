"""ArduPilot's onboard .bin logs, and the .tlog files in which a ground station records any MAVLink vehicle."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crowd_nodes.common.errors import InputError, require_extra
from crowd_nodes.common.frame import Array
from crowd_nodes.common.pose import is_from_north
from crowd_nodes.media.flight.logs.series import merged, quaternion_angles
from crowd_nodes.media.flight.telemetry import Telemetry, from_yaw_pitch_roll

_GPS_EPOCH_UNIX_S = 315_964_800 - 18  # with the leap seconds that have held since 2017
_WEEK_S = 7 * 86_400
_FIX_3D = 3

Fields = dict[str, Callable[[Any], tuple[float, ...]]]
_DATAFLASH: Fields = {
    "POS": lambda m: (m.TimeUS / 1e6, m.Lat, m.Lng, m.RelHomeAlt, 0, 0),
    "ATT": lambda m: (m.TimeUS / 1e6, m.Yaw, m.Pitch, m.Roll, 0, 0),
    "MNT": lambda m: (m.TimeUS / 1e6, m.YawB, m.Pitch, m.Roll, m.YawE, m.I),
    "GPS": lambda m: (m.TimeUS / 1e6, m.Status, m.GWk * _WEEK_S + m.GMS / 1e3, 0, 0, 0),
}
# pymavlink has no public name for the time at which the ground station logged a message.
_MAVLINK: Fields = {
    "GLOBAL_POSITION_INT": lambda m: (
        m._timestamp,
        m.lat / 1e7,
        m.lon / 1e7,
        m.relative_alt / 1e3,
        m.get_srcSystem(),
        0,
    ),
    "ATTITUDE": lambda m: (
        m._timestamp,
        *map(math.degrees, (m.yaw, m.pitch, m.roll)),
        m.get_srcSystem(),
        m.get_srcComponent(),
    ),
    "GIMBAL_DEVICE_ATTITUDE_STATUS": lambda m: (m._timestamp, *m.q, is_from_north(m.flags)),
}
_AUTOPILOT = 1


def read_dataflash(path: Path) -> Telemetry:
    require_extra("logs", "pymavlink")
    from pymavlink.DFReader import DFReader_binary

    rows = _collect(DFReader_binary(str(path)), _DATAFLASH)
    gps, mount = rows["GPS"][rows["GPS"][:, 1] >= _FIX_3D], rows["MNT"][rows["MNT"][:, 5] == 0]
    from_north = np.isfinite(mount[:, 4])
    mount[from_north, 1] = mount[from_north, 4]
    return merged(
        path,
        rows["POS"][:, :3],
        rows["POS"][:, [0, 3]],
        _angles(rows["ATT"]),
        np.column_stack([_angles(mount), from_north]),
        float(np.median(gps[:, 2] - gps[:, 0])) + _GPS_EPOCH_UNIX_S if len(gps) else math.nan,
    )


def read_tlog(path: Path) -> Telemetry:
    require_extra("logs", "pymavlink")
    # Not `mavlink_connection`, which takes some file names for programs to run, or for sockets.
    from pymavlink.mavutil import mavmmaplog

    rows = _collect(mavmmaplog(str(path)), _MAVLINK)
    position, gimbal = rows["GLOBAL_POSITION_INT"], rows["GIMBAL_DEVICE_ATTITUDE_STATUS"]
    attitude = rows["ATTITUDE"][rows["ATTITUDE"][:, 5] == _AUTOPILOT]
    if len(vehicles := np.unique(attitude[:, 4])) > 1:
        raise InputError(f"{path}: it holds {len(vehicles)} vehicles; keep one with mavlogdump.py --source-system")
    position = position[np.isin(position[:, 4], vehicles)]
    gimbal = np.column_stack([quaternion_angles(gimbal[:, 0], gimbal[:, 1:5]), gimbal[:, 5]])
    return merged(path, position[:, :3], position[:, [0, 3]], _angles(attitude), gimbal, 0.0)


def _collect(reader: Any, fields: Fields) -> dict[str, Array]:
    """Six numbers for each message of these types."""
    rows = defaultdict(list)
    with contextlib.closing(reader):
        while message := reader.recv_match(type=list(fields)):
            # Other versions of the firmware use the same name for other fields.
            with contextlib.suppress(AttributeError):
                rows[message.get_type()].append(fields[message.get_type()](message))
    return {name: np.array(rows[name], float).reshape(-1, 6) for name in fields}


def _angles(rows: Array) -> Array:
    return np.column_stack([rows[:, 0], *from_yaw_pitch_roll(*rows[:, 1:4].T)]) if len(rows) else np.zeros((0, 4))
