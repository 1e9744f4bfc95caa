"""People and faults as RViz markers, which expire if no new ones come."""

from __future__ import annotations

import math

from geometry_msgs.msg import Point
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.msg import PersonTracks
from crowd_nodes.results.draw.boxes import VERDICT_BGR, box_labels
from crowd_nodes.ros.messages.people import track_size

_TEXT_HEIGHT_M = 0.16
_FAULT_BGR = (60, 60, 255)


def to_fault_markers(header: Header, fault: str, lifetime_s: float) -> MarkerArray:
    """They remove all earlier markers, and show the fault if there is one."""
    words = _marker(header, "fault", 0, Point(y=-1.0, z=4.0), _FAULT_BGR, lifetime_s, fault)
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *([words] if fault else ())])


def to_markers(boxes: Boxes, message: PersonTracks, lifetime_s: float) -> MarkerArray:
    """A block and a label for each person with a position."""
    header, array = message.header, to_fault_markers(message.header, message.fault, lifetime_s)
    for row, (track, label) in enumerate(zip(message.tracks, box_labels(boxes), strict=True)):
        at, bgr = track.position, VERDICT_BGR[Verdict(track.verdict)]
        if math.isnan(at.z):
            continue
        block = _marker(header, "people", row, at, bgr, lifetime_s)
        block.type, block.color.a, block.scale = Marker.CUBE, 0.15, track_size(track)
        above = Point(x=at.x, y=at.y - track.height / 2 - 1.5 * _TEXT_HEIGHT_M, z=at.z)
        array.markers += [block, _marker(header, "labels", row, above, bgr, lifetime_s, label.replace(" ", "\n", 1))]
    return array


def _marker(
    header: Header, group: str, number: int, at: Point, bgr: tuple[int, int, int], lifetime_s: float, text: str = ""
) -> Marker:
    marker = Marker(header=header, ns=group, id=number, type=Marker.TEXT_VIEW_FACING, text=text)
    marker.pose.position, marker.lifetime = at, Duration(seconds=lifetime_s).to_msg()
    # RViz 2 takes the width of a space from x. Without it, a space is as wide as a letter 1 m tall.
    marker.scale.x, marker.scale.z = 0.4 * _TEXT_HEIGHT_M, _TEXT_HEIGHT_M
    marker.color = ColorRGBA(r=bgr[2] / 255, g=bgr[1] / 255, b=bgr[0] / 255, a=1.0)
    return marker
