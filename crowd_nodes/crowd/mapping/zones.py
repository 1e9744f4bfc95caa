"""Counts, densities and alert levels of zones, frame by frame."""

from __future__ import annotations

import bisect
import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Level, Zone, ZoneState
from crowd_nodes.crowd.mapping.coverage import Coverage
from crowd_nodes.crowd.mapping.density import Crowding
from crowd_nodes.crowd.mapping.movement import Slip
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.crowd.mapping.resolution import Resolution, too_small_to_resolve
from crowd_nodes.crowd.mapping.second_points import Bodies
from crowd_nodes.media.visibility.regions import Blindness

_RELEASE_SHARE = 0.9
_RELEASE_S = 2.0
_DOUBTFUL_RELEASE_S = 8.0
# A zone is not normal if more than this is unseen. The share alone would let a large zone hide a crush.
_MAX_UNSEEN_SHARE = 0.1
_MAX_UNSEEN_M2 = 10.0
_MAX_UNCOUNTED_M2 = 1.0  # of what looks like a dense crowd
# A smaller knot of people is no crowd, however close they stand, and is more often a tree.
_MIN_CROWD = 15.0
_MIN_CROWD_PER_M2 = 2.0
# Of those people. In dappled shade a few points stand for dozens. In validation, each real crowd had ten or more.
_MIN_POINTED_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame on a plane. The arrays have a row for each of the observation's points that has a place.

    On the plane of the image there is no scale, and so none of the last three.
    """

    observation: Observation
    coverage: Coverage
    ground_m: Array
    track_id: Array
    people: Array
    slip: Slip | None
    follows: bool
    bodies: Bodies
    velocity_m_s: Array | None = None
    crowding: Crowding | None = None
    resolution: Resolution | None = None


class ZoneView(NamedTuple):
    """One zone's part of a sighting: the rows of its people, what hides it, and who went in and out just now.

    `highest_per_m2` is the highest density that the model could show all over the part that is in view.
    """

    inside: Array
    unseen: dict[Blindness, float]
    highest_per_m2: float
    crossed: list[int]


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
    """Watches one zone, whose shape lies on the plane of the sightings."""

    def __init__(self, zone: Zone, default_levels: tuple[float, ...]) -> None:
        self.zone = zone
        self._levels = zone.levels or default_levels
        self._alarm = Alarm(self._levels)
        self.totals = (0, 0)  # the crossings in and out
        self._size = zone.shape.area or zone.shape.length
        self._time_s = math.nan

    def keep_alert_of(self, old: ZoneMonitor) -> None:
        if old.zone == self.zone and old._levels == self._levels:
            self._alarm = old._alarm

    def unknown(self, reason: str, seen: float = 0.0) -> ZoneState:
        zone, (inward, outward) = self.zone, self.totals
        return ZoneState(zone.name, zone.is_line, reason=reason, seen=seen, crossings_in=inward, crossings_out=outward)

    def update(self, sighting: Sighting, view: ZoneView) -> ZoneState:
        observation, (inside, unseen, _, crossed) = sighting.observation, view
        self.totals = self.totals[0] + crossed[0], self.totals[1] + crossed[1]
        if unseen[Blindness.NONE] >= self._size:
            return self.unknown("out of view")
        seen = min(max(round(1 - sum(unseen.values()) / self._size, 6), 0.0), 1.0)
        state = self.unknown(observation.fault or self._unseen_reason(unseen, seen), seen)
        if self.zone.is_line:
            return state
        uncounted = unseen.get(Blindness.UNCOUNTED, 0) > _MAX_UNCOUNTED_M2
        if uncounted and sighting.resolution:
            reason = state.reason or f"a part of it is {Blindness.UNCOUNTED.words}"
            state = dataclasses.replace(state, level=Level.UNRESOLVED, reason=reason)
        if (observation.fault or not seen) and not len(inside):
            return state
        count = round(float(sighting.people[inside].sum()))
        low, high = observation.error.interval(count)
        has_upper_end = seen >= 0.5 and not observation.fault and not uncounted
        state = dataclasses.replace(state, count=count, low=low, high=round(high / seen) if has_upper_end else math.inf)
        if sighting.crowding is None or sighting.resolution is None:
            return dataclasses.replace(state, reason=state.reason or "a zone in pixels has no density")
        return self._with_level(state, sighting, view, sighting.crowding, sighting.resolution)

    def _unseen_reason(self, unseen: dict[Blindness, float], seen: float) -> str:
        too_large = not (self.zone.is_line or self.zone.in_pixels) and sum(unseen.values()) > _MAX_UNSEEN_M2
        if 1 - seen <= _MAX_UNSEEN_SHARE and not too_large:
            return ""
        cause = max(unseen, key=unseen.__getitem__)
        return f"{1 - seen:.0%} of it is {cause.words}" if cause else f"only {seen:.0%} of it is in view"

    def _with_level(
        self, state: ZoneState, sighting: Sighting, view: ZoneView, crowding: Crowding, resolution: Resolution
    ) -> ZoneState:
        peak, upper = self._crowd_density(crowding, view.inside, sighting.observation)
        too_small = too_small_to_resolve(view.highest_per_m2, self._levels[-1])
        if state.reason:
            doubt, reason = state.level, state.reason
        elif too_small:
            doubt, reason = Level.UNRESOLVED, too_small
        else:
            doubt, reason = Level.NORMAL, ""
        level = self._alarm.update(peak, self._step_s(sighting.observation, doubt))
        upper *= resolution.density_gain
        if level is doubt is Level.NORMAL and upper >= self._levels[0]:
            doubt, reason = Level.UNRESOLVED, f"the count's error allows up to {upper:.1f} persons/m²"
        by_size = resolution.denser_by_size(peak, self._levels[-1]) if Level.NORMAL < level < Level.DANGER else ""
        return dataclasses.replace(
            state,
            # An alert stands however poor the view: the truth can only be denser.
            level=doubt if level is Level.NORMAL else level,
            reason="; ".join(filter(None, [reason, resolution.contradiction or by_size])),
            peak_density=float(crowding.per_m2[view.inside].max(initial=0)),
            high=math.inf if too_small else state.high,
        )

    def _crowd_density(self, crowding: Crowding, inside: Array, observation: Observation) -> tuple[float, float]:
        """The highest density among people who are part of a crowd, and the upper end of its interval.

        A crowd that has only a few points counts towards the upper end alone.
        """
        per_m2, group = crowding.per_m2[inside], crowding.group[inside]
        least = _MIN_CROWD * min(1.0, self._levels[0] / _MIN_CROWD_PER_M2) ** 2
        if not (in_crowd := group >= least).any():
            return 0.0, 0.0
        densest = np.argmax(per_m2 * in_crowd)
        upper = per_m2[densest] * observation.error.interval(float(group[densest]))[1] / group[densest]
        is_pointed = crowding.group_points[inside] >= _MIN_POINTED_SHARE * least
        return float(per_m2[in_crowd & is_pointed].max(initial=0)), float(upper)

    def _step_s(self, observation: Observation, doubt: Level) -> float:
        """How much this frame counts towards lowering an alert: a poor view counts little, and a blind one not."""
        step_s, self._time_s = observation.time_s - self._time_s, observation.time_s
        if observation.fault:
            return 0.0
        step_s = min(step_s, _RELEASE_S / 2) if step_s > 0 else 0.1
        return step_s if doubt is Level.NORMAL else step_s * _RELEASE_S / _DOUBTFUL_RELEASE_S
