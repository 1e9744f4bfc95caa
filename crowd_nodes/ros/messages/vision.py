"""People as vision_msgs, where that package is installed."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.points import NO_TRACK
from crowd_nodes.msg import PersonTrack, PersonTracks
from crowd_nodes.ros.messages.people import is_picture, track_size

_types: Any = importlib.import_module("vision_msgs.msg") if importlib.util.find_spec("vision_msgs") else None


def topics() -> list[tuple[type, str]]:
    """The types and topics of what `to_detections` gives. None without the package."""
    if _types is None:
        return []
    return [(_types.Detection2DArray, "people/detections_2d"), (_types.Detection3DArray, "people/detections_3d")]


def to_detections(boxes: Boxes, message: PersonTracks) -> tuple[Any, Any]:
    flat, solid = _types.Detection2DArray(header=message.header), _types.Detection3DArray(header=message.header)
    for track, (x1, y1, x2, y2), score in zip(message.tracks, boxes.xyxy.tolist(), boxes.score.tolist(), strict=True):
        identity = "" if track.track_id == NO_TRACK else str(track.track_id)
        shared = {"header": message.header, "results": [_hypothesis(track, score)], "id": identity}
        in_image, in_space = _types.Detection2D(**shared), _types.Detection3D(**shared)
        in_image.bbox.center.position.x, in_image.bbox.center.position.y = (x1 + x2) / 2, (y1 + y2) / 2
        in_image.bbox.size_x, in_image.bbox.size_y = x2 - x1, y2 - y1
        in_space.bbox.center.position, in_space.bbox.size = track.position, track_size(track)
        flat.detections.append(in_image)
        solid.detections.append(in_space)
    return flat, solid


def _hypothesis(track: PersonTrack, score: float) -> Any:
    result = _types.ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = "picture" if is_picture(track) else "person", score
    result.pose.pose.position = track.position
    return result
