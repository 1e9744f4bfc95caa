"""The ground graph's messages: LabeledBoxes, PairDetails, a cloud, and RViz markers."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.msg import LabeledBox, LabeledBoxes, PairDetails
from crowd_nodes.results.draw.boxes import VERDICT_BGR, box_labels
from crowd_nodes.results.verify.ply import joined_clouds
from crowd_nodes.ros.messages.conversions import to_cloud, to_pose_stamped
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.verifier import Verification

_BODY_DEPTH_M = 0.45
_PICTURE_DEPTH_M = 0.04
_TEXT_HEIGHT_M = 0.16
_FAULT_BGR = (60, 60, 255)


def to_labeled_boxes(boxes: Boxes, header: Header, fault: str = "") -> LabeledBoxes:
    messages = [
        LabeledBox(
            **dict(zip(("x1", "y1", "x2", "y2"), boxes.xyxy[row].tolist(), strict=True)),
            score=float(boxes.score[row]),
            verdict=int(boxes.verdict[row]),
            reason=boxes.reason[row],
            position=_point(boxes.position_m[row]),
            distance=distance_m,
            flatness=float(boxes.flatness[row]),
            track_id=int(boxes.track_id[row]),
        )
        for row, distance_m in enumerate(boxes.distance_m.tolist())
    ]
    return LabeledBoxes(header=header, boxes=messages, fault=fault)


def to_pair_details(pair: StereoFrame, header: Header) -> PairDetails:
    details = PairDetails(header=header, skew_ns=pair.skew_ns, right_missing=pair.right is None, is_still=pair.is_still)
    if pair.body_pose is not None:
        details.body_pose = [to_pose_stamped(pair.body_pose, header).pose]
    return details


def to_people_cloud(verification: Verification, header: Header) -> PointCloud2:
    """Pictures are in it too: a cut-out is still an obstacle."""
    xyz_m, bgr, row = joined_clouds(verification)
    boxes = verification.boxes
    return to_cloud(header, xyz_m, bgr, verdict=boxes.verdict[row], track_id=boxes.track_id[row])


def to_markers(verification: Verification, rig: RectifiedRig | None, header: Header) -> MarkerArray:
    """A block and a label for each box with a position, and the fault in words."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    boxes = verification.boxes[np.isfinite(verification.boxes.distance_m)]
    for row, label in enumerate(box_labels(boxes)):
        assert rig is not None, "a position needs a rig"
        verdict, depth_m = Verdict(boxes.verdict[row]), boxes.position_m[row, 2]
        top_left_m, bottom_right_m = rig.triangulate(boxes.xyxy[row].reshape(2, 2), rig.disparity_px([depth_m] * 2))
        centre_m, (width_m, height_m, _) = (top_left_m + bottom_right_m) / 2, (bottom_right_m - top_left_m).tolist()
        block = _marker(header, "people", row, centre_m, VERDICT_BGR[verdict])
        block.type, block.color.a = Marker.CUBE, 0.15
        block.scale = Vector3(x=width_m, y=height_m, z=_PICTURE_DEPTH_M if verdict == Verdict.PSEUDO else _BODY_DEPTH_M)
        above_m = centre_m - (0, height_m / 2 + 1.5 * _TEXT_HEIGHT_M, 0)
        two_lines = label.replace(" ", "\n", 1).replace(" m", "m")
        markers += [block, _marker(header, "labels", row, above_m, VERDICT_BGR[verdict], two_lines)]
    if verification.fault:
        markers.append(_marker(header, "fault", 0, np.array([0, -1.0, 4]), _FAULT_BGR, verification.fault))
    return MarkerArray(markers=markers)


def _marker(header: Header, group: str, number: int, at_m: Array, bgr: tuple[int, int, int], text: str = "") -> Marker:
    marker = Marker(header=header, ns=group, id=number, type=Marker.TEXT_VIEW_FACING, text=text)
    marker.pose.position = _point(at_m)
    marker.scale.z = _TEXT_HEIGHT_M
    marker.color = ColorRGBA(r=bgr[2] / 255, g=bgr[1] / 255, b=bgr[0] / 255, a=1.0)
    return marker


def _point(xyz_m: Array) -> Point:
    x, y, z = xyz_m.tolist()
    return Point(x=x, y=y, z=z)
