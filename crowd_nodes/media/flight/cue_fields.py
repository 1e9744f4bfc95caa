"""The values in a subtitle's text, in the dialects that drones write. The text is in lower case."""

from __future__ import annotations

import contextlib
import math
import re
from datetime import datetime

_FIELD = re.compile(
    r"\b(latitude|longt?itude|rel_alt|abs_alt|altitude|barometer|hb|h|focal_len|dzoom_ratio|gb_yaw|gb_pitch|gb_roll)"
    r"(?:\s*[:(]\s*|\s+)([^\s\],)]+)"
)
_TRIPLE = re.compile(r"\b(gps|rtk|g\.pry)(\s*)\(([^)]{0,200})\)")
_WITH_SIDE = re.compile(r"([nsew])\s*:\s*-?(.*)")
_NUMBER = re.compile(r"([-+]?\d{1,9}(?:\.\d*)?)\s*(m|ft|°|\ufffd)?")
_CLOCK = re.compile(r"\b(20\d\d)[-./](\d\d?)[-./](\d\d?)[ t](\d\d?):(\d\d):(\d\d)(?:[.,](\d{3}))?")
_SYNONYMS = {"longtitude": "longitude", "barometer": "rel_alt", "hb": "rel_alt", "h": "rel_alt", "altitude": "abs_alt"}
FOOT_M = 0.3048


def row_values(text: str) -> dict[str, float]:
    """By DJI's newest names. A ValueError says what is wrong."""
    words = {_SYNONYMS.get(name, name): word for name, word in _FIELD.findall(text)}
    for name, space, inside in _TRIPLE.findall(text):
        words.update(_triple(name, [word.strip() for word in re.split("[,;]", inside)], bool(space)))
    values = {name: _number(name, word) for name, word in words.items()}
    if "." not in words.get("focal_len", ".") and values["focal_len"] >= 100:
        values["focal_len"] /= 10  # older models write tenths of a millimetre
    if values.get("dzoom_ratio", 0) >= 10_000:
        values["dzoom_ratio"] /= 10_000
    for name, limit in (("latitude", 90), ("longitude", 180)):
        if abs(values.get(name, 0)) > limit:
            raise ValueError(f"{name} {words[name]} is not from -{limit} to {limit}")
    return values


def cue_clock(text: str) -> datetime | None:
    """The drone's local time. No dialect names its zone."""
    if match := _CLOCK.search(text):
        year, month, day, hour, minute, second, millisecond = (int(part or 0) for part in match.groups())
        with contextlib.suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, 1000 * millisecond)
    return None


def _triple(name: str, words: list[str], is_spaced: bool) -> dict[str, str]:
    if len(words) != 3:
        raise ValueError(f"{name.upper()}(...) holds {len(words)} values, not 3")
    if name == "g.pry":
        return dict(zip(("gb_pitch", "gb_roll", "gb_yaw"), words, strict=True))
    sided = [match for word in words[:2] if (match := _WITH_SIDE.fullmatch(word))]
    if len(sided) == 2:  # Autel
        place = {"latitude" if side[1] in "ns" else "longitude": "-" * (side[1] in "sw") + side[2] for side in sided}
        return place | {"abs_alt": words[2]}
    # A count of satellites follows (longitude, latitude), and a length in metres follows (latitude, longitude).
    first, second = (abs(_number(name.upper(), word)) for word in words[:2])
    # The dialect with a space before the bracket, the Phantom 4's, has the longitude first even before a height.
    is_length = words[2].endswith("m") or ("." in words[2] and not is_spaced)
    is_latitude_first = second > 90 or (first <= 90 and is_length)
    return dict(zip(("latitude", "longitude")[:: 1 if is_latitude_first else -1], words[:2], strict=True))


def _number(name: str, word: str) -> float:
    if word == "n/a":
        return math.nan
    if not (match := _NUMBER.fullmatch(word)):
        raise ValueError(f"{name} is {word[:30]!r}, not a number")
    return float(match[1]) * (FOOT_M if match[2] == "ft" else 1)
