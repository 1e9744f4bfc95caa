"""Depth images from arrays, files and messages, as float32 metres with NaN for none."""

from __future__ import annotations

import io
import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size
from crowd_nodes.media.encodings import message_rows
from crowd_nodes.media.images import open_header

_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_EXPECTED = "one channel of 16-bit millimetres or 32-bit metres"
# Some drivers mark "no depth" with the largest value.
_LARGEST_MM = 65_535
# compressed_depth_image_transport puts a format number and two quantisation constants before the PNG.
_COMPRESSED_HEADER = struct.Struct("<iff")


def in_metres(depth: Array, name: str) -> Array:
    """From unsigned 16-bit millimetres or floating-point metres (REP-118). Zero and infinity are none."""
    is_millimetres = depth.dtype.kind == "u" and depth.dtype.itemsize == 2
    if depth.ndim != 2 or not (is_millimetres or depth.dtype.kind == "f"):
        raise InputError(f"{name}: a depth image has {_EXPECTED}, and this is {depth.dtype} of the shape {depth.shape}")
    depth_m = depth.astype(np.float32)
    if is_millimetres:
        depth_m /= 1000
    depth_m[~((depth_m > 0) & (depth != _LARGEST_MM if is_millimetres else depth_m < np.inf))] = np.nan
    return depth_m


def _decode(data: bytes, name: str) -> Array:
    with open_header(io.BytesIO(data), name):
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{name}: the image is corrupt or cut off")
    return pixels


def read_depth(path: Path) -> Array:
    """A 16-bit PNG, TIFF or PGM, or a 32-bit TIFF."""
    return in_metres(_decode(path.read_bytes(), str(path)), str(path))


def message_to_depth(message: Any, name: str) -> Array:
    """An Image or a CompressedImage, from rclpy or from a bag."""
    if hasattr(message, "format"):
        return _decompressed(message.format.lower(), bytes(message.data), name)
    check_image_size(message.width, message.height, name)
    if (kind := _TYPES.get(message.encoding.lower())) is None:
        raise InputError(f"{name}: a depth image has {_EXPECTED}, and this is {message.encoding}")
    dtype = np.dtype(("<", ">")[bool(message.is_bigendian)] + kind)
    rows = message_rows(message, message.height, message.step, message.width * dtype.itemsize, name)
    return in_metres(rows.view(dtype), name)


def _decompressed(form: str, data: bytes, name: str) -> Array:
    if "compresseddepth" not in form:
        return in_metres(_decode(data, name), name)
    if "rvl" in form:
        raise InputError(f"{name}: its depth is compressed as RVL: set the transport's format to png")
    pixels = _decode(data[_COMPRESSED_HEADER.size :], name)
    if not form.startswith("32f"):
        return in_metres(pixels, name)
    # Metres travel as whole steps of inverse depth.
    _, scale, offset = _COMPRESSED_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return in_metres(np.where(pixels > 0, scale / (pixels - np.float32(offset)), 0), name)
