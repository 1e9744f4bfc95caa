"""Pictures as camera drivers encode them, and small videos."""

import contextlib
from types import SimpleNamespace

import cv2
import numpy as np

from crowd_nodes.common.frame import Frame
from crowd_nodes.results.draw.annotated import VideoWriter

ENCODINGS = (
    *("bgr8", "rgb8", "bgra8", "rgba8", "8UC3", "bgr16", "rgb16", "mono8", "mono16", "yuv422", "yuv422_yuy2"),
    *("nv12", "nv21", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8", "bayer_rggb16"),
)


def _pixels(bgr, name):
    planes = dict(zip("bgr", cv2.split(bgr), strict=True)) | {"a": np.full(bgr.shape[:2], 255, np.uint8)}
    if name == "mono":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if name.startswith("bayer_"):
        mosaic = np.empty(bgr.shape[:2], np.uint8)
        for place, colour in enumerate(name[-4:]):
            mosaic[place // 2 :: 2, place % 2 :: 2] = planes[colour][place // 2 :: 2, place % 2 :: 2]
        return mosaic
    return np.dstack([planes[colour] for colour in name])


def _yuv(bgr, encoding):
    height, width = bgr.shape[:2]
    planar = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    u, v = planar[height:].reshape(2, height // 2, width // 2)
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v]).reshape(height // 2, width)
    if encoding.startswith("nv"):
        return np.vstack([planar[:height], chroma])
    return np.dstack([planar[:height], chroma.repeat(2, axis=0)][:: -1 if encoding == "yuv422" else 1])


def encoded(bgr, encoding, padding=0, big_endian=False, bits=12):
    """The fields of a sensor_msgs/Image. `padding` is bytes a row."""
    if encoding.startswith(("yuv", "nv")):
        pixels = _yuv(bgr, encoding)
    else:
        pixels = _pixels(bgr, "bgr" if encoding == "8UC3" else encoding.rstrip("816"))
    if encoding.endswith("16"):
        pixels = (pixels.astype(np.uint16) << (bits - 8)).astype(">u2" if big_endian else "<u2")
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=255)
    height, width = bgr.shape[:2]
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=big_endian, step=rows.shape[1], data=rows.tobytes()
    )


def write_video(path, images, fps=10.0):
    with contextlib.closing(VideoWriter(path, fps)) as video:
        for index, image in enumerate(images):
            video.write(Frame(image, round(index * 1e9 / fps)))
    return path
