"""Finds the records that belong to a source."""

from __future__ import annotations

import dataclasses
import math
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.flight.logs import LOG_SUFFIXES, read_log
from crowd_nodes.media.flight.recording import Flight, LoggedFlight, Survey
from crowd_nodes.media.flight.settings import FlightSettings
from crowd_nodes.media.flight.stills import read_stills
from crowd_nodes.media.flight.subtitles import embedded_subtitles, read_subtitles
from crowd_nodes.media.flight.telemetry import Telemetry
from crowd_nodes.media.flight.tie import offset_into_log, with_settled_date
from crowd_nodes.media.source import Source
from crowd_nodes.media.sources import ImageSource
from crowd_nodes.media.video import VideoSource

_ZONE_STEP_S = 15 * 60
_SAME_MOMENT_S = 30
_ZONES_S = (-12 * 3600, 14 * 3600)


def open_flight(settings: FlightSettings, source: Source | None = None) -> Flight:
    """Records that were only found, not asked for, may be of no use: a note says why."""
    if settings.telemetry:
        flight = _named_flight(settings, source)
        if flight.fault:
            raise InputError(flight.fault)
        return flight
    try:
        found = _found_flight(settings, source)
    except InputError as error:
        found, fault = None, str(error)
    else:
        fault = found.fault if found else ""
    chosen = found if found and (found.has_pose or math.isnan(settings.altitude)) else Flight(settings)
    if fault:
        chosen.notes.insert(0, f"the drone's own records give no pose: {fault}")
    return chosen


def _named_flight(settings: FlightSettings, source: Source | None) -> LoggedFlight:
    path = Path(settings.telemetry).expanduser()
    if path.suffix.lower() not in LOG_SUFFIXES:
        return _subtitled_flight(settings, read_subtitles(path), source)
    subtitled = _video_clock(settings, source)
    log = with_settled_date(read_log(path), settings, source, subtitled)
    offset_s, how = offset_into_log(log, settings, source, subtitled)
    flight = LoggedFlight(settings, log, offset_s)
    flight.notes.append(f"{path}: the recording starts {offset_s:.1f} s into this log, {how}")
    return flight


def _found_flight(settings: FlightSettings, source: Source | None) -> LoggedFlight | None:
    if isinstance(source, VideoSource) and (log := _own_subtitles(source)):
        return _subtitled_flight(settings, log, source)
    if isinstance(source, ImageSource) and source.paths:
        log, stills = read_stills(source.paths, source.name)
        if any(still.clock or np.isfinite(still.numbers).any() for still in stills):
            # Without a drone's height this is a camera that stands still, at the place that the user gave.
            if settings.origin and np.isnan(log.height_m).all():
                log = dataclasses.replace(log, latitude_deg=np.zeros(0), longitude_deg=np.zeros(0))
            survey = Survey(settings, log, stills, source.period_ns)
            # An ordinary photo has a lens and a time, and was never meant to have a pose.
            if all(np.isnan(still.numbers[:7]).all() for still in stills):
                survey.fault = ""
            return survey
    return None


def _own_subtitles(video: VideoSource) -> Telemetry | None:
    beside = (video.path.with_suffix(suffix) for suffix in (".SRT", ".srt", ".Srt"))
    path = next((path for path in beside if path.is_file()), None)
    return read_subtitles(path) if path else embedded_subtitles(video)


def _subtitled_flight(settings: FlightSettings, log: Telemetry, source: Source | None) -> LoggedFlight:
    flight = LoggedFlight(settings, log, float(np.nan_to_num(settings.telemetry_offset_s)))
    flight.clock = flight.clock and _with_zone(flight.clock, settings, source)
    return flight


def _video_clock(settings: FlightSettings, source: Source | None) -> datetime | None:
    """When a video's own subtitles say that it starts."""
    try:
        log = _own_subtitles(source) if isinstance(source, VideoSource) else None
    except InputError:
        return None
    return _with_zone(log.clock, settings, source) if log and log.clock else None


def _with_zone(local: datetime, settings: FlightSettings, source: Source | None) -> datetime:
    """Subtitles are in local time and the container is in UTC, so they differ by the zone's offset.

    No difference proves nothing, as some cameras write their local time into the container.
    """
    if settings.zone or not isinstance(source, VideoSource) or source.created is None:
        return local.replace(tzinfo=settings.zone)
    ahead_s = (local - source.created.replace(tzinfo=None)).total_seconds()
    zone_s = round(ahead_s / _ZONE_STEP_S) * _ZONE_STEP_S
    is_zone = zone_s and abs(ahead_s - zone_s) < _SAME_MOMENT_S and _ZONES_S[0] <= zone_s <= _ZONES_S[1]
    return local.replace(tzinfo=timezone(timedelta(seconds=zone_s))) if is_zone else local
