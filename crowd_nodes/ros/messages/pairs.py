"""A rectified pair as a StereoPair and back, and its parts as standard messages."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.media.bags.contents import message_pose
from crowd_nodes.msg import PairDetails, StereoPair
from crowd_nodes.ros.messages.conversions import stamp_ns, to_array, to_pose_stamped
from crowd_nodes.stereo.pairs.frame import StereoFrame


def to_pair_details(pair: StereoFrame, header: Header) -> PairDetails:
    is_missing = pair.right is None and pair.depth is None
    details = PairDetails(header=header, skew_ns=pair.skew_ns, right_missing=is_missing, is_still=pair.is_still)
    if pair.body_pose is not None:
        details.body_pose = [to_pose_stamped(pair.body_pose, header).pose]
    return details


def to_depth_image(depth_m: Array, header: Header) -> Image:
    height, width = depth_m.shape
    data = to_array("B", np.ascontiguousarray(depth_m, "<f4").view(np.uint8))
    return Image(header=header, height=height, width=width, encoding="32FC1", step=4 * width, data=data)


def to_stereo_pair(pair: StereoFrame, rig: RectifiedRig, header: Header) -> StereoPair:
    return StereoPair(
        header=header,
        width=rig.width,
        height=rig.height,
        left=to_array("B", pair.image),
        right=to_array("B", () if pair.right is None else pair.right),
        depth=to_array("f", () if pair.depth is None else pair.depth),
        focal_length=rig.focal_px,
        cx=rig.cx,
        cy=rig.cy,
        baseline=rig.baseline_m,
        disparity_offset=rig.disparity_offset_px,
        details=to_pair_details(pair, header),
        mount=[] if pair.mount is None else [to_pose_stamped(pair.mount, header).pose],
        odom_frame_id=pair.odom_frame_id,
        fault=pair.fault,
    )


def pair_rig(message: StereoPair) -> RectifiedRig:
    numbers = message.focal_length, message.cx, message.cy, message.baseline, message.disparity_offset
    if not (np.isfinite(numbers).all() and min(message.focal_length, message.baseline) > 0):
        raise InputError("StereoPair: its focal length and baseline must be above zero")
    return RectifiedRig(message.width, message.height, *numbers, is_depth_camera=bool(message.depth))


def pair_frame(message: StereoPair) -> StereoFrame:
    """The images share the message's memory."""
    shape, count = (message.height, message.width), message.height * message.width
    if not 0 < len(message.left) == 3 * count or {len(message.right), 3 * len(message.depth)} - {0, 3 * count}:
        raise InputError(f"StereoPair: its images do not hold {message.width}x{message.height} pixels")
    frame = StereoFrame(
        np.frombuffer(message.left, np.uint8).reshape(*shape, 3),
        stamp_ns(message.header),
        right=np.frombuffer(message.right, np.uint8).reshape(*shape, 3) if message.right else None,
        depth=np.frombuffer(message.depth, np.float32).reshape(shape) if message.depth else None,
        mount=message_pose(message.mount[0]) if message.mount else None,
        odom_frame_id=message.odom_frame_id,
        fault=message.fault,
    )
    return frame.with_details(message.details)
