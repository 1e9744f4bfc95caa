"""DJI's .SRT subtitle files, in the dialects that its drones write."""

from __future__ import annotations

import array
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

MAX_BYTES = 500_000_000  # eight hours of one cue a frame at 60 fps

_TIME = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}")
_FIELD = re.compile(
    r"\b(latitude|longt?itude|rel_alt|abs_alt|altitude|barometer|hb|h|focal_len|dzoom_ratio|gb_yaw|gb_pitch|gb_roll)"
    r"(?:\s*:\s*|\s+)([^\s\],]+)"
)
_TRIPLE = re.compile(r"\b(gps|rtk|g\.pry)\s*\(([^)]{0,200})\)")
_SYNONYMS = {"longtitude": "longitude", "barometer": "rel_alt", "hb": "rel_alt", "h": "rel_alt", "altitude": "abs_alt"}


@dataclass(frozen=True, eq=False)
class Telemetry:
    """Parallel arrays, one row a cue. What a cue does not give is NaN."""

    start_s: Array
    end_s: Array
    latitude_deg: Array
    longitude_deg: Array
    height_m: Array  # above the take-off point
    sea_level_altitude_m: Array
    heading_deg: Array
    pitch_deg: Array
    roll_deg: Array
    focal_35mm: Array
    first_line: int


class _Cue(NamedTuple):
    line: int
    start_s: float
    end_s: float
    rows: list[tuple[int, str]]


def read_telemetry(path: Path) -> Telemetry:
    """Read cue by cue: the text of a long flight is far larger than its numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_BYTES // 10**6} MB for telemetry")
    numbers, first_line = array.array("d"), 0
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for cue in _cues(path, lines):
            first_line = first_line or cue.line
            numbers.extend((cue.start_s, cue.end_s, *_values(path, cue)))
    if not numbers:
        raise InputError(f"{path}:1: no subtitle cue (a line like 00:00:01,000 --> 00:00:02,000) in this file")
    start, end, latitude, longitude, height, altitude, heading, pitch, roll, focal = np.reshape(numbers, (-1, 10)).T
    return Telemetry(start, end, latitude, longitude, height, altitude, heading, pitch, roll, focal, first_line)


def _cues(path: Path, lines: Iterable[str]) -> Iterator[_Cue]:
    cue = None
    for number, line in enumerate(lines, 1):
        text = line.strip().lower()
        if not line.endswith("\n") and not text.endswith((">", "]", ")", "m")):
            break  # The power went in the middle of this line: "barometer:2" may have been 25.
        if "-->" in text:
            start_s, end_s = _timing(f"{path}:{number}", text)
            if cue:
                if start_s < cue.start_s:
                    raise InputError(f"{path}:{number}: the time goes back; are two flights joined in this file?")
                yield cue
            cue = _Cue(number, start_s, end_s, [])
        elif cue and text:
            cue.rows.append((number, text))
    if cue:
        yield cue


def _timing(where: str, text: str) -> tuple[float, float]:
    match = _TIMING.match(text)
    if not match:
        raise InputError(f"{where}: the cue's times are not like 00:00:01,000 --> 00:00:02,000")
    parts = [int(part) for part in match.groups()]
    start_s, end_s = (h * 3600 + m * 60 + s + ms / 1000 for h, m, s, ms in (parts[:4], parts[4:]))
    return start_s, end_s


def _values(path: Path, cue: _Cue) -> tuple[float, ...]:
    found: dict[str, float] = {}
    for number, text in cue.rows:
        try:
            found.update(_row_values(text))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    latitude, longitude = found.get("latitude", math.nan), found.get("longitude", math.nan)
    if latitude == longitude == 0 or math.isnan(latitude + longitude):  # no fix yet
        latitude = longitude = math.nan
    # Models differ in whether focal_len includes the digital zoom, so it says nothing while that is in use.
    focal = found.get("focal_len", math.nan) if found.get("dzoom_ratio", 1) in (1, 10000) else math.nan
    others = (found.get(name, math.nan) for name in ("rel_alt", "abs_alt", "gb_yaw", "gb_pitch", "gb_roll"))
    return latitude, longitude, *others, focal if focal > 0 else math.nan


def _row_values(text: str) -> dict[str, float]:
    words = {_SYNONYMS.get(name, name): word for name, word in _FIELD.findall(text)}
    for name, inside in _TRIPLE.findall(text):
        words.update(_triple(name, [word.strip() for word in re.split("[,;]", inside)]))
    values = {name: _number(name, word) for name, word in words.items()}
    if "." not in words.get("focal_len", ".") and values["focal_len"] >= 100:
        values["focal_len"] /= 10  # older models write tenths of a millimetre
    for name, limit in (("latitude", 90), ("longitude", 180)):
        if abs(values.get(name, 0)) > limit:
            raise ValueError(f"{name} {words[name]} is not from -{limit} to {limit}")
    return values


def _triple(name: str, words: list[str]) -> dict[str, str]:
    if len(words) != 3:
        raise ValueError(f"{name.upper()}(...) holds {len(words)} values, not 3")
    if name == "g.pry":
        return dict(zip(("gb_pitch", "gb_roll", "gb_yaw"), words, strict=True))
    # The third value is a satellite count after (longitude, latitude), but on the Matrice
    # it is a length in metres after (latitude, longitude).
    order = ("latitude", "longitude") if words[2].endswith("m") else ("longitude", "latitude")
    return dict(zip(order, words[:2], strict=True))


def _number(name: str, word: str) -> float:
    if word == "n/a":
        return math.nan
    if not re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?(m|°|\ufffd)?", word):
        raise ValueError(f"{name} is {word[:30]!r}, not a number")
    return float(word.rstrip("m°\ufffd"))
