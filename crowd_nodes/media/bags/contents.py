"""Values from messages, whether rclpy or a bag made them."""

from __future__ import annotations

from typing import Any

import numpy as np

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Pose


def message_pose(message: Any) -> Pose:
    """A geometry_msgs Pose, or the one inside a PoseStamped or an Odometry."""
    while hasattr(message, "pose"):
        message = message.pose
    at, turn = message.position, message.orientation
    return Pose.of((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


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
