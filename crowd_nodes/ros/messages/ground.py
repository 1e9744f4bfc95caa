"""The mapper's results as messages."""

from __future__ import annotations

from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from crowd_nodes import msg
from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import ZoneState
from crowd_nodes.crowd.mapping.density import DensityGrid
from crowd_nodes.crowd.mapping.mapper import GroundResult
from crowd_nodes.ros.messages.conversions import to_array, to_cloud

_STEPS_PER_PERSON_M2 = 20  # so that the default danger density is 100, which RViz and Nav2 take for lethal


def to_ground_points(header: Header, result: GroundResult, track_id: Array) -> msg.GroundPoints:
    placed = result.placed
    message = msg.GroundPoints(header=header, fault=result.fault, track_id=to_array("i", track_id[placed]))
    message.x, message.y = (to_array("f", axis) for axis in result.ground_m[placed].T)
    message.velocity_x, message.velocity_y = (to_array("f", axis) for axis in result.velocity_m_s[placed].T)
    message.speed, message.direction = (to_array("f", row[placed]) for row in (result.speed_m_s, result.direction_deg))
    if np.isfinite(result.lat_lon_deg).any():
        message.latitude, message.longitude = (to_array("d", axis) for axis in result.lat_lon_deg[placed].T)
    return message


def to_zone_states(header: Header, states: list[ZoneState]) -> msg.ZoneStates:
    return msg.ZoneStates(header=header, zones=[_zone_message(msg.ZoneState, state) for state in states])


def to_zone_counts(header: Header, states: list[ZoneState]) -> msg.ZoneCounts:
    return msg.ZoneCounts(header=header, zones=[_zone_message(msg.ZoneCount, state) for state in states])


def _zone_message(kind: Any, state: ZoneState) -> Any:
    """Each field takes the state's value of that name, in the exact type that a message demands."""
    message = kind()
    for name in kind.get_fields_and_field_types():
        setattr(message, name, type(getattr(message, name))(getattr(state, name)))
    return message


def to_ground_cloud(header: Header, result: GroundResult, track_id: Array, z_m: float) -> PointCloud2:
    placed = result.placed
    xyz = np.column_stack([result.ground_m[placed], np.full(placed.sum(), z_m)])
    speed, direction = result.speed_m_s[placed], result.direction_deg[placed]
    return to_cloud(header, xyz, speed=speed, direction=direction, track_id=track_id[placed])


def to_occupancy_grid(header: Header, grid: DensityGrid | None, z_m: float) -> OccupancyGrid:
    """Twentieths of a person per square metre up to 100, and -1 for unknown. No grid is one unknown cell."""
    grid = grid or DensityGrid(np.full((1, 1), np.nan), np.zeros(2, int))
    steps = np.nan_to_num(np.minimum(np.rint(grid.per_m2 * _STEPS_PER_PERSON_M2), 100), nan=-1)
    message = OccupancyGrid(header=header, data=to_array("b", steps))
    message.info.map_load_time, message.info.resolution = header.stamp, grid.cell_m
    message.info.height, message.info.width = steps.shape
    corner = message.info.origin.position
    (corner.x, corner.y), corner.z = grid.corner_m.tolist(), z_m
    return message


def grid_density(message: OccupancyGrid) -> Array:
    """Persons per square metre, NaN where unknown, with rows that run north."""
    steps = np.frombuffer(message.data, np.int8).reshape(message.info.height, message.info.width)
    return np.where(steps < 0, np.nan, steps / _STEPS_PER_PERSON_M2)
