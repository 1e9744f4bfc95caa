"""The mapper's input from a message, and its results as messages."""

from __future__ import annotations

import dataclasses

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from crowd_nodes import msg
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import ZoneState
from crowd_nodes.crowd.mapping.density import DensityGrid
from crowd_nodes.crowd.mapping.mapper import GroundResult, Observation
from crowd_nodes.media.bags.contents import message_points
from crowd_nodes.ros.messages.conversions import stamp_ns, to_array, to_cloud

_STEPS_PER_PERSON_M2 = 20  # so that the default danger density is 100, which RViz and Nav2 take for lethal


def to_observation(message: msg.CrowdPoints) -> Observation:
    """Another publisher may leave the velocities empty."""
    points = message_points(message)
    if not np.isfinite(points.xy).all():
        raise InputError("CrowdPoints: a position is NaN or infinite")
    velocity_px_s = np.full((len(points), 2), np.nan)
    if len(message.velocity_x) == len(message.velocity_y) == len(points):
        velocity_px_s[:] = np.column_stack([message.velocity_x, message.velocity_y])
    fault = message.fault or ("the count is unknown" if message.count < 0 else "")
    return Observation(stamp_ns(message.header), points, velocity_px_s, fault)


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
    zones = [msg.ZoneState(**dataclasses.asdict(state) | {"level": int(state.level)}) for state in states]
    return msg.ZoneStates(header=header, zones=zones)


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
