"""Live inputs: network streams and V4L2 cameras, which are reopened whenever they fail."""

from __future__ import annotations

import itertools
import logging
import re
import time
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.urls import without_secrets
from crowd_nodes.media.source import Source
from crowd_nodes.media.video import DECODER_LIMITS, decode, open_container

_SCHEMES = ("rtsp", "rtsps", "rtp", "udp", "tcp", "srt", "rtmp", "rtmps", "http", "https")
# A path library may have folded the two slashes into one.
_URL = re.compile(r"([a-z][a-z0-9+]+)://?(.*)", re.IGNORECASE | re.DOTALL)

# Together these bring a stream back within five seconds of its return.
_OPEN_TIMEOUT_S = 3.0
_READ_TIMEOUT_S = 2.0
_FIRST_RETRY_S = 0.1
_LAST_RETRY_S = 1.0
_MAX_CLOCK_SLIP_NS = 10**9

_log = logging.getLogger(__name__)


def is_stream(text: str) -> bool:
    return bool(_URL.match(text)) or text.startswith(("/dev/video", "/dev/v4l/")) or text.lower().endswith(".sdp")


class StreamClock:
    """Wall-clock stamps that keep the camera's own spacing, not the network's jitter."""

    def __init__(self) -> None:
        self._offset_ns: int | None = None
        self._last_ns = 0

    def stamp_ns(self, stream_ns: int | None, arrival_ns: int) -> int:
        stamp_ns = arrival_ns
        if stream_ns is not None:
            # The frame that came quickest gives the best offset; a long slip means that a clock jumped.
            offset_ns = arrival_ns - stream_ns
            if self._offset_ns is None or not 0 <= offset_ns - self._offset_ns <= _MAX_CLOCK_SLIP_NS:
                self._offset_ns = offset_ns
            stamp_ns = stream_ns + self._offset_ns
        if 0 <= self._last_ns - stamp_ns <= _MAX_CLOCK_SLIP_NS:
            stamp_ns = self._last_ns + 1
        self._last_ns = stamp_ns
        return stamp_ns


class StreamSource(Source):
    """A URL, an SDP file that describes an RTP stream, or a V4L2 device."""

    is_live = True

    def __init__(self, address: str) -> None:
        self.name = without_secrets(address)
        self._format: str | None = None
        self._options = {**DECODER_LIMITS, "analyzeduration": "500000", "fpsprobesize": "0"}
        if url := _URL.match(address):
            if url[1].lower() not in _SCHEMES:
                raise InputError(f"{self.name}: a stream's URL starts with one of {', '.join(_SCHEMES)}")
            address = f"{url[1].lower()}://{url[2]}"
            self._options |= {"rtsp_flags": "prefer_tcp", "overrun_nonfatal": "1"}
        elif not Path(address).exists():
            raise InputError(f"{address}: no such file or device")
        elif address.lower().endswith(".sdp"):
            self._options["protocol_whitelist"] = "file,udp,rtp"
        else:
            self._format = "v4l2"
        self._address = address

    def frames(self) -> Iterator[Frame]:
        indices = itertools.count()
        clock = StreamClock()
        retry_s = _FIRST_RETRY_S
        while not self.closed:
            for image, stream_ns in self._connection():
                self.problem, retry_s = "", _FIRST_RETRY_S
                yield Frame(image, clock.stamp_ns(stream_ns, time.time_ns()), next(indices))
            time.sleep(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _connection(self) -> Iterator[tuple[Array, int | None]]:
        cause = "the stream ended"
        try:
            with self._open() as container:
                if container.streams.video and container.streams.video[0].codec_context is not None:
                    yield from decode(container, self.name, on_damage=lambda: None)
                else:
                    cause = "it holds no video that can be decoded"
        except av.ExitError:
            cause = "no data"
        except av.FFmpegError as error:
            # The error's own text holds the URL, password and all.
            cause = str(error.strerror)
        problem = f"{self.name}: {cause}; reconnecting"
        if problem != self.problem and not self.closed:
            _log.warning(problem)
        self.problem = problem

    def _open(self) -> InputContainer:
        return open_container(
            self._address,
            format=self._format,
            options=dict(self._options),
            timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
        )
