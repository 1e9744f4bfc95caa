"""Values from messages, whether rclpy or a bag made them."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Gimbal, Pose, is_from_north

GIMBAL_TYPES = (
    "geometry_msgs/msg/QuaternionStamped",
    "sensor_msgs/msg/Imu",
    "mavros_msgs/msg/GimbalDeviceAttitudeStatus",
)
_UPSIDE_DOWN = Rotation.from_euler("x", 180, degrees=True)
_NORTH_FROM_EAST = Rotation.from_euler("z", 90, degrees=True)


def message_stamp_ns(message: Any) -> int:
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def message_pose(message: Any) -> Pose:
    """A geometry_msgs Pose, or the one inside a PoseStamped or an Odometry."""
    while hasattr(message, "pose"):
        message = message.pose
    at, turn = message.position, message.orientation
    return Pose.of((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


def transform_pose(transform: Any) -> Pose:
    """A geometry_msgs Transform, as the child's pose in its parent."""
    at, turn = transform.translation, transform.rotation
    return Pose.of((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


def message_gimbal(message: Any) -> Gimbal:
    """A QuaternionStamped or an Imu in east, north, up; or MAVROS's gimbal status, which keeps MAVLink's z down."""
    turn = next(getattr(message, name) for name in ("quaternion", "orientation", "q") if hasattr(message, name))
    pose = Pose.of((0, 0, 0), (turn.x, turn.y, turn.z, turn.w))
    if not hasattr(message, "flags"):
        return Gimbal(pose.position_m, pose.rotation)
    upright, from_north = _UPSIDE_DOWN * pose.rotation * _UPSIDE_DOWN, is_from_north(int(message.flags))
    return Gimbal(pose.position_m, _NORTH_FROM_EAST * upright if from_north else upright, not from_north)


def message_points(message: Any) -> Points:
    """The points of a CrowdPoints. Another publisher may leave the scores and identities empty."""
    if len(message.y) != len(message.x) or {len(message.score), len(message.track_id)} - {0, len(message.x)}:
        raise InputError("CrowdPoints: its arrays differ in length")
    score, track_id = (values if len(values) else None for values in (message.score, message.track_id))
    return Points.of(np.column_stack([message.x, message.y]), score, track_id)


def message_boxes(message: Any) -> Boxes:
    """The boxes of a LabeledBoxes."""
    rows = message.boxes
    boxes = Boxes(
        xyxy=np.array([(box.x1, box.y1, box.x2, box.y2) for box in rows], np.float32).reshape(-1, 4),
        score=np.array([box.score for box in rows], np.float32),
        verdict=np.array([box.verdict for box in rows], np.uint8),
        reason=np.array([box.reason for box in rows], object),
        position_m=np.array([(at.x, at.y, at.z) for at in (box.position for box in rows)], np.float32).reshape(-1, 3),
        flatness=np.array([box.flatness for box in rows], np.float32),
        track_id=np.array([box.track_id for box in rows], np.int32),
    )
    if not np.isfinite(boxes.xyxy).all() or (boxes.verdict >= len(Verdict)).any():
        raise InputError("LabeledBoxes: a box has a corner that is NaN, or a verdict that is none of the three")
    return boxes
