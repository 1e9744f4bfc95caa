"""The report of `count`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Level
from crowd_nodes.crowd.mapping.mapper import Mapper
from crowd_nodes.crowd.recording import CountedFrame
from crowd_nodes.results.count.answer import answer
from crowd_nodes.results.count.summary import RunSummary
from crowd_nodes.results.count.zone_summary import Alert, ZoneSummary
from crowd_nodes.results.draw.crowd import draw_density
from crowd_nodes.results.draw.mosaic import Mosaic
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.ground_map import add_ground_map
from crowd_nodes.results.report.level_strips import add_level_strips
from crowd_nodes.results.report.page import Report
from crowd_nodes.results.wording import count_text, share_text

_CHARTED_ZONES, _STRIPS = 6, 24
_BUSY_SPELL_S = 3  # the busiest frames are not all of one moment
_ZONE_HEADER = (
    "Name",
    "Highest level",
    "Unknown",
    "Unresolved",
    "Most people",
    "Peak persons/m²",
    "In",
    "Out",
    "Doubt",
)


class CrowdReport:
    """Gathers a run frame by frame, into its summary and into the charts and pictures of the page."""

    def __init__(self, summary: RunSummary, mapper: Mapper, mosaic: Mosaic) -> None:
        self._summary, self._mapper, self._mosaic = summary, mapper, mosaic
        self._counts, self._seen = Timeline(), Timeline()
        areas = [zone.name for zone in mapper.zones if not zone.is_line]
        on_ground = [zone.name for zone in mapper.zones if not (zone.is_line or zone.in_pixels)]
        self._people = {name: Timeline() for name in areas[:_CHARTED_ZONES]}
        self._densities = {name: Timeline() for name in on_ground[:_CHARTED_ZONES]}
        self._levels = {name: Timeline() for name in on_ground[:_STRIPS]}
        self._busiest, self._blindest, self._heat = TopFrames(), TopFrames(2), TopFrames(1)
        self._start = ""

    def add(self, counted: CountedFrame, draw: Callable[[], Array]) -> None:
        result, summary = counted.result, self._summary
        if not summary.frames and counted.clock:
            self._start = counted.clock.isoformat(" ", "seconds")
        summary.add(counted)
        if counted.ground.view and self._mapper.is_too_high(counted.ground.view):
            cause = "densities that may read too low: they were taken from too high to resolve a crush"
            summary.causes.add(cause, counted.frame.index)
        timelines = (
            self._counts,
            self._seen,
            *self._people.values(),
            *self._densities.values(),
            *self._levels.values(),
        )
        for timeline, moment in itertools.product(timelines, summary.gap or ()):
            timeline.add(moment, math.nan)
        moment = summary.on_axis(counted)
        self._counts.add(moment, math.nan if result.fault else result.count, (result.low, result.high))
        self._seen.add(moment, 100 * result.visibility.seen)
        for state in counted.ground.zones:
            if state.name in self._people:
                count = state.count if state.count >= 0 else math.nan
                self._people[state.name].add(moment, count, (state.low, state.high))
            if state.name in self._densities:
                self._densities[state.name].add(moment, state.peak_density)
            if state.name in self._levels:
                self._levels[state.name].add(moment, state.level)
        self._offer_pictures(counted, draw)

    def _offer_pictures(self, counted: CountedFrame, draw: Callable[[], Array]) -> None:
        frame, result, is_sequence = counted.frame, counted.result, self._summary.is_sequence
        where = f"Frame {frame.index}, at {counted.elapsed_s:.1f} s" if is_sequence else frame.name
        caption = f"{where}: {result.fault or count_text(result.count, result.low, result.high, 'found')}"
        if result.fault:
            self._blindest.offer(-result.visibility.seen, caption, draw, result.fault)
        if result.count >= 0:
            self._busiest.offer(
                result.count, caption, draw, counted.elapsed_s // _BUSY_SPELL_S if is_sequence else None
            )
            if self._summary.density.grid is None:
                self._heat.offer(
                    result.count, caption, lambda: draw_density(frame.image, result.density, result.points)
                )

    def page(self, source_name: str, notes: list[str]) -> Report:
        summary, grid = self._summary, self._summary.density.grid
        report = Report("Crowd count", f"{source_name}, from {self._start}" if self._start else source_name)
        report.section("answer", "", lines=answer(summary, self._mapper))
        report.facts(self._facts())
        report.notes(notes)
        if grid is not None:
            mapper, densest_m = self._mapper, summary.densest.place_m if summary.densest else None
            add_ground_map(report, grid, mapper, self._mosaic, densest_m)
        x_label = "seconds" if summary.is_sequence else "frame"
        report.timeline("Count over time", {"people, with the 90% interval": self._counts}, x_label, "people")
        if summary.blind_time or (summary.mean_seen or 1) < 0.995:
            report.timeline("Share of the picture that was seen", {"seen": self._seen}, x_label, "%")
        if len(summary.venue) > 1:
            rows = (
                (each.name, count_text(each.people, each.low, each.high), share_text(each.seen))
                for each in summary.venue
            )
            report.table("The whole flight, each piece of ground counted once", ("Zone", "People", "Seen"), rows)
        if summary.zones:
            self._add_zones(report, x_label)
        if grid is None:
            report.gallery("Density in the image", self._heat)
        report.gallery("Busiest frames", self._busiest)
        report.gallery("Blind frames", self._blindest)
        return report

    def _facts(self) -> dict[str, object]:
        summary = self._summary
        mean, seen = summary.mean_count, summary.mean_seen
        mean_text = "unknown" if mean is None else f"{mean:,.1f}"
        facts: dict[str, object] = {
            "Frames": summary.frames,
            "Mean count, when not blind" if summary.blind_time else "Mean count": mean_text,
            "Blind": summary.blind_text,
        }
        if seen is not None and seen < 0.995:
            facts["Picture seen, when not blind"] = share_text(seen)
        if summary.density.grid is not None:
            facts["Peak persons/m²"] = summary.density.grid.highest
        if summary.zones and self._levels:  # lines and zones in pixels can raise no alert
            facts[self._alerts_title] = summary.alert_count
        return facts

    @property
    def _alerts_title(self) -> str:
        return "Alerts, in what was seen" if any(zone.doubt for zone in self._summary.zones.values()) else "Alerts"

    def _add_zones(self, report: Report, x_label: str) -> None:
        report.table("Zones and lines", _ZONE_HEADER, map(self._zone_row, self._summary.zones.values()))
        if self._levels:
            add_level_strips(report, self._levels, x_label)
            header = ("Zone", "Level", "From", "To", "Peak persons/m²", "End")
            report.table(self._alerts_title, header, map(_alert_row, self._summary.alerts))
        if self._people:
            report.timeline("People in zones, with the 90% interval", self._people, x_label, "people")
        if self._densities and self._summary.density.grid is not None:
            report.timeline("Peak density of zones", self._densities, x_label, "persons/m²")

    def _zone_row(self, zone: ZoneSummary) -> tuple[object, ...]:
        last, fullest = zone.last, zone.fullest
        blind = (self._summary.time_text(zone.share_at(level)) for level in (Level.UNKNOWN, Level.UNRESOLVED))
        level = None if last.is_line else zone.highest_level.name.lower()
        most = None if last.is_line else count_text(fullest.count, fullest.low, fullest.high)
        return last.name, level, *blind, most, zone.peak_density, last.crossings_in, last.crossings_out, zone.doubt


def _alert_row(alert: Alert) -> tuple[object, ...]:
    return alert.zone, alert.level.name.lower(), alert.start.text, alert.end.text, alert.peak_density, alert.ending
