"""sensor_msgs images, from rclpy or from a bag, as BGR pixels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.media.images import decode_image

_BAYER = {f"bayer_{pattern}": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}
_CHANNELS = {"mono": 1, "bgr": 3, "rgb": 3, "bgra": 4, "rgba": 4, **_BAYER}
# Encoding: its 8-bit form, channels, and bytes a channel.
_LAYOUTS = {
    **{f"{name}{8 * size}": (f"{name}8", count, size) for name, count in _CHANNELS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), ("yuv422", 2, 1)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("yuv422_yuy2", 2, 1)),
    "8uc1": ("mono8", 1, 1),
    "8uc3": ("bgr8", 3, 1),
    "8uc4": ("bgra8", 4, 1),
}
_SEMI_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTH_ENCODINGS = ("16uc1", "32fc1", "64fc1")


@dataclass(frozen=True)
class PackedImage:
    """A checked Image of 8 bits a channel and no row padding: the part of the format that every bridge gets right."""

    width: int
    height: int
    step: int
    encoding: str
    data: Array
    is_bigendian: bool = False


Bridge = Callable[[Any, str], Any]


def rosbags_bridge(image: Any, encoding: str) -> Any:
    # A ROS workspace has cv_bridge in its place, and may lack this.
    from rosbags.image import image_to_cvimage

    return image_to_cvimage(image, encoding)


def message_to_bgr(message: Any, name: str, bridge: Bridge = rosbags_bridge, depth: BitDepth | None = None) -> Array:
    """The pixels of an Image or a CompressedImage. They may share the message's memory. Keep a `depth` for a topic."""
    depth = depth or BitDepth()
    if hasattr(message, "format"):
        return _decompressed(message, name, bridge, depth)
    check_image_size(message.width, message.height, name)
    encoding = message.encoding.lower()
    if encoding in _SEMI_PLANAR:
        return _semi_planar_to_bgr(message, name)
    if encoding in _DEPTH_ENCODINGS:
        raise InputError(f"{name}: this is a depth image ({message.encoding}), not a picture")
    if encoding not in _LAYOUTS:
        raise InputError(f"{name}: the encoding {message.encoding!r} is not supported")
    return np.asarray(bridge(_packed(message, name, depth), "bgr8"))


def _decompressed(message: Any, name: str, bridge: Bridge, depth: BitDepth) -> Array:
    """compressed_image_transport writes the format as `original encoding; jpeg compressed stored encoding`."""
    text = message.format.lower()
    if any(mark in text for mark in ("compresseddepth", *_DEPTH_ENCODINGS)):
        raise InputError(f"{name}: this is a depth image ({message.format}), not a picture")
    if "264" in text or "265" in text or "hevc" in text:
        raise InputError(f"{name}: this is video ({message.format}), not a whole image")
    image = decode_image(bytes(message.data), name, depth)
    original, has_encoding, stored = text.partition(";")
    layout = original.strip().rstrip("816")
    if not has_encoding or "compressed bgr" in stored:
        return image
    if layout in _BAYER and np.array_equal(image[..., 0], image[..., 2]):
        height, width = image.shape[:2]
        mosaic = np.ascontiguousarray(image[..., 0]).reshape(-1)
        return np.asarray(bridge(PackedImage(width, height, width, f"{layout}8", mosaic), "bgr8"))
    # As its subscriber does, take colour that is not said to be BGR for RGB.
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if _CHANNELS.get(layout, 1) > 1 and "compressed" in stored else image


def message_rows(message: Any, count: int, step: int, row_bytes: int, name: str) -> Array:
    data = np.frombuffer(message.data, np.uint8)
    size = f"{message.width}x{message.height} {message.encoding}"
    if step < row_bytes:
        raise InputError(f"{name}: malformed image: a row of {size} takes {row_bytes} bytes, but step is {step}")
    if data.size != count * step:
        raise InputError(f"{name}: malformed image: {size} with step {step} is {count * step} bytes, not {data.size}")
    return np.ascontiguousarray(data.reshape(count, step)[:, :row_bytes])


def _packed(message: Any, name: str, depth: BitDepth) -> PackedImage:
    encoding, channels, channel_bytes = _LAYOUTS[message.encoding.lower()]
    if encoding.startswith("yuv") and message.width % 2:
        raise InputError(f"{name}: malformed image: {message.encoding} needs an even width, not {message.width}")
    rows = message_rows(message, message.height, message.step, message.width * channels * channel_bytes, name)
    if channel_bytes == 2:
        rows = depth.to_eight_bits(rows.view(">u2" if message.is_bigendian else "<u2"))
    return PackedImage(message.width, message.height, message.width * channels, encoding, rows.reshape(-1))


def _semi_planar_to_bgr(message: Any, name: str) -> Array:
    """Neither bridge allows for the chroma rows, which follow the `height` rows of luma."""
    if message.width % 2 or message.height % 2:
        raise InputError(f"{name}: malformed image: {message.encoding} needs an even width and height")
    count = message.height * 3 // 2
    # Some drivers count the chroma into `step`, so that step x height is the size of the data.
    step = message.width if len(message.data) == count * message.width else message.step
    return cv2.cvtColor(message_rows(message, count, step, message.width, name), _SEMI_PLANAR[message.encoding.lower()])
