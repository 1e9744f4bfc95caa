"""Counts, densities and alert levels of zones, frame by frame."""

from __future__ import annotations

import bisect
import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import shapely

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Level, Zone, ZoneState
from crowd_nodes.crowd.mapping.movement import Crossings
from crowd_nodes.crowd.mapping.projection import GroundView

_RELEASE_SHARE = 0.9
_RELEASE_S = 2.0
_ENOUGH_SEEN = 0.9


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame on the ground: parallel arrays of the people who have a place, and the picture's fault if any."""

    time_s: float
    view: GroundView
    ground_m: Array
    track_id: Array
    density_per_m2: Array
    fault: str


class Alarm:
    """Rises at once. Falls only after the density has stayed a tenth under a threshold for two seconds."""

    def __init__(self, thresholds: tuple[float, ...]) -> None:
        self._thresholds = thresholds
        self._passed = 0
        self._low_s = 0.0

    def update(self, per_m2: float, step_s: float) -> Level:
        held = bisect.bisect_right(self._thresholds, per_m2 / _RELEASE_SHARE)
        self._low_s = self._low_s + step_s if held < self._passed else 0.0
        if self._low_s >= _RELEASE_S:
            self._passed, self._low_s = held, 0.0
        self._passed = max(self._passed, bisect.bisect_right(self._thresholds, per_m2))
        return Level(Level.NORMAL + self._passed)


class ZoneMonitor:
    """Watches one zone, given in metres. `person_px` is how far apart the model needs people to be in the image."""

    def __init__(self, zone: Zone, default_levels: tuple[float, ...], person_px: float) -> None:
        self.zone = zone
        self._levels = zone.levels or default_levels
        self._person_px = person_px
        self._alarm = Alarm(self._levels)
        self._crossings = Crossings(zone.shape)
        self._time_s = math.nan

    @property
    def totals(self) -> tuple[int, int]:
        return self._crossings.inward, self._crossings.outward

    @totals.setter
    def totals(self, totals: tuple[int, int]) -> None:
        self._crossings.inward, self._crossings.outward = totals

    def keep_alert_of(self, old: ZoneMonitor) -> None:
        if old.zone == self.zone and old._levels == self._levels:
            self._alarm = old._alarm

    def unknown(self, reason: str) -> ZoneState:
        totals = self._crossings
        state = ZoneState(self.zone.name, self.zone.is_line, reason=reason)
        return dataclasses.replace(state, crossings_in=totals.inward, crossings_out=totals.outward)

    def update(self, sighting: Sighting) -> ZoneState:
        shape = self.zone.shape
        self._crossings.update(sighting.time_s, sighting.track_id, sighting.ground_m)
        in_view = shape.intersection(sighting.view.footprint)
        seen = min(in_view.length / shape.length if self.zone.is_line else in_view.area / shape.area, 1.0)
        if seen == 0:
            return self.unknown("out of view")
        state = dataclasses.replace(self.unknown(sighting.fault), seen=seen)
        if self.zone.is_line:
            return state
        inside = shapely.contains_xy(shape, sighting.ground_m[:, 0], sighting.ground_m[:, 1])
        count, peak = int(np.sum(inside)), float(np.nanmax(sighting.density_per_m2[inside], initial=0))
        if sighting.fault and not count:
            return state
        level = self._alarm.update(peak, self._step_s(sighting))
        doubt, reason = self._doubt(sighting, seen, shapely.get_coordinates(in_view))
        # An alert stands however poor the view: the truth can only be denser.
        level = doubt if level is Level.NORMAL else level
        return dataclasses.replace(state, level=level, reason=reason, count=count, peak_density=peak)

    def _step_s(self, sighting: Sighting) -> float:
        """How much this frame counts towards lowering an alert: neither blind time nor time out of view does."""
        step_s, self._time_s = sighting.time_s - self._time_s, sighting.time_s
        if sighting.fault:
            return 0.0
        return min(step_s, _RELEASE_S / 2) if step_s > 0 else 0.1

    def _doubt(self, sighting: Sighting, seen: float, outline_m: Array) -> tuple[Level, str]:
        """The level of a zone in which no alert was measured, and why it is not NORMAL."""
        if sighting.fault:
            return Level.UNKNOWN, sighting.fault
        resolved = sighting.view.pixels_per_m2(outline_m[:, 0], outline_m[:, 1]).min() / self._person_px**2
        if resolved < self._levels[-1]:
            return Level.UNRESOLVED, f"too high or too far to resolve more than {resolved:.1f} persons/m²"
        if seen < _ENOUGH_SEEN:
            return Level.UNKNOWN, f"only {seen:.0%} of it is in view"
        return Level.NORMAL, ""
