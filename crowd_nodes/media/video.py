"""Video files, with the stamps that they hold."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from pathlib import Path

import av
from av.container import InputContainer

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame, check_image_size
from crowd_nodes.media.decoding import DECODER_LIMITS, Picture, decode, open_container
from crowd_nodes.media.source import Source

_ASSUMED_FPS = 25.0
# FFmpeg will draw any text file as a terminal animation.
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
_GAP_NS = 500_000_000
_GAP_PERIODS = 5


class VideoSource(Source):
    """Stamps count from the video's start. What a damaged or cut-off file still holds is used, at its own time.

    `created` is the container's creation time. It should be in UTC, but some cameras write their local time.
    """

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.path = path
        with self.open() as container:
            if not container.streams.video or container.format.name in _TEXT_FORMATS:
                raise InputError(f"{path}: the file holds no video")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise InputError(f"{path}: there is no decoder for its video")
            if stream.codec_context.width:
                check_image_size(stream.codec_context.width, stream.codec_context.height, self.name)
            self.length = stream.frames or None
            self.fps = float(stream.average_rate or stream.guessed_rate or math.nan)
            unit_s = stream.time_base or 0
            self.duration_s = float((stream.duration or 0) * unit_s) or (container.duration or 0) / av.time_base
            self.created = _creation_time(container)
            self._start_ns = None if stream.start_time is None else round(stream.start_time * unit_s * 10**9)
            # AVI has times for the order of decoding only.
            self._has_times = not (container.format.name == "avi" and stream.codec_context.has_b_frames)
        self._period_ns = round(1e9 / (_ASSUMED_FPS if math.isnan(self.fps) else self.fps))
        self._is_damaged = False

    def frames(self) -> Iterator[Frame]:
        count, last_ns, missing_ns = 0, -self._period_ns, 0
        for count, (picture, stamp_ns) in enumerate(self._stamped(_without_strays(self._pictures())), 1):
            if stamp_ns - last_ns > max(_GAP_NS, _GAP_PERIODS * self._period_ns):
                missing_ns += stamp_ns - last_ns - self._period_ns
            last_ns = stamp_ns
            yield Frame(picture.image, stamp_ns, count - 1, self.path.name)
        if not count:
            raise InputError(
                f"{self.name}: no frame can be decoded; the file is corrupt, or its size is past the limit"
            )
        if missing_ns:
            self.note(f"{missing_ns / 1e9:.1f} s of it have no frames")
        if self.length and count < self.length and (last_ns + 3 * self._period_ns) / 1e9 < self.duration_s:
            self.note(f"cut off after {count} of {self.length} frames")

    def _stamped(self, pictures: Iterable[Picture]) -> Iterator[tuple[Picture, int]]:
        stamp_ns, origin_ns = -self._period_ns, None
        self._is_damaged = False
        for picture in pictures:
            time_ns = picture.time_ns if self._has_times else None
            if origin_ns is None and time_ns is not None:
                # Telemetry counts from the first frame that was recorded, not the first that can be read.
                start_ns = self._start_ns if self._is_damaged else None
                origin_ns = time_ns - stamp_ns - self._period_ns if start_ns is None else min(start_ns, time_ns)
            if time_ns is None or origin_ns is None:  # a bare H.264 file has no clock
                stamp_ns += self._period_ns
            elif time_ns - origin_ns > stamp_ns:
                stamp_ns = time_ns - origin_ns
            elif picture.is_key or not self._is_damaged:  # joined recordings restart their clock
                stamp_ns += self._period_ns
                origin_ns = time_ns - stamp_ns
            else:  # the decoder gives up a picture from before the damage
                continue
            yield picture, stamp_ns

    def _pictures(self) -> Iterator[Picture]:
        with self.open() as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            try:
                yield from decode(stream, container.demux(stream), self.name, self._on_damage)
            except av.FFmpegError as error:
                self.note(f"the rest cannot be read ({error.strerror})")

    def _on_damage(self) -> None:
        self._is_damaged = True
        self.note("some frames are damaged or lost")

    def open(self) -> InputContainer:
        try:
            # The prefix keeps a name with a colon from being taken for a protocol.
            return open_container(f"file:{self.path}", options=dict(DECODER_LIMITS))
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: not an image, video or bag that can be read ({error.strerror})") from None


def _without_strays(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """Leave out a picture whose time lies far from those of its two neighbours, which agree."""
    last_ns = None
    for picture, following in itertools.pairwise(itertools.chain(pictures, [None])):
        assert picture is not None
        own_ns, next_ns = picture.time_ns, following.time_ns if following else None
        if last_ns is not None and own_ns is not None and next_ns is not None:
            is_stray = last_ns < next_ns and not last_ns - _GAP_NS < own_ns < next_ns + _GAP_NS
            if is_stray:
                continue
        last_ns = own_ns
        yield picture


def _creation_time(container: InputContainer) -> datetime | None:
    with contextlib.suppress(ValueError):
        created = datetime.fromisoformat(container.metadata.get("creation_time", "")[:19])
        return created.replace(tzinfo=timezone.utc)
    return None
