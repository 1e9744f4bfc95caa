"""V4L2 cameras: `/dev/video0`, or `/dev/video0?size=1280x720&format=mjpeg&fps=30`."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from crowd_nodes.common.errors import InputError

# Our key: FFmpeg's option, and the form of its value.
_OPTIONS = {"size": ("video_size", r"\d+x\d+"), "format": ("input_format", r"\w+"), "fps": ("framerate", r"[\d.]+")}
# As `v4l2-ctl --list-formats` names them.
_FOURCCS = {"mjpg": "mjpeg", "yuyv": "yuyv422", "uyvy": "uyvy422", "grey": "gray", "yu12": "yuv420p", "y16": "gray16le"}
# FFmpeg's time-out cannot end a blocking read of a device. It has no name for this flag, AVFMT_FLAG_NONBLOCK.
_NON_BLOCKING = {"fflags": "+4"}
_POLL_S = 0.002


def split_device(address: str, fps: float = math.nan) -> tuple[str, dict[str, str]]:
    """The device's path, and FFmpeg's options for it."""
    path, _, query = address.partition("?")
    options = dict(_NON_BLOCKING) | ({} if math.isnan(fps) else {"framerate": f"{fps:g}"})
    for field in filter(None, query.lower().split("&")):
        key, _, value = field.partition("=")
        if key not in _OPTIONS or not re.fullmatch(_OPTIONS[key][1], value):
            raise InputError(f"{path}: {field} is not understood; write {path}?size=1280x720&format=mjpeg&fps=30")
        options[_OPTIONS[key][0]] = _FOURCCS.get(value, value)
    wanted = options.get("input_format")
    if wanted and wanted not in av.codecs_available and wanted not in av.video.format.names:
        raise InputError(f"{path}: the format {wanted} is unknown; usual ones are mjpeg, h264, yuyv and nv12")
    return path, options


def packets(container: InputContainer, timeout_s: float) -> Iterator[Any]:
    """The video's packets. Raises TimeoutError if a device that does not block has none for so long."""
    deadline_s = time.monotonic() + timeout_s
    while True:
        try:
            for packet in container.demux(container.streams.video[0]):
                yield packet
                deadline_s = time.monotonic() + timeout_s
            return
        except BlockingIOError:
            if time.monotonic() > deadline_s:
                raise TimeoutError from None
            time.sleep(_POLL_S)
