"""The localizer's results as messages, and the mapper's input from them."""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.media.bags.contents import message_points
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from crowd_nodes.msg import CrowdCount, CrowdDetails, CrowdPoints
from crowd_nodes.ros.messages.conversions import make_header, stamp_ns, to_array, to_cloud, to_crowd_points

# An optical frame that the launch file stands upright in the map, so that the cloud shows without a pose.
_PLANE_FRAME = "image_plane"
_PLANE_WIDTH_M = 20.0


def details_topic(points_topic: str) -> str:
    """It follows a remapping of the points, as an image's /compressed does."""
    return f"{points_topic}/details"


def to_points(result: CrowdResult, frame: Frame, header: Header) -> CrowdPoints:
    message = to_crowd_points(result.points, frame, header, result.fault)
    message.count = result.count
    message.velocity_x, message.velocity_y = (to_array("f", axis) for axis in result.velocity_px_s.T)
    return message


def to_count(result: CrowdResult, header: Header) -> CrowdCount:
    low, high, seen = float(result.low), float(np.ceil(result.high)), result.visibility.seen
    return CrowdCount(header=header, count=result.count, low=low, high=high, seen=seen, fault=result.fault)


def unknown_count(header: Header, cause: str) -> CrowdCount:
    return CrowdCount(header=header, count=CrowdCount.COUNT_UNKNOWN, high=math.inf, fault=cause)


def to_details(result: CrowdResult, frame: Frame, header: Header, is_rectified: bool = False) -> CrowdDetails:
    message = CrowdDetails(
        header=header,
        is_still=frame.is_still,
        is_rectified=is_rectified,
        time_shift_ns=frame.time_shift_ns,
        people=to_array("f", result.people),
        shared_error=float(result.error.shared),
        lone_error=float(result.error.lone),
        person_px=float(result.person_px),
        resolved_px=float(result.resolved_px),
        visibility_columns=result.visibility.cells.shape[1],
        visibility=to_array("B", result.visibility.cells),
    )
    if link := result.link:
        message.is_tracked, message.tracks_started_ns, message.previous_ns = True, link.started_ns, link.previous_ns
        message.homography = to_array("d", () if link.homography is None else link.homography)
    return message


def to_observation(message: CrowdPoints, details: CrowdDetails | None) -> Observation:
    """Another publisher may leave the velocities empty, and send no details."""
    points = message_points(message)
    if not np.isfinite(points.xy).all():
        raise InputError("CrowdPoints: a position is NaN or infinite")
    velocity_px_s = np.full((len(points), 2), np.nan)
    if len(message.velocity_x) == len(message.velocity_y) == len(points):
        velocity_px_s[:] = np.column_stack([message.velocity_x, message.velocity_y])
    fault = message.fault or ("the count is unknown" if message.count < 0 else "")
    plain = Observation(stamp_ns(message.header), points, velocity_px_s, fault)
    return plain if details is None else _with_details(plain, details, message.image_width, message.image_height)


def _with_details(plain: Observation, details: CrowdDetails, width: int, height: int) -> Observation:
    people, cells = np.array(details.people, np.float32), np.array(details.visibility, np.uint8)
    columns, numbers = details.visibility_columns, (details.shared_error, details.lone_error, details.resolved_px)
    if not (
        len(people) == len(plain.points)
        and all(0 <= number < math.inf for number in (*numbers, people.min(initial=0), people.sum()))
        and 0 < columns <= len(cells)
        and len(cells) % columns == 0
        and cells.max() < len(Blindness)
        and len(details.homography) in (0, 9)
    ):
        raise InputError("CrowdDetails: it does not fit its points, or holds a value that is out of range")
    homography = np.reshape(details.homography, (3, 3)) if len(details.homography) else None
    return dataclasses.replace(
        plain,
        visibility=Visibility(cells.reshape(-1, columns), width, height),
        link=FrameLink(details.tracks_started_ns, details.previous_ns, homography) if details.is_tracked else None,
        resolved_px=details.resolved_px,
        people=people,
        error=CountError(details.shared_error, details.lone_error),
        person_px=details.person_px,
        is_still=details.is_still,
        time_shift_ns=details.time_shift_ns,
    )


def to_image_plane_cloud(points: Points, frame: Frame) -> PointCloud2:
    centred = (points.xy - (frame.width / 2, frame.height / 2)) * (_PLANE_WIDTH_M / frame.width)
    xyz = np.column_stack([centred, np.zeros(len(points))])
    return to_cloud(make_header(frame.stamp_ns, _PLANE_FRAME), xyz, score=points.score, track_id=points.track_id)
