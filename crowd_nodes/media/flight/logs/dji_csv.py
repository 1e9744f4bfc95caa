"""DJI's flight records, as AirData and Litchi export them."""

from __future__ import annotations

import array
import csv
import itertools
import math
import re
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.media.flight.cue_fields import FOOT_M
from crowd_nodes.media.flight.logs.table_clock import TableClock
from crowd_nodes.media.flight.telemetry import Telemetry, from_yaw_pitch_roll

_LENGTHS_M = {"feet": FOOT_M, "ft": FOOT_M, "meters": 1.0, "m": 1.0}


def _lengths(*names: str) -> dict[str, float]:
    return {f"{name}({unit})": size for name in names for unit, size in _LENGTHS_M.items()}


# For each quantity, the columns that may hold it, best first, with their scale.
_AIRDATA: dict[str, dict[str, float]] = {
    "time": {"time(millisecond)": 1e-3},
    "latitude": {"latitude": 1},
    "longitude": {"longitude": 1},
    "height": _lengths("height_above_takeoff", "ascent"),
    "yaw": {"gimbal_heading(degrees)": 1, "compass_heading(degrees)": 1},
    "pitch": {"gimbal_pitch(degrees)": 1},
    "roll": {"gimbal_roll(degrees)": 1},
    "filming": {"isvideo": 1},
}
# What Litchi's gimbal yaw counts from depends on the drone. Its drones' cameras follow the nose.
_LITCHI: dict[str, dict[str, float]] = _AIRDATA | {
    "height": _lengths("altitude"),
    "yaw": {"yaw(deg)": 1},
    "pitch": {"gimbalpitchraw": 0.1},
    "roll": {"gimbalrollraw": 0.1},
    "filming": {"istakingvideo": 1},
}
_CLOCK = "datetime(utc)"
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,\s]\d{3})+")
_WORDS = {"": math.nan, "nan": math.nan, "n/a": math.nan, "true": 1.0, "false": 0.0}


def read_dji_csv(path: Path) -> Telemetry:
    numbers, clock = array.array("d"), TableClock()
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        # A title may stand above the header.
        titles, header = next(
            ((n, line) for n, line in enumerate(file) if "time(millisecond)" in line.lower()), (0, "")
        )
        rows = csv.reader(
            itertools.chain([header], file), delimiter=max(",;\t", key=header.count), skipinitialspace=True
        )
        names = [_plain(name) for name in next(rows, [])]
        columns = _columns(path, names)
        for row in rows:
            # The last row of a log that was cut off is short.
            if len(row) <= max(place for place, _ in columns) or not any(map(str.strip, row)):
                continue
            row[columns[0][0]] = _ungrouped(row[columns[0][0]])
            try:
                values = [_number(row[place]) * scale if place >= 0 else math.nan for place, scale in columns]
            except ValueError as error:
                raise InputError(f"{path}:{titles + rows.line_num}: {error}") from None
            if not math.isfinite(values[0]):
                continue
            if numbers and values[0] < numbers[-len(values)]:
                raise InputError(f"{path}:{titles + rows.line_num}: the time goes back; are two flights joined here?")
            numbers.extend(values)
            if _CLOCK in names[: len(row)]:
                clock.add(row[names.index(_CLOCK)], values[0] - numbers[0])
    if not numbers:
        raise InputError(f"{path}: the log has no rows")
    time_s, latitude, longitude, height, yaw, pitch, roll, filming = np.reshape(numbers, (-1, len(columns))).T
    time_s = time_s - time_s[0]
    heading, pitch, roll = from_yaw_pitch_roll(yaw, pitch, roll)
    starts = clock.starts()
    return Telemetry(
        str(path),
        *(time_s, time_s + 0.1, latitude, longitude, height, np.zeros(0), heading, pitch, roll),
        clock=starts[0] if len(starts) == 1 else None,
        possible_clocks=starts,
        recordings_s=_spans(time_s, filming > 0),
    )


def _columns(path: Path, names: list[str]) -> list[tuple[int, float]]:
    """The place, or -1, and the scale of each quantity."""
    if not {"latitude", "longitude"} <= set(names):
        raise InputError(
            f"{path}: not an AirData or Litchi flight log, whose header has time(millisecond), latitude and longitude"
        )
    dialect = _LITCHI if "yaw(deg)" in names else _AIRDATA
    return [
        next(
            ((names.index(_plain(name)), scale) for name, scale in choices.items() if _plain(name) in names), (-1, 1.0)
        )
        for choices in dialect.values()
    ]


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name.lower())


def _ungrouped(cell: str) -> str:
    """Milliseconds are whole, so a mark in 12,500 or 12.500 parts thousands."""
    return re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell.strip()) else cell


def _number(cell: str) -> float:
    text = cell.strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    if re.fullmatch(r"[-+]?\d{1,12}([.,]\d*)?(e[-+]?\d\d?)?", text):
        return float(text.replace(",", "."))
    raise ValueError(f"{cell[:30]!r} is not a number")


def _spans(time_s: Array, is_on: Array) -> tuple[tuple[float, float], ...]:
    edges = np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2)
    return tuple((float(time_s[first]), float(time_s[min(after, len(time_s) - 1)])) for first, after in edges)
