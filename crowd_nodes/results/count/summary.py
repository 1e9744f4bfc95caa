"""What a whole run showed, and for how long it was blind, in memory that does not grow with the run."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.crowd.mapping.density import DensityGrid, PeakDensity
from crowd_nodes.crowd.recording import CountedFrame
from crowd_nodes.crowd.venue.total import VenueTotal
from crowd_nodes.results.count.moment import Moment
from crowd_nodes.results.count.zone_summary import Alert, ZoneSummary
from crowd_nodes.results.tally import Tally
from crowd_nodes.results.wording import count_text, share_text

MAX_ALERTS = 300
_FIRST_STEP_S = 0.04
# A pause between frames is blind time if it is longer than this, and than so many ordinary steps.
_GAP_S, _GAP_STEPS = 2.0, 5


@dataclass(frozen=True, eq=False)
class Densest:
    per_m2: float
    place_m: Array
    moment: Moment


class RunSummary:
    """Time is in seconds for a sequence, and in frames for stills. Past MAX_ALERTS, the mildest alerts make way."""

    def __init__(self, is_sequence: bool) -> None:
        self.is_sequence = is_sequence
        self.frames = self.alert_count = 0
        self.time = self.blind_time = 0.0
        self.gap: tuple[float, float] | None = None  # the pause before the last frame, if there was one
        self.density = PeakDensity()
        self.zones: dict[str, ZoneSummary] = {}
        self.alerts: list[Alert] = []
        self.causes = Tally()
        self.fullest_at: Moment | None = None
        self.densest: Densest | None = None
        self.venue: list[VenueTotal] = []  # set at the end; the last is for all ground that was in view
        self._fullest = (False, -1, "unknown")  # trusted, the count, and its words
        self._trusted_frames = self._trusted_people = self._gaps = 0
        self._gap_time = self._seen_time = self._last_s = 0.0
        self._step_s: float | None = None

    def on_axis(self, counted: CountedFrame) -> float:
        """Where a frame lies in a chart."""
        return counted.elapsed_s if self.is_sequence else counted.frame.index

    def add(self, counted: CountedFrame) -> None:
        result, ground = counted.result, counted.ground
        duration = self._advance(counted.elapsed_s) if self.is_sequence else 1.0
        self.frames += 1
        self.time += duration
        if result.fault:
            self.blind_time += duration
            self.causes.add(f"no trusted count: {result.fault}", counted.frame.index)
        else:
            self._trusted_frames += 1
            self._trusted_people += result.count
            self._seen_time += duration * result.visibility.seen
        if result.count >= 0 and (not result.fault, result.count) > self._fullest[:2]:
            self._fullest = not result.fault, result.count, count_text(result.count, result.low, result.high)
            self.fullest_at = Moment.of(counted)
        if ground.view is None and ground.fault:
            self.causes.add(f"no ground positions: {ground.fault}", counted.frame.index)
        if ground.warning:
            self.causes.add(f"a doubtful scale: {ground.warning}", counted.frame.index)
        if ground.grid is not None:
            self._add_density(ground.grid, counted)
        for state in ground.zones:
            self._add_zone(state, counted, duration)

    def _add_density(self, grid: DensityGrid, counted: CountedFrame) -> None:
        self.density.add(grid)
        if (highest := grid.highest) > (self.densest.per_m2 if self.densest else 0):
            cell = np.unravel_index(np.nanargmax(grid.per_m2), grid.per_m2.shape)[::-1]
            self.densest = Densest(highest, grid.corner_m + (np.array(cell) + 0.5) * grid.cell_m, Moment.of(counted))

    def _advance(self, elapsed_s: float) -> float:
        """How long this frame stands for. The rest of a long pause before it is blind time."""
        step_s, self._last_s, self.gap = elapsed_s - self._last_s, elapsed_s, None
        if not self.frames:
            return _FIRST_STEP_S
        usual_s = self._step_s or step_s
        if step_s <= max(_GAP_S, _GAP_STEPS * usual_s):
            self._step_s = step_s
            return step_s
        self._step_s = 2 * usual_s  # a source that has only become slower soon stops making gaps
        gap_s = step_s - usual_s
        self.gap = elapsed_s - gap_s, elapsed_s
        self._gaps += 1
        self._gap_time, self.blind_time, self.time = self._gap_time + gap_s, self.blind_time + gap_s, self.time + gap_s
        for zone in self.zones.values():
            zone.add_gap(gap_s)
        return usual_s

    def _add_zone(self, state: ZoneState, counted: CountedFrame, duration: float) -> None:
        zone = self.zones[state.name] = self.zones.get(state.name) or ZoneSummary(state)
        zone.add(state, duration)
        moment = Moment.of(counted)
        if state.level < Level.WATCH:
            zone.end_alert(state.level)
        elif zone.alert is None:
            zone.alert = Alert(state.name, moment, moment, state.level, state.peak_density)
            if len(self.alerts) == MAX_ALERTS:
                self.alerts.remove(min(self.alerts, key=lambda kept: (kept.level, kept.peak_density)))
            self.alerts.append(zone.alert)
            self.alert_count += 1
        else:
            zone.alert.end, zone.alert.level = moment, max(zone.alert.level, state.level)
            zone.alert.peak_density = max(zone.alert.peak_density, state.peak_density)

    @property
    def most_people(self) -> str:
        """With its interval. A frame with a fault counts only if all have one."""
        return self._fullest[2]

    @property
    def venue_total(self) -> str:
        return count_text(self.venue[-1].people, self.venue[-1].low, self.venue[-1].high) if self.venue else ""

    @property
    def mean_count(self) -> float | None:
        return self._trusted_people / self._trusted_frames if self._trusted_frames else None

    @property
    def mean_seen(self) -> float | None:
        """The share of the picture that was seen, outside the blind time."""
        return self._seen_time / (self.time - self.blind_time) if self._trusted_frames else None

    def time_text(self, share: float) -> str:
        """A share of the run, and how long that is."""
        if not share:
            return "none"
        time = share * self.time
        length = f"{max(time, 0.1):,.1f} s" if self.is_sequence else f"{time:,.0f} of {self.frames:,}"
        return f"{share_text(share)} ({length})"

    @property
    def blind_text(self) -> str:
        return self.time_text(self.blind_time / self.time if self.time else 0)

    @property
    def losses(self) -> list[str]:
        losses = [f"{count} of {self.frames} frames have {cause}" for cause, _, count in self.causes.rows()]
        pauses = "one pause" if self._gaps == 1 else f"{self._gaps} pauses"
        return losses + [f"no frames came for {self._gap_time:,.1f} s, in {pauses}"] * bool(self._gaps)

    @property
    def lines(self) -> list[str]:
        """For the terminal."""
        lines = [f"Frames: {self.frames}. Most people in one: {self.most_people}."]
        lines += [f"On all the ground that was seen: {self.venue_total}."] * bool(self.venue)
        lines += [f"Blind: {self.blind_text}."] * bool(self.blind_time)
        if (seen := self.mean_seen) is not None and seen < 0.995:
            lines.append(f"On average, {share_text(1 - seen)} of the picture was not seen.")
        return lines
