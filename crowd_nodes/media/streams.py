"""Live inputs: network streams and V4L2 cameras, which are reopened whenever they fail."""

from __future__ import annotations

import itertools
import logging
import math
import re
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.urls import without_secrets
from crowd_nodes.media import v4l2
from crowd_nodes.media.decoding import DECODER_LIMITS, Picture, decode, open_container
from crowd_nodes.media.source import Source

_SCHEMES = ("rtsp", "rtsps", "rtp", "udp", "tcp", "srt", "rtmp", "rtmps", "http", "https")
# RTSP is a demuxer in FFmpeg, on top of these protocols.
_CARRIERS = {"rtsp": "tcp", "rtsps": "tls"}
# A path library may have folded the two slashes into one.
_URL = re.compile(r"([a-z][a-z0-9+]+)://?(.*)", re.IGNORECASE | re.DOTALL)

# Together these bring a stream back within five seconds of its return.
_OPEN_TIMEOUT_S = 3.0
_READ_TIMEOUT_S = 2.0
_FIRST_RETRY_S = 0.1
_LAST_RETRY_S = 1.0
_MAX_CLOCK_SLIP_NS = 10**9
_CLOCK_WINDOW_NS = 3 * 10**9

_log = logging.getLogger(__name__)


def is_stream(text: str) -> bool:
    return bool(_URL.match(text)) or text.startswith(("/dev/video", "/dev/v4l/")) or text.lower().endswith(".sdp")


class StreamClock:
    """Wall-clock stamps that keep the camera's own spacing, not the network's jitter."""

    def __init__(self) -> None:
        # Recent (arrival, offset) pairs, with rising offsets: the first is the smallest.
        self._offsets: deque[tuple[int, int]] = deque()
        self._last_ns = 0

    def stamp_ns(self, stream_ns: int | None, arrival_ns: int) -> int:
        stamp_ns = arrival_ns if stream_ns is None else stream_ns + self._offset_ns(arrival_ns, arrival_ns - stream_ns)
        if 0 <= self._last_ns - stamp_ns <= _MAX_CLOCK_SLIP_NS:
            stamp_ns = self._last_ns + 1
        self._last_ns = stamp_ns
        return stamp_ns

    def _offset_ns(self, arrival_ns: int, offset_ns: int) -> int:
        """That of the recent frame that came quickest. Older ones say nothing, as the two clocks drift apart."""
        offsets = self._offsets
        if offsets and offset_ns - offsets[0][1] > _MAX_CLOCK_SLIP_NS:  # a clock jumped
            offsets.clear()
        while offsets and offsets[-1][1] >= offset_ns:
            offsets.pop()
        offsets.append((arrival_ns, offset_ns))
        while arrival_ns - offsets[0][0] > _CLOCK_WINDOW_NS:
            offsets.popleft()
        return offsets[0][1]


def _has_protocol(scheme: str) -> bool:
    """FFmpeg looks a protocol up before it checks the whitelist, and connects only after that."""
    try:
        open_container(f"{_CARRIERS.get(scheme, scheme)}://127.0.0.1:9", options={"protocol_whitelist": "none"}).close()
    except av.FFmpegError as error:
        return not isinstance(error, av.ProtocolNotFoundError)
    return True


class StreamSource(Source):
    """A URL, an SDP file that describes an RTP stream, or a V4L2 device."""

    is_live = True

    def __init__(self, address: str, fps: float = math.nan) -> None:
        self.name = without_secrets(address)
        self._format: str | None = None
        self._options = {**DECODER_LIMITS, "analyzeduration": "500000", "fpsprobesize": "0"}
        if url := _URL.match(address):
            scheme = url[1].lower()
            if scheme not in _SCHEMES:
                raise InputError(f"{self.name}: a stream's URL starts with one of {', '.join(_SCHEMES)}")
            if not _has_protocol(scheme):
                raise InputError(
                    f"{self.name}: this build of PyAV lacks the {scheme} protocol; relay the stream as RTSP or UDP, "
                    "or build PyAV on an FFmpeg that has it (pip install --no-binary av av)"
                )
            address = f"{scheme}://{url[2]}"
            self._options |= {"rtsp_flags": "prefer_tcp", "overrun_nonfatal": "1"}
        elif address.lower().endswith(".sdp"):
            self._options["protocol_whitelist"] = "file,udp,rtp"
        else:
            address, options = v4l2.split_device(address, fps)
            self._format, self._options = "v4l2", self._options | options
        if not url and not Path(address).exists():
            raise InputError(f"{address}: no such file or device")
        self._address = address

    def frames(self) -> Iterator[Frame]:
        indices = itertools.count()
        clock = StreamClock()
        retry_s = _FIRST_RETRY_S
        while not self.is_stopped:
            for image, stream_ns, _ in self._connection():
                self.problem, retry_s = "", _FIRST_RETRY_S
                yield Frame(image, clock.stamp_ns(stream_ns, time.time_ns()), next(indices))
            time.sleep(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)

    def _connection(self) -> Iterator[Picture]:
        cause = "the stream ended"
        try:
            with self._open() as container:
                if container.streams.video and container.streams.video[0].codec_context is not None:
                    packets = itertools.takewhile(
                        lambda _: not self.is_stopped, v4l2.packets(container, _READ_TIMEOUT_S)
                    )
                    yield from decode(container.streams.video[0], packets, self.name, on_damage=lambda: None)
                else:
                    cause = "it holds no video that can be decoded"
        except (av.ExitError, TimeoutError):
            cause = "no data"
        except av.FFmpegError as error:
            # The error's own text holds the URL, password and all.
            cause = str(error.strerror)
        problem = f"{self.name}: {cause}; reconnecting"
        if problem != self.problem and not self.is_stopped:
            _log.warning(problem)
        self.problem = problem

    def _open(self) -> InputContainer:
        return open_container(
            self._address,
            format=self._format,
            options=dict(self._options),
            timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
        )
