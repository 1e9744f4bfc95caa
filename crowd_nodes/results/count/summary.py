"""What a whole run showed of the ground and of each zone, in memory that does not grow with it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.crowd.mapping.density import PeakDensity
from crowd_nodes.crowd.mapping.mapper import GroundResult

MAX_ALERTS = 300


@dataclass
class Alert:
    """An unbroken spell of one zone at WATCH or above."""

    zone: str
    start_s: float
    end_s: float
    level: Level
    peak_density: float


@dataclass
class ZoneSummary:
    last: ZoneState
    level: Level = Level.UNKNOWN
    most_people: int = -1
    peak_density: float = math.nan
    frames: int = 0
    doubtful_frames: int = 0
    reason: str = ""  # of the last doubtful frame
    alert: Alert | None = None

    def add(self, state: ZoneState) -> None:
        self.last = state
        self.level = max(self.level, state.level)
        self.most_people = max(self.most_people, state.count)
        self.peak_density = float(np.fmax(self.peak_density, state.peak_density))
        self.frames += 1
        self.doubtful_frames += bool(state.reason)
        self.reason = state.reason or self.reason

    @property
    def properties(self) -> dict[str, object]:
        state = self.last
        return {
            "name": state.name,
            "highest_level": None if state.is_line else self.level.name.lower(),
            "most_people": None if self.most_people < 0 else self.most_people,
            "peak_density": round(self.peak_density, 2),
            "crossings_in": state.crossings_in,
            "crossings_out": state.crossings_out,
            "doubt": f"in {self.doubtful_frames} of {self.frames} frames; last: {self.reason}" if self.reason else "",
        }


class GroundSummary:
    """Past MAX_ALERTS, the mildest alerts make way; `alert_count` counts them all."""

    def __init__(self) -> None:
        self.density = PeakDensity()
        self.zones: dict[str, ZoneSummary] = {}
        self.alerts: list[Alert] = []
        self.alert_count = 0

    def add(self, elapsed_s: float, ground: GroundResult) -> None:
        if ground.grid is not None:
            self.density.add(ground.grid)
        for state in ground.zones:
            zone = self.zones.setdefault(state.name, ZoneSummary(state))
            zone.add(state)
            if state.level < Level.WATCH:
                zone.alert = None
            elif zone.alert is None:
                zone.alert = Alert(state.name, elapsed_s, elapsed_s, state.level, state.peak_density)
                self._keep(zone.alert)
            else:
                zone.alert.end_s, zone.alert.level = elapsed_s, max(zone.alert.level, state.level)
                zone.alert.peak_density = max(zone.alert.peak_density, state.peak_density)

    def _keep(self, alert: Alert) -> None:
        if len(self.alerts) == MAX_ALERTS:
            self.alerts.remove(min(self.alerts, key=lambda kept: (kept.level, kept.peak_density)))
        self.alerts.append(alert)
        self.alert_count += 1
