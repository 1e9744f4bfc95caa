"""What a whole run showed of one zone, and for how long it showed nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.results.count.moment import Moment
from crowd_nodes.results.tally import Tally


@dataclass
class Alert:
    """An unbroken spell of one zone at WATCH or above."""

    zone: str
    start: Moment
    end: Moment
    level: Level
    peak_density: float
    ending: str = "still on at the end"


class ZoneSummary:
    """Time is in seconds for a sequence, and in frames for stills."""

    def __init__(self, first: ZoneState) -> None:
        self.last = self.fullest = first
        self.peak_density = math.nan
        self.alert: Alert | None = None
        self._time_at: dict[Level, float] = {}
        self._frames = self._doubtful_frames = 0
        self._reasons = Tally()

    def add(self, state: ZoneState, duration: float) -> None:
        self.last = state
        self.fullest = max(self.fullest, state, key=lambda each: each.count)
        self.peak_density = float(np.fmax(self.peak_density, state.peak_density))
        # A line has no level. It is watched while it is in sight and nothing is in doubt.
        watched = Level.NORMAL if state.seen and not state.reason else Level.UNKNOWN
        self._spend(watched if state.is_line else state.level, duration)
        self._frames += 1
        if state.reason:
            self._doubtful_frames += 1
            self._reasons.add(state.reason, self._frames)

    def add_gap(self, duration: float) -> None:
        self._spend(Level.UNKNOWN, duration)
        self.end_alert(Level.UNKNOWN)

    def _spend(self, level: Level, duration: float) -> None:
        self._time_at[level] = self._time_at.get(level, 0.0) + duration

    def end_alert(self, level: Level) -> None:
        if self.alert:
            self.alert.ending = "back to normal" if level is Level.NORMAL else f"became {level.name.lower()}"
            self.alert = None

    @property
    def highest_level(self) -> Level:
        """The highest alert. Without one, NORMAL only if the zone was normal all the time."""
        highest = max(self._time_at)
        doubts = [level for level in self._time_at if level < Level.NORMAL]
        return highest if highest > Level.NORMAL or not doubts else max(doubts, key=self._time_at.__getitem__)

    def share_at(self, level: Level) -> float:
        return self._time_at.get(level, 0.0) / sum(self._time_at.values())

    @property
    def doubt(self) -> str:
        if not self._doubtful_frames:
            return "no frames came for a time" if Level.UNKNOWN in self._time_at else ""
        return f"in {self._doubtful_frames} of {self._frames} frames; mostly: {self._reasons.rows()[0][0]}"

    @property
    def properties(self) -> dict[str, object]:
        """Shares are rounded up, so that a moment's blindness never reads as none."""
        state = self.last
        return {
            "name": state.name,
            "highest_level": None if state.is_line else self.highest_level.name.lower(),
            "most_people": None if self.fullest.count < 0 else self.fullest.count,
            "peak_density": round(self.peak_density, 2),
            "crossings_in": state.crossings_in,
            "crossings_out": state.crossings_out,
            "doubt": self.doubt,
            "unknown_share": math.ceil(1000 * self.share_at(Level.UNKNOWN) - 1e-6) / 1000,
            "unresolved_share": math.ceil(1000 * self.share_at(Level.UNRESOLVED) - 1e-6) / 1000,
        }
