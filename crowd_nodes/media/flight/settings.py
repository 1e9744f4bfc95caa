"""What the user says of the camera's place, and of the records to use."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import timedelta, timezone

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.settings import Settings, setting


@dataclass(frozen=True)
class ViewSettings(Settings):
    """What the user knows of the camera's place. Each value replaces the telemetry's."""

    altitude: float = setting(math.nan, "The camera's height above the ground, in metres.", 2, 10_000)
    pitch: float = setting(math.nan, "The camera's pitch in degrees: 0 is level, -90 straight down.", -120, 45)
    heading: float = setting(math.nan, "Where the camera faces, in degrees clockwise from north.", -360, 360)
    hfov: float = setting(math.nan, "Horizontal field of view in degrees, for want of a calibration.", 1, 170)
    latitude: float = setting(math.nan, "Latitude of the map's origin: the point under a fixed camera.", -90, 90)
    longitude: float = setting(math.nan, "Longitude of the map's origin.", -180, 180)

    def __post_init__(self) -> None:
        super().__post_init__()
        if math.isnan(self.latitude) != math.isnan(self.longitude):
            raise InputError("latitude and longitude go together: give both or neither")

    @property
    def origin(self) -> GeoOrigin | None:
        return None if math.isnan(self.latitude) else GeoOrigin(self.latitude, self.longitude)


@dataclass(frozen=True)
class FlightSettings(ViewSettings):
    telemetry: str = setting("", "Subtitles (.srt) or a flight log. By default, the video's own subtitles.")
    telemetry_offset_s: float = setting(
        math.nan, "How many seconds into the telemetry the video starts. By default, their clocks say.", -86_400, 86_400
    )
    utc_offset: float = setting(math.nan, "How many hours the camera's clock is ahead of UTC.", -12, 14)
    ground_elevation: float = setting(
        math.nan, "The ground's height above sea level in metres, for telemetry that has no other altitude.", -500, 9000
    )

    @property
    def zone(self) -> timezone | None:
        return None if math.isnan(self.utc_offset) else timezone(timedelta(minutes=round(60 * self.utc_offset)))
