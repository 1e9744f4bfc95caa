"""DJI's and Autel's subtitles, in an .SRT file or inside the video."""

from __future__ import annotations

import array
import contextlib
import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.media.flight.cue_fields import cue_clock, row_values
from crowd_nodes.media.flight.takeoff import home_points, recorded_home
from crowd_nodes.media.flight.telemetry import MAX_BYTES, Telemetry, check_size, from_yaw_pitch_roll
from crowd_nodes.media.video import VideoSource

_TIME = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}")
_COLUMNS = ("latitude", "longitude", "rel_alt", "abs_alt", "gb_yaw", "gb_pitch", "gb_roll", "focal_len", "dzoom_ratio")
_TEXT_CODECS = ("mov_text", "subrip", "srt", "text")
_CUES_SEARCHED_FOR_A_CLOCK = 100


class _Cue(NamedTuple):
    where: str
    start_s: float
    end_s: float
    rows: list[tuple[str, str]]


def read_subtitles(path: Path) -> Telemetry:
    """Read cue by cue: the text of a long flight is far larger than its numbers."""
    check_size(path)
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        telemetry = _telemetry(_file_cues(path, lines))
    if telemetry is None:
        raise InputError(f"{path}:1: no subtitle cue (a line like 00:00:01,000 --> 00:00:02,000) in this file")
    return telemetry


def embedded_subtitles(video: VideoSource) -> Telemetry | None:
    """Those of the video's first text track, if it has one."""
    return _telemetry(_track_cues(video))


def _telemetry(cues: Iterable[_Cue]) -> Telemetry | None:
    numbers, where, clock = array.array("d"), "", None
    homes: set[tuple[float, float]] = set()
    for count, cue in enumerate(cues):
        where = where or cue.where
        found: dict[str, float] = {}
        for row_where, text in cue.rows:
            homes.update(home_points(text))
            try:
                found.update(row_values(text))
            except ValueError as error:
                raise InputError(f"{row_where}: {error}") from None
        numbers.extend((cue.start_s, cue.end_s, *(found.get(name, math.nan) for name in _COLUMNS)))
        if clock is None and count < _CUES_SEARCHED_FOR_A_CLOCK:
            clock = _start_clock(cue)
    if not numbers:
        return None
    start, end, latitude, longitude, height, altitude, yaw, pitch, roll, focal, zoom = np.reshape(numbers, (-1, 11)).T
    notes: tuple[str, ...] = ()
    if _are_radians(latitude, longitude):
        latitude, longitude = np.degrees(latitude), np.degrees(longitude)
        notes = ("its positions are taken for radians, as early Mavic Air 2 firmware wrote them",)
    angles = from_yaw_pitch_roll(yaw, pitch, roll)
    columns = start, end, latitude, longitude, height, altitude, *angles, focal, zoom
    takeoff = recorded_home(sorted(homes), latitude, longitude)
    return Telemetry(where, *columns, "cues", clock=clock, takeoff=takeoff, notes=notes)


def _start_clock(cue: _Cue) -> datetime | None:
    clock = cue_clock(" ".join(text for _, text in cue.rows))
    return clock and clock - timedelta(seconds=cue.start_s)


def _are_radians(latitude: Array, longitude: Array) -> bool:
    """As degrees, all such positions lie in the open sea."""
    is_beyond = (np.abs(latitude) > math.pi / 2) | (np.abs(longitude) > math.pi)
    return bool((np.abs(latitude) > 0).any() and not is_beyond.any())


def _file_cues(path: Path, lines: Iterable[str]) -> Iterator[_Cue]:
    cue, name = None, str(path)
    for number, line in enumerate(lines, 1):
        text = line.strip().lower()
        if not line.endswith("\n") and not text.endswith((">", "]", ")", "m")):
            break  # The power went in the middle of this line: "barometer:2" may have been 25.
        if "-->" in text:
            where = f"{name}:{number}"
            start_s, end_s = _timing(where, text)
            if cue:
                if start_s < cue.start_s:
                    raise InputError(f"{where}: the time goes back; are two flights joined in this file?")
                yield cue
            cue = _Cue(where, start_s, end_s, [])
        elif cue and text:
            cue.rows.append((f"{name}:{number}", text))
    if cue:
        yield cue


def _timing(where: str, text: str) -> tuple[float, float]:
    match = _TIMING.match(text)
    if not match:
        raise InputError(f"{where}: the cue's times are not like 00:00:01,000 --> 00:00:02,000")
    parts = [int(part) for part in match.groups()]
    start_s, end_s = (h * 3600 + m * 60 + s + ms / 1000 for h, m, s, ms in (parts[:4], parts[4:]))
    return start_s, end_s


def _track_cues(video: VideoSource) -> Iterator[_Cue]:
    with video.open() as container, contextlib.suppress(av.FFmpegError):
        codecs = {track: track.codec_context.name for track in container.streams.subtitles if track.codec_context}
        track = next((track for track, codec in codecs.items() if codec in _TEXT_CODECS), None)
        if track is None:
            return
        # Otherwise the whole video is read from its card. Older versions of PyAV cannot say so.
        for stream in container.streams if hasattr(av.stream, "Discard") else ():
            if stream.index != track.index:
                stream.discard = av.stream.Discard.all
        size_bytes, last_s = 0, -math.inf
        for packet in container.demux(track):
            data = bytes(packet)
            if (size_bytes := size_bytes + len(data)) > MAX_BYTES:
                raise InputError(f"{video.name}: its subtitles are past the limit of {MAX_BYTES // 10**6} MB")
            if codecs[track] == "mov_text":  # the text's length, the text, then its styles
                data = data[2 : 2 + int.from_bytes(data[:2], "big")]
            if data and packet.pts is not None and (start_s := float(packet.pts * packet.time_base)) >= last_s:
                where, last_s = f"{video.name}, subtitle at {start_s:.2f} s", start_s
                end_s = start_s + float((packet.duration or 0) * packet.time_base)
                yield _Cue(where, start_s, end_s, [(where, data.decode("utf-8", "replace").lower())])
