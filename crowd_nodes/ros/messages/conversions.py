"""Between ROS messages and the arrays and values that the pipelines use."""

from __future__ import annotations

import array
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from numpy.typing import ArrayLike
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2, PointField
from std_msgs.msg import Header

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Pose
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.encodings import message_to_bgr
from crowd_nodes.media.images import encode_image
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.ros.base import workspace


class VideoPicture(NamedTuple):
    """Stands for an image message where the topic carries video."""

    header: Header
    pixels: Callable[[], Array]


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(int(nanoseconds), 10**9)
    return Time(sec=seconds, nanosec=rest)


def stamp_ns(header: Header) -> int:
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def make_header(nanoseconds: int, frame_id: str) -> Header:
    return Header(stamp=to_stamp(nanoseconds), frame_id=frame_id)


def to_array(typecode: str, values: ArrayLike) -> array.array[Any]:
    """A message takes an `array.array` whole, and checks anything else element by element in Python."""
    result = array.array(typecode)
    result.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return result


def to_frame(
    message: Image | CompressedImage | VideoPicture, name: str = "image", depth: BitDepth | None = None
) -> Frame:
    """`name` is what a refusal calls the message: its topic. Keep a `depth` for each topic."""
    if isinstance(message, VideoPicture):
        return Frame(message.pixels(), stamp_ns(message.header))
    return Frame(message_to_bgr(message, name, workspace.image_bridge, depth), stamp_ns(message.header))


def to_image(bgr: Array, header: Header) -> Image:
    height, width = bgr.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    # Filled in place: the constructor and the setter would each copy the pixels again.
    message.data.frombytes(np.ascontiguousarray(bgr, np.uint8).reshape(-1).data)
    return message


def to_compressed(bgr: Array, header: Header, quality: int = 80) -> CompressedImage:
    data = array.array("B", encode_image(bgr, ".jpg", quality))
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)


def to_camera_info(camera: Camera, header: Header) -> CameraInfo:
    info = CameraInfo(header=header, width=camera.width, height=camera.height, distortion_model=camera.distortion_model)
    info.d = to_array("d", camera.distortion)
    info.k, info.r, info.p = (
        np.array(matrix, np.float64).ravel() for matrix in (camera.matrix, camera.rectification, camera.projection)
    )
    return info


def to_pose_stamped(pose: Pose, header: Header) -> PoseStamped:
    message = PoseStamped(header=header)
    message.pose.position = Point(**dict(zip("xyz", map(float, pose.position_m), strict=True)))
    message.pose.orientation = Quaternion(**dict(zip("xyzw", map(float, pose.quaternion_xyzw), strict=True)))
    return message


def to_cloud(header: Header, xyz: Array, bgr: Array | None = None, **channels: ArrayLike) -> PointCloud2:
    """Points with a float32 field for each of `channels`, and RViz's packed `rgb` if they are coloured."""
    columns = dict(zip("xyz", np.reshape(xyz, (-1, 3)).T, strict=True)) | channels
    if bgr is not None:
        columns["rgb"] = np.pad(np.asarray(bgr, np.uint8).reshape(-1, 3), ((0, 0), (0, 1))).view("<f4")[:, 0]
    table = np.column_stack([np.asarray(column, "<f4") for column in columns.values()])
    return PointCloud2(
        header=header,
        height=1,
        width=len(table),
        fields=[
            PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
            for place, name in enumerate(columns)
        ],
        point_step=4 * len(columns),
        row_step=table.nbytes,
        data=array.array("B", table.tobytes()),
        is_dense=bool(np.isfinite(table[:, :3]).all()),
    )


def to_crowd_points(points: Points, frame: Frame, header: Header, fault: str = "") -> CrowdPoints:
    return CrowdPoints(
        header=header,
        image_width=frame.width,
        image_height=frame.height,
        count=CrowdPoints.COUNT_UNKNOWN if fault and not len(points) else len(points),
        fault=fault,
        x=to_array("f", points.xy[:, 0]),
        y=to_array("f", points.xy[:, 1]),
        score=to_array("f", points.score),
        track_id=to_array("i", points.track_id),
    )
