"""When an alert is raised. Bad news goes at once, and good news only when it has lasted."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator

import shapely

from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.results.alerts.alert import BLIND, FALL, REMOVED, RISE, SEEN, Alert
from crowd_nodes.results.live.values import Plan
from crowd_nodes.results.live.vehicle import Status

# A graph takes a while to load its model.
_START_UP_S = 30.0
_LONGEST_HOLD_S = 120.0
_CALM_S = 300.0


class _Subject:
    """What was last announced of a zone or of the camera. The camera's level is NORMAL or UNKNOWN."""

    def __init__(self, hold_s: float) -> None:
        self.level, self.is_blind, self.was_seen = Level.NORMAL, False, False
        self._hold_s, self._eased_hold_s = hold_s, hold_s
        self._eased_s = -math.inf
        self._seen_s: float | None = None
        self._easing_s: float | None = None

    def pause(self, now_s: float) -> None:
        """This moment counts neither as blind nor towards good news."""
        self._seen_s, self._easing_s = now_s, None

    def update(self, level: Level, now_s: float) -> str:
        """The kind of alert that is due, or ""."""
        if level < Level.NORMAL:
            self._seen_s, self._easing_s = now_s if self._seen_s is None else self._seen_s, None
            if self.is_blind or now_s - self._seen_s < self._hold_s:
                return ""
            self.is_blind = True
            return BLIND
        self._seen_s, self.was_seen = now_s, True
        if level > self.level:
            return self._announce(RISE, level)
        if level == self.level and not self.is_blind:
            self._easing_s = None
            return ""
        if self._easing_s is None:
            self._easing_s = now_s
        hold_s = self._hold(now_s)
        # A zone that comes back into view still crowded is bad news, which waits only if it has just been told.
        if now_s - (self._eased_s if self.is_blind and _is_alert(level) else self._easing_s) < hold_s:
            return ""
        self._eased_s, self._eased_hold_s = now_s, hold_s
        return self._announce(SEEN if self.is_blind else FALL, level)

    def _hold(self, now_s: float) -> float:
        """The wait doubles each time that good news soon follows good news, so a flapping level falls silent."""
        is_calm = now_s - self._eased_s > _CALM_S
        return self._hold_s if is_calm else max(min(2 * self._eased_hold_s, _LONGEST_HOLD_S), self._hold_s)

    def _announce(self, kind: str, level: Level) -> str:
        self.level, self.is_blind, self._easing_s = level, False, None
        return kind


class AlertRules:
    """For one vehicle. `hold_s` is how long blindness, or a lower level, must last to be announced."""

    def __init__(self, hold_s: float) -> None:
        self._hold_s = hold_s
        self._camera = _Subject(hold_s)
        self._zones: dict[str, _Subject] = {}
        self._started_s: float | None = None

    def update(self, status: Status, now_s: float) -> list[Alert]:
        """Call it for each scene, and several times a second when none comes."""
        if self._started_s is None:
            self._started_s = now_s
        is_starting = now_s - self._started_s < _START_UP_S
        alerts = [*self._of_camera(status, now_s, is_starting), *self._of_zones(status, now_s, is_starting)]
        return [dataclasses.replace(alert, vehicle=status.name) for alert in alerts]

    def _of_camera(self, status: Status, now_s: float, is_starting: bool) -> Iterator[Alert]:
        if is_starting and not status.has_had_frames:
            return
        kind = self._camera.update(Level.UNKNOWN if status.count.fault else Level.NORMAL, now_s)
        if kind == BLIND:
            last = (f"{name} was at {_word(zone.level)}" for name, zone in self._zones.items() if _is_alert(zone.level))
            yield Alert(BLIND, reason="; ".join([status.count.fault, *last]))
        elif kind:
            yield Alert(SEEN)

    def _of_zones(self, status: Status, now_s: float, is_starting: bool) -> Iterator[Alert]:
        levelless = {zone.name for zone in status.plan.zones.values() if zone.in_pixels}
        states = {state.name: state for state in status.zones if not (state.is_line or state.name in levelless)}
        for name in [name for name in self._zones if name not in states]:
            if (gone := self._zones.pop(name)).was_seen:
                yield Alert(REMOVED, zone=name, previous=_word(gone.level))
        for name, state in states.items():
            zone = self._zones.setdefault(name, _Subject(self._hold_s))
            is_yet_to_come = not zone.was_seen and (is_starting or (status.ground is not None and not state.seen))
            # A blind camera speaks for all its zones.
            if state.level < Level.NORMAL and (is_yet_to_come or status.count.fault):
                zone.pause(now_s)
                continue
            previous = zone.level
            if kind := zone.update(state.level, now_s):
                yield _zone_alert(kind, state, previous, status.plan)


def _is_alert(level: Level) -> bool:
    return level > Level.NORMAL


def _word(level: Level) -> str:
    return level.name.lower()


def _zone_alert(kind: str, state: ZoneState, previous: Level, plan: Plan) -> Alert:
    alert = Alert(kind, zone=state.name, level=_word(state.level), reason=state.reason)
    if previous != state.level:
        alert = dataclasses.replace(alert, previous=_word(previous))
    if state.count >= 0:
        density = round(state.peak_density, 2) if math.isfinite(state.peak_density) else None
        high = state.high if math.isfinite(state.high) else None
        alert = dataclasses.replace(alert, people=state.count, low=state.low, high=high, density=density)
    zone = plan.zones.get(state.name)
    if zone is None or zone.shape is None or zone.in_pixels:
        return alert
    east, north = shapely.get_coordinates(zone.shape.point_on_surface())[0]
    if plan.origin is None:
        return dataclasses.replace(alert, place=f"x {east:.0f} m, y {north:.0f} m on the map")
    latitude, longitude = plan.origin.to_degrees((east, north))[0].round(6).tolist()
    return dataclasses.replace(alert, place=f"{latitude:.6f}, {longitude:.6f}", latitude=latitude, longitude=longitude)
