"""The camera's pose and lens through a recording, from its telemetry and from what the user gave."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.media.flight.subtitles import Telemetry, read_telemetry

_NO_HEADING = (
    "no heading is known, so latitude and longitude stay empty, and east and north are metres to the right of and "
    "ahead of the point under the camera: give heading"
)
_MAX_GAP_S = PoseHistory.MAX_GAP_NS / 1e9
_FULL_FRAME_WIDTH_MM = 36.0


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
    telemetry: str = setting("", "A DJI .SRT file. By default, the one beside the video.")
    ground_elevation: float = setting(
        math.nan, "The ground's height above sea level in metres, for telemetry that has no other altitude.", -500, 9000
    )


class Flight:
    """A camera that stays where the settings put it. With no altitude, it has no pose.

    `origin` is None unless the map is tied to the earth and to north; `notes` say what is missing.
    """

    def __init__(self, settings: ViewSettings) -> None:
        self._settings = settings
        self.has_pose = not math.isnan(settings.altitude)
        self.has_lens = not math.isnan(settings.hfov)
        self.origin: GeoOrigin | None = None
        self.notes: list[str] = []
        if self.has_pose:
            self._tie_to_earth()

    def _tie_to_earth(self) -> None:
        if math.isnan(self._settings.pitch):
            raise InputError("altitude is given without pitch: give that too (-90 looks straight down)")
        if math.isnan(self._settings.heading):
            self.notes.append(_NO_HEADING)
        elif self._settings.origin is None:
            self.notes.append("no position is known, so latitude and longitude stay empty: give those of the camera")
        else:
            self.origin = self._settings.origin

    def pose_at(self, elapsed_ns: int) -> Pose | None:
        """The optical frame's pose in the map, so long after the recording's start."""
        given = self._settings
        return (
            Pose.looking((0, 0, given.altitude), np.nan_to_num(given.heading), given.pitch) if self.has_pose else None
        )

    def camera_at(self, elapsed_ns: int, width: int, height: int) -> Camera | None:
        hfov_deg = self._settings.hfov
        return None if math.isnan(hfov_deg) else Camera.from_hfov(width, height, hfov_deg)


class _Channel:
    """One quantity over time. It is NaN outside its cues and across a gap in them."""

    def __init__(self, log: Telemetry, values: Array) -> None:
        known = np.isfinite(values)
        self._start_s, self._end_s, self._values = log.start_s[known], log.end_s[known], values[known]

    def at(self, time_s: float) -> float:
        after = int(np.searchsorted(self._start_s, time_s, side="right"))
        near = slice(max(after - 1, 0), after + 1)
        times_s, values = self._start_s[near], self._values[near]
        if len(times_s) == 2 and after > 0 and times_s[1] - times_s[0] <= _MAX_GAP_S:
            return float(np.interp(time_s, times_s, values))
        return float(values[0]) if after > 0 and time_s <= self._end_s[after - 1] else math.nan


class _LoggedFlight(Flight):
    """A camera that moves as its telemetry says."""

    def __init__(self, settings: FlightSettings, path: Path) -> None:
        super().__init__(ViewSettings(hfov=settings.hfov))
        log = read_telemetry(path)
        where = f"{path}:{log.first_line}"
        height_m = _heights(log, settings, where)
        pitch_deg = _given_or(settings.pitch, log.pitch_deg)
        if np.isnan(pitch_deg).all():
            raise InputError(f"{where}: the cues hold no gimbal pitch: give pitch (-90 looks straight down)")
        east_m, north_m, heading_deg = self._course(log, settings, path)
        columns = (east_m, north_m, height_m, heading_deg, pitch_deg, np.nan_to_num(log.roll_deg))
        self._channels = [_Channel(log, column) for column in columns]
        self._focal_35mm = _Channel(log, log.focal_35mm)
        self.has_pose = True
        if not self.has_lens and np.isfinite(log.focal_35mm).any():
            self.has_lens = True
            self.notes.append(f"{path}: its focal length ignores any video crop; hfov or a calibration is more exact")

    def _course(self, log: Telemetry, settings: FlightSettings, path: Path) -> tuple[Array, Array, Array]:
        """East, north and heading. Without both a heading and a fix, the map moves with the drone."""
        heading_deg = _given_or(settings.heading, log.heading_deg)
        headed, fixed = np.isfinite(heading_deg), np.isfinite(log.latitude_deg)
        still = np.zeros_like(heading_deg)
        if not headed.any():
            self.notes.append(f"{path}: {_NO_HEADING}")
            return still, still, still
        heading_deg[headed] = np.unwrap(heading_deg[headed], period=360)
        if not fixed.any():
            self.notes.append(f"{path}: no cue has a GPS fix, so latitude and longitude stay empty")
            return still, still, heading_deg
        degrees = np.column_stack([log.latitude_deg, log.longitude_deg])[fixed]
        self.origin = settings.origin or GeoOrigin(*degrees[0].tolist())
        if not fixed.all():
            self.notes.append(f"{path}: {np.sum(~fixed)} of {len(fixed)} cues have no GPS fix, and give no position")
        if np.allclose(degrees, degrees.round(4), rtol=0, atol=1e-9):
            self.notes.append(f"{path}: its GPS has four decimals, so positions on the map move in steps of 11 m")
        metres = np.full((len(fixed), 2), np.nan)
        metres[fixed] = self.origin.to_metres(degrees)
        return metres[:, 0], metres[:, 1], heading_deg

    def pose_at(self, elapsed_ns: int) -> Pose | None:
        values = [channel.at(elapsed_ns / 1e9) for channel in self._channels]
        return Pose.looking(values[:3], *values[3:]) if np.isfinite(values).all() else None

    def camera_at(self, elapsed_ns: int, width: int, height: int) -> Camera | None:
        given = super().camera_at(elapsed_ns, width, height)
        focal_px = self._focal_35mm.at(elapsed_ns / 1e9) / _FULL_FRAME_WIDTH_MM * max(width, height)
        return given if given or math.isnan(focal_px) else Camera.pinhole(width, height, focal_px)


def _given_or(given: float, logged: Array) -> Array:
    return logged.copy() if math.isnan(given) else np.full_like(logged, given)


def _heights(log: Telemetry, settings: FlightSettings, where: str) -> Array:
    above_given_ground_m = log.sea_level_altitude_m - settings.ground_elevation
    logged_m = above_given_ground_m if np.isfinite(above_given_ground_m).any() else log.height_m
    height_m = _given_or(settings.altitude, logged_m)
    if np.isfinite(height_m).any():
        return height_m
    if np.isfinite(log.sea_level_altitude_m).any():
        raise InputError(
            f"{where}: the cues' altitude may be above sea level, not above the ground: "
            "give the ground elevation, or the altitude above the ground"
        )
    raise InputError(f"{where}: the cues hold no height: give the altitude above the ground")


def open_flight(settings: FlightSettings, source: str) -> Flight:
    """The flight of a source. Telemetry that was only found, not asked for, may be of no use: a note says why."""
    if settings.telemetry:
        return _LoggedFlight(settings, Path(settings.telemetry).expanduser())
    beside = _telemetry_beside(source)
    if beside is None:
        return Flight(settings)
    try:
        return _LoggedFlight(settings, beside)
    except InputError as error:
        flight = Flight(settings)
        flight.notes.insert(0, f"the telemetry beside the video is not used: {error}")
        return flight


def _telemetry_beside(source: str) -> Path | None:
    video = Path(source).expanduser()
    if "://" in source or not video.is_file():
        return None
    return next((path for suffix in (".SRT", ".srt", ".Srt") if (path := video.with_suffix(suffix)).is_file()), None)
