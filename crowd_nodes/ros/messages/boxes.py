"""Boxes as a LabeledBoxes message."""

from __future__ import annotations

from geometry_msgs.msg import Point
from std_msgs.msg import Header

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Array
from crowd_nodes.msg import LabeledBox, LabeledBoxes


def to_labeled_boxes(boxes: Boxes, header: Header, fault: str = "") -> LabeledBoxes:
    messages = [
        LabeledBox(
            **dict(zip(("x1", "y1", "x2", "y2"), boxes.xyxy[row].tolist(), strict=True)),
            score=float(boxes.score[row]),
            verdict=int(boxes.verdict[row]),
            reason=boxes.reason[row],
            position=to_point(boxes.position_m[row]),
            distance=distance_m,
            flatness=float(boxes.flatness[row]),
            track_id=int(boxes.track_id[row]),
        )
        for row, distance_m in enumerate(boxes.distance_m.tolist())
    ]
    return LabeledBoxes(header=header, boxes=messages, fault=fault)


def to_point(xyz_m: Array) -> Point:
    x, y, z = xyz_m.tolist()
    return Point(x=x, y=y, z=z)
