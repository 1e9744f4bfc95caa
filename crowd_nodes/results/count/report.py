"""The report of `count`."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable

from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.crowd.mapping.mapper import GroundResult, Mapper
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.results.count.summary import GroundSummary
from crowd_nodes.results.draw.crowd import draw_density
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.ground_map import add_ground_map
from crowd_nodes.results.report.page import Report

_CHARTED_ZONES = 6
_BUSY_SPELL_S = 3  # the busiest frames are not all of one moment


class CrowdReport:
    """Gathers a run frame by frame."""

    def __init__(self, mapper: Mapper, is_sequence: bool) -> None:
        self.frames = 0
        self.most_people = -1
        self.ground = GroundSummary()
        self._mapper, self._is_sequence = mapper, is_sequence
        self._counts = Timeline()
        areas = (zone.name for zone in mapper.zones if not zone.is_line)
        self._zone_densities = {name: Timeline() for name in itertools.islice(areas, _CHARTED_ZONES)}
        self._busiest, self._heat = TopFrames(), TopFrames(1)
        self._faults: dict[str, tuple[int, str]] = {}
        self._clear_frames = self._clear_people = 0

    def add(
        self, frame: Frame, elapsed_s: float, result: CrowdResult, ground: GroundResult, draw: Callable[[], Array]
    ) -> None:
        x = elapsed_s if self._is_sequence else frame.index
        self.frames += 1
        self.most_people = max(self.most_people, result.count)
        self.ground.add(x, ground)
        self._counts.add(x, math.nan if result.fault else result.count)
        for state in ground.zones:
            if state.name in self._zone_densities:
                self._zone_densities[state.name].add(x, state.peak_density)
        if result.fault:
            self._tally("no trusted count", result.fault)
        else:
            self._clear_frames += 1
            self._clear_people += result.count
        if ground.view is None and ground.fault:
            self._tally("no ground positions", ground.fault)
        if ground.view and self._mapper.is_too_high(ground.view):
            self._tally("densities that may read too low", "they were taken from too high to resolve a crush")
        where = frame.name if not self._is_sequence else f"Frame {frame.index}, at {elapsed_s:.1f} s"
        caption = f"{where}: {result.fault or f'{result.count} found'}"
        self._busiest.offer(result.count, caption, draw, elapsed_s // _BUSY_SPELL_S if self._is_sequence else None)
        if self.ground.density.grid is None:
            self._heat.offer(result.count, caption, lambda: draw_density(frame.image, result.density, result.points))

    def _tally(self, effect: str, cause: str) -> None:
        kind = effect + re.sub(r"[-\d.]", "", cause)  # causes that differ only in a number are one
        count, first = self._faults.get(kind, (0, f"{effect}: {cause}"))
        self._faults[kind] = count + 1, first

    @property
    def faults(self) -> list[str]:
        return [f"{count} of {self.frames} frames have {text}" for count, text in self._faults.values()]

    def page(self, source_name: str, notes: list[str]) -> Report:
        report, grid = Report("Crowd count", source_name), self.ground.density.grid
        report.facts(self._facts())
        report.notes(notes)
        x_label = "seconds" if self._is_sequence else "frame"
        report.timeline("Count over time", {"people": self._counts}, x_label, "people")
        if grid is None:
            report.gallery("Density in the image", self._heat)
        else:
            add_ground_map(report, grid, self._mapper.placed_zones, self._mapper.settings.levels)
        if self.ground.zones:
            self._add_zones(report, x_label)
        report.gallery("Busiest frames", self._busiest)
        return report

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "Frames": self.frames,
            "Most people": self.most_people if self.most_people >= 0 else "unknown",
            "Mean count": f"{self._clear_people / self._clear_frames:,.1f}" if self._clear_frames else "unknown",
        }
        if self.ground.density.grid is not None:
            facts["Peak persons/m²"] = self.ground.density.grid.highest
        if self.ground.zones:
            doubted = any(zone.doubtful_frames for zone in self.ground.zones.values())
            facts["Alerts, in what was seen" if doubted else "Alerts"] = self.ground.alert_count
        return facts

    def _add_zones(self, report: Report, x_label: str) -> None:
        header = ("Name", "Highest level", "Most people", "Peak persons/m²", "In", "Out", "Doubt")
        report.table("Zones and lines", header, [list(zone.properties.values()) for zone in self.ground.zones.values()])
        alerts = [(a.zone, a.level.name.lower(), a.start_s, a.end_s, a.peak_density) for a in self.ground.alerts]
        report.table("Alerts", ("Zone", "Level", f"From ({x_label})", "To", "Peak persons/m²"), alerts)
        if self._zone_densities:
            report.timeline("Peak density of zones", self._zone_densities, x_label, "persons/m²")
