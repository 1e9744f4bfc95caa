"""Video files, with the stamps that they hold."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import MAX_PIXELS, Array, Frame, check_image_size
from crowd_nodes.media.source import Source

DECODER_LIMITS = {"max_pixels": str(MAX_PIXELS)}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
_LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
_ASSUMED_FPS = 25.0
# FFmpeg will draw any text file as a terminal animation.
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")

_log = logging.getLogger(__name__)


def open_container(address: str, **arguments: Any) -> InputContainer:
    container: InputContainer = av.open(address, "r", **arguments, **_LENIENT_METADATA)
    return container


def decode(container: InputContainer, name: str, on_damage: Callable[[], None]) -> Iterator[tuple[Array, int | None]]:
    """Each picture, upright and BGR, with its presentation time in nanoseconds. Damaged packets are skipped."""
    stream = container.streams.video[0]
    stream.codec_context.options = dict(DECODER_LIMITS)
    reformatter = VideoReformatter()
    for packet in container.demux(stream):
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            on_damage()
            continue
        for picture in pictures:
            assert isinstance(picture, av.VideoFrame)
            check_image_size(picture.width, picture.height, name)
            image = reformatter.reformat(picture, format="bgr24").to_ndarray()
            upright = np.ascontiguousarray(np.rot90(image, round(picture.rotation / 90)))
            timed = picture.pts is not None and stream.time_base is not None
            yield upright, round(picture.pts * stream.time_base * 10**9) if timed else None  # type: ignore[operator]


class VideoSource(Source):
    """Stamps count from the first frame. What a damaged or cut-off file still holds is used."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        with self._open() as container:
            if not container.streams.video or container.format.name in _TEXT_FORMATS:
                raise InputError(f"{path}: the file holds no video")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise InputError(f"{path}: there is no decoder for its video")
            if stream.codec_context.width:
                check_image_size(stream.codec_context.width, stream.codec_context.height, self.name)
            self.length = stream.frames or None
            self.fps = float(stream.average_rate or stream.guessed_rate or math.nan)
            self._duration_s = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0

    def frames(self) -> Iterator[Frame]:
        period_ns = round(1e9 / (_ASSUMED_FPS if math.isnan(self.fps) else self.fps))
        count, stamp_ns, origin_ns = 0, -period_ns, None
        for count, (image, time_ns) in enumerate(self._pictures(), 1):
            # Joined recordings restart their clock, and a bare H.264 file has none.
            if time_ns is not None and (origin_ns is None or time_ns - origin_ns <= stamp_ns):
                origin_ns = time_ns - stamp_ns - period_ns
            stamp_ns = stamp_ns + period_ns if time_ns is None or origin_ns is None else time_ns - origin_ns
            yield Frame(image, stamp_ns, count - 1, self._path.name)
        if not count:
            raise InputError(
                f"{self.name}: no frame can be decoded; the file is corrupt, or its size is past the limit"
            )
        end_s = (stamp_ns + period_ns) / 1e9
        if self.length and count < self.length and end_s < self._duration_s - 2 * period_ns / 1e9:
            self._note(f"cut off after {count} of {self.length} frames")

    def _pictures(self) -> Iterator[tuple[Array, int | None]]:
        with self._open() as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            try:
                yield from decode(container, self.name, lambda: self._note("damaged frames were skipped"))
            except av.FFmpegError as error:
                self._note(f"the rest cannot be read ({error.strerror})")

    def _open(self) -> InputContainer:
        try:
            # The prefix keeps a name with a colon from being taken for a protocol.
            return open_container(f"file:{self._path}", options=dict(DECODER_LIMITS))
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: not an image, video or bag that can be read ({error.strerror})") from None

    def _note(self, loss: str) -> None:
        if self.problem != (problem := f"{self.name}: {loss}"):
            self.problem = problem
            _log.warning(problem)
