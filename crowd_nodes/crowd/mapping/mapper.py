"""From points in an image to people on the ground: what the mapper node and `count` both run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.common.zone import DEFAULT_LEVELS, Zone, ZoneState
from crowd_nodes.crowd.mapping.density import DensityGrid, density_grid, only_where_occupied
from crowd_nodes.crowd.mapping.movement import GroundVelocity
from crowd_nodes.crowd.mapping.projection import GroundView
from crowd_nodes.crowd.mapping.resolution import DEFAULT_RESOLVED_PX
from crowd_nodes.crowd.mapping.zone_files import read_zones
from crowd_nodes.crowd.mapping.zones import Sighting, ZoneMonitor
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.media.visibility.regions import Visibility

NO_ORIGIN = "it is given in latitude and longitude, but the camera's position and heading are not both known"
_NUDGE_S = 0.04


@dataclass(frozen=True)
class MapperSettings(Settings):
    zones: str = setting("", "A YAML or GeoJSON file of zones and counting lines.")
    watch_density: float = setting(DEFAULT_LEVELS[0], "Persons per m² from which a zone's level is watch.", 0.01, 20)
    warning_density: float = setting(DEFAULT_LEVELS[1], "The same for warning.", 0.01, 20)
    danger_density: float = setting(DEFAULT_LEVELS[2], "The same for danger.", 0.01, 20)
    head_height_m: float = setting(1.6, "How far above the ground the points are.", 0, 3)
    max_range_m: float = setting(300.0, "How far from the point under the camera people are mapped.", 5, 1000)
    person_px: float = setting(6.0, "How far apart in the image people must be for the model to count them.", 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.watch_density < self.warning_density < self.danger_density:
            raise InputError("the watch, warning and danger densities must rise in that order")

    @property
    def levels(self) -> tuple[float, ...]:
        return self.watch_density, self.warning_density, self.danger_density


@dataclass(frozen=True, eq=False)
class Observation:
    """What the localizer made of one image: the fields of `CrowdResult` that mapping needs.

    The defaults serve points that come with nothing more, as those in a bag of an older release do.
    """

    stamp_ns: int
    points: Points
    velocity_px_s: Array
    fault: str = ""
    visibility: Visibility | None = None
    link: FrameLink | None = None
    resolved_px: float = DEFAULT_RESOLVED_PX

    @classmethod
    def of(cls, stamp_ns: int, result: CrowdResult) -> Observation:
        return cls(
            stamp_ns,
            result.points,
            result.velocity_px_s,
            result.fault,
            result.visibility,
            result.link,
            result.resolved_px,
        )


@dataclass(frozen=True, eq=False)
class GroundResult:
    """The arrays have a row for each point of the observation, NaN where it has no such value.

    With no `view`, nothing could be mapped, and `fault` says why.
    """

    ground_m: Array
    velocity_m_s: Array
    lat_lon_deg: Array
    zones: list[ZoneState]
    fault: str
    view: GroundView | None = None
    grid: DensityGrid | None = None

    @property
    def placed(self) -> Array:
        """Which points have a position on the ground."""
        return np.asarray(np.isfinite(self.ground_m[:, 0]))

    @property
    def speed_m_s(self) -> Array:
        return np.asarray(np.linalg.norm(self.velocity_m_s, axis=1))

    @property
    def direction_deg(self) -> Array:
        """Clockwise from north."""
        return np.asarray(np.degrees(np.arctan2(self.velocity_m_s[:, 0], self.velocity_m_s[:, 1])) % 360)


class Mapper:
    """Maps one stream. The ground is the level plane z = 0 of the poses' frame."""

    def __init__(self, settings: MapperSettings, origin: GeoOrigin | None = None) -> None:
        self.settings = settings
        self.zones = read_zones(Path(settings.zones).expanduser()) if settings.zones else []
        self._velocity = GroundVelocity()
        self._monitors: dict[str, ZoneMonitor] = {}
        self._restored: dict[str, tuple[int, int]] = {}
        self.origin: GeoOrigin | None = None
        self.set_origin(origin)

    def set_origin(self, origin: GeoOrigin | None) -> None:
        """Tie the map to the earth. Zones given in latitude and longitude are placed, and keep their totals."""
        self.origin, totals = origin, self.totals
        for zone in self.zones:
            if (zone.geographic or zone.name not in self._monitors) and (placed := zone.in_metres(origin)):
                self._monitors[zone.name] = ZoneMonitor(placed, self.settings.levels, self.settings.person_px)
        self.restore(totals)

    @property
    def totals(self) -> dict[str, tuple[int, int]]:
        """The crossings in and out, by the zone's name."""
        return self._restored | {name: monitor.totals for name, monitor in self._monitors.items()}

    def restore(self, totals: Mapping[str, tuple[int, int]]) -> None:
        """Count on from these totals. A zone that has no place yet takes its own when it gets one."""
        self._restored = {zone.name: totals[zone.name] for zone in self.zones if zone.name in totals}
        for name in self._restored.keys() & self._monitors.keys():
            self._monitors[name].totals = self._restored[name]

    def continue_from(self, old: Mapper) -> None:
        """Take over from a mapper with other settings: its origin, totals by name, and unchanged zones' alerts."""
        self.set_origin(old.origin)
        self.restore(old.totals)
        for name in self._monitors.keys() & old._monitors.keys():
            self._monitors[name].keep_alert_of(old._monitors[name])

    def forget(self) -> None:
        """Drop alerts and crossings, before an image that has nothing to do with the last."""
        self._monitors.clear()
        self._restored.clear()
        self.set_origin(self.origin)

    @property
    def placed_zones(self) -> list[Zone]:
        """Those that have a place on the map, in metres."""
        return [self._monitors[zone.name].zone for zone in self.zones if zone.name in self._monitors]

    def is_too_high(self, view: GroundView) -> bool:
        """Whether no part of a view could show the danger density."""
        finest_px = view.pixels_per_m2(*shapely.get_coordinates(view.footprint).T).max()
        return bool(finest_px / self.settings.person_px**2 < self.settings.danger_density)

    def unmapped(self, observation: Observation, reason: str) -> GroundResult:
        """The result for an image that cannot be placed: everything is unknown."""
        unknown = np.full((len(observation.points), 2), np.nan)
        states = [monitor.unknown(reason) for monitor in self._monitors.values()]
        return GroundResult(unknown, unknown, unknown, self._in_file_order(states), reason)

    def process(self, observation: Observation, camera: Camera, pose: Pose) -> GroundResult:
        """Map one image, given the calibration for its size and the optical frame's pose at its stamp."""
        try:
            view = GroundView(camera, pose, self.settings.head_height_m, self.settings.max_range_m)
        except InputError as error:
            return self.unmapped(observation, str(error))
        if view.footprint.is_empty:
            return self.unmapped(observation, f"the camera sees no ground within {self.settings.max_range_m:g} m")
        ground_m = view.to_ground(observation.points.xy)
        placed = np.isfinite(ground_m[:, 0])
        grid = density_grid(view, ground_m[placed], self.settings.person_px / 2)
        sighting = Sighting(
            observation.stamp_ns / 1e9,
            view,
            ground_m[placed],
            observation.points.track_id[placed],
            grid.at(ground_m[placed]),
            observation.fault,
        )
        return GroundResult(
            ground_m,
            self._velocities(observation, view, ground_m),
            self.origin.to_degrees(ground_m) if self.origin else np.full_like(ground_m, np.nan),
            self._in_file_order([monitor.update(sighting) for monitor in self._monitors.values()]),
            observation.fault,
            view,
            only_where_occupied(grid) if observation.fault else grid,
        )

    def _velocities(self, observation: Observation, view: GroundView, ground_m: Array) -> Array:
        """Motion against the background where the tracker measured it: that is free of the GPS's steps and drift."""
        velocity_m_s = self._velocity.update(observation.stamp_ns / 1e9, observation.points.track_id, ground_m)
        measured = np.isfinite(observation.velocity_px_s).all(axis=1)
        ahead_m = view.to_ground(observation.points.xy[measured] + _NUDGE_S * observation.velocity_px_s[measured])
        velocity_m_s[measured] = (ahead_m - ground_m[measured]) / _NUDGE_S
        return velocity_m_s

    def _in_file_order(self, states: list[ZoneState]) -> list[ZoneState]:
        known = {state.name: state for state in states}
        return [known.get(zone.name) or ZoneState(zone.name, zone.is_line, reason=NO_ORIGIN) for zone in self.zones]
