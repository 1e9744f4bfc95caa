"""Where in a flight log a recording starts. A wrong guess would map everybody to the wrong place, so none is made."""

from __future__ import annotations

import dataclasses
import math
from datetime import datetime, timedelta

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.timeline import wall_clock
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.flight.settings import FlightSettings
from crowd_nodes.media.flight.telemetry import Telemetry
from crowd_nodes.media.source import Source
from crowd_nodes.media.video import VideoSource

_SAME_LENGTH_S = 2.0
_CLOCK_ERROR_S = 10.0
_SAME_DAY = timedelta(days=2)
_ADVICE = "give telemetry_offset_s, the seconds from the log's start to the recording's"


def with_settled_date(
    log: Telemetry, settings: FlightSettings, source: Source | None, subtitled: datetime | None
) -> Telemetry:
    """Of the two readings of a date such as 06/01/2026, take the one on which the recording was made."""
    starts = _possible_starts(settings, source, subtitled)
    near = [clock for clock in log.possible_clocks if any(abs(clock - start) < _SAME_DAY for start in starts)]
    return dataclasses.replace(log, clock=near[0]) if len(near) == 1 else log


def offset_into_log(
    log: Telemetry, settings: FlightSettings, source: Source | None, subtitled: datetime | None
) -> tuple[float, str]:
    """The seconds, and how they were found. `subtitled` is when the video's subtitles say that it starts."""
    if source and (source.is_live or not source.is_sequence):
        raise InputError(f"{log.where}: a flight log goes with a video, a bag or a folder with fps")
    if not math.isnan(settings.telemetry_offset_s):
        return settings.telemetry_offset_s, "as given"
    length_s = source.duration_s if isinstance(source, VideoSource) else 0.0
    starts = _possible_starts(settings, source, subtitled)
    by_clock = [(start - log.clock).total_seconds() for start in starts] if log.clock else []
    by_clock = [at_s for at_s in by_clock if -max(length_s, _CLOCK_ERROR_S) < at_s < log.end_s[-1]]
    marked = [start_s for start_s, end_s in log.recordings_s if abs(end_s - start_s - length_s) <= _SAME_LENGTH_S]
    if by_clock:
        marked = [start_s for start_s in marked if any(abs(start_s - at_s) <= _CLOCK_ERROR_S for at_s in by_clock)]
    found = marked or by_clock
    if len(found) > 1:
        places = " s or ".join(f"{at_s:.1f}" for at_s in found[:5])
        raise InputError(f"{log.where}: the recording may start {places} s into this log: {_ADVICE}")
    if marked:
        return marked[0], "where it marks a recording of this length"
    if by_clock:
        return by_clock[0], "by their clocks; if the camera's is seconds off, give telemetry_offset_s"
    if starts and log.possible_clocks and not log.clock:
        days = " or ".join(f"{clock:%Y-%m-%d}" for clock in log.possible_clocks)
        raise InputError(f"{log.where}: it is of {days}, but the recording is of {starts[0]:%Y-%m-%d}: {_ADVICE}")
    if not (log.clock and starts):
        raise InputError(f"{log.where}: {'the recording' if log.clock else 'this log'} has no time in UTC: {_ADVICE}")
    ended = log.clock + timedelta(seconds=float(log.end_s[-1]))
    raise InputError(
        f"{log.where}: it runs from {log.clock:%Y-%m-%d %H:%M:%S} to {ended:%H:%M:%S} UTC, but the recording starts at "
        f"{starts[0]:%Y-%m-%d %H:%M:%S %Z}: give utc_offset if the camera keeps local time, or {_ADVICE}"
    )


def _possible_starts(settings: FlightSettings, source: Source | None, subtitled: datetime | None) -> list[datetime]:
    if subtitled and subtitled.tzinfo:
        return [subtitled]
    if isinstance(source, BagSource):
        first = wall_clock(source.first_stamp_ns)
        return [first] if first else []
    if isinstance(source, VideoSource) and source.created:
        return list(
            dict.fromkeys([source.created, source.created.replace(tzinfo=settings.zone or source.created.tzinfo)])
        )
    return []
