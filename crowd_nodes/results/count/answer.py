"""The few sentences with which the report opens."""

from __future__ import annotations

from collections.abc import Iterator

import shapely

from crowd_nodes.common.zone import Level
from crowd_nodes.crowd.mapping.mapper import Mapper
from crowd_nodes.results.count.summary import Densest, RunSummary
from crowd_nodes.results.wording import share_text

_NAMED_ZONES = 5


def answer(summary: RunSummary, mapper: Mapper) -> dict[str, str]:
    """By heading. What was not seen is always among them."""
    lines = {}
    if summary.venue:
        lines["People in all"] = f"{summary.venue_total}, with each piece of ground that was seen counted once."
    when = f", {summary.fullest_at.phrase}" if summary.fullest_at else ""
    lines["Most in one frame"] = f"{summary.most_people}{when}."
    if densest := summary.densest:
        lines["Densest"] = f"{densest.per_m2:.1f} persons/m², {densest.moment.phrase}, {_place(densest, mapper)}."
    if summary.zones and any(not (zone.is_line or zone.in_pixels) for zone in mapper.zones):
        lines["Alerts"] = _alerts(summary)
    lines["Not seen"] = " ".join(_unseen(summary, mapper)) or "No frame was blind."
    return lines


def _place(densest: Densest, mapper: Mapper) -> str:
    east_m, north_m = densest.place_m
    place = f"at east {east_m:,.0f} m, north {north_m:,.0f} m on the map"
    if mapper.origin:
        place = "at latitude {:.6f}, longitude {:.6f}".format(*mapper.origin.to_degrees(densest.place_m)[0])
    inside = [zone.name for zone in mapper.placed_zones if shapely.contains_xy(zone.shape, east_m, north_m)]
    return f"in {inside[0]}, {place}" if inside else place


def _alerts(summary: RunSummary) -> str:
    if not summary.alerts:
        return "None in what was seen." if any(zone.doubt for zone in summary.zones.values()) else "None."
    worst = max(summary.alerts, key=lambda alert: (alert.level, alert.peak_density))
    spell = worst.start.phrase if worst.start == worst.end else f"from {worst.start.text} to {worst.end.text}"
    which = f"{summary.alert_count:,} alerts. The worst" if summary.alert_count > 1 else "One alert"
    return f"{which}: {worst.level.name.lower()} in {worst.zone}, {spell}."


def _unseen(summary: RunSummary, mapper: Mapper) -> Iterator[str]:
    if summary.blind_time:
        yield f"Blind {'time' if summary.is_sequence else 'images'}: {summary.blind_text}."
    if (seen := summary.mean_seen) is not None and seen < 0.995:
        yield f"In the usable frames, {share_text(1 - seen)} of the picture was not seen."
    shares = {
        zone.name: sum(summary.zones[zone.name].share_at(level) for level in (Level.UNKNOWN, Level.UNRESOLVED))
        for zone in mapper.zones
        if zone.name in summary.zones and not (zone.is_line or zone.in_pixels)
    }
    worst = sorted(filter(shares.get, shares), key=shares.__getitem__, reverse=True)
    if worst:
        listed = "; ".join(f"{name}, {share_text(shares[name])}" for name in worst[:_NAMED_ZONES])
        more = f"; and {len(worst) - _NAMED_ZONES} more" * (len(worst) > _NAMED_ZONES)
        yield f"Zones with no known level, and for how much of the run: {listed}{more}."
