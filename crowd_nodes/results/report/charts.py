"""The geometry of the report's line charts, which the template draws as SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array
from crowd_nodes.results.report.collect import Timeline

_MAX_CURVE_POINTS = 500


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto the drawing's units from `start` to `end`."""

    label: str
    low: float
    high: float
    start: float
    end: float

    def place(self, values: ArrayLike) -> Array:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray((self.start + share * (self.end - self.start)).round(1))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        step = round_step((self.high - self.low) / 6)
        values = np.arange(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1) * step
        return [(float(self.place(value)), f"{value:.10g}") for value in values]


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on that is no less than a value."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


@dataclass(frozen=True)
class Series:
    name: str
    line: str
    band: str = ""


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: list[Series] = field(default_factory=list)
    unknown: list[tuple[float, float]] = field(default_factory=list)


def _runs(mask: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.r_[False, mask, False]))
    return [slice(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def svg_path(x: Array, y: Array) -> str:
    """One stroke. It ends with a step of no length, so that a lone point shows as a dot."""
    return "M" + "L".join(f"{a:g} {b:g}" for a, b in zip(x, y, strict=True)) + "h0"


def timeline_chart(timelines: Mapping[str, Timeline], x_label: str, y_label: str) -> Chart:
    columns = {name: timeline.columns() for name, timeline in timelines.items()}
    times = np.concatenate([[], *(x for x, *_ in columns.values())])
    values = np.concatenate([[0, 1], *(np.r_[low, high] for _, low, _, high, _ in columns.values())])
    first, last = (times.min(), times.max()) if len(times) else (0, 0)
    chart = Chart(
        Axis(x_label, first, last if last > first else first + 1, 56, 940),
        Axis(y_label, 1.08 * np.nanmin(values), 1.08 * np.nanmax(values), 250, 12),
    )
    for name, (x, low, mean, high, unknown) in columns.items():
        across, runs = chart.x.place(x), _runs(np.isfinite(mean))
        line = "".join(svg_path(across[run], chart.y.place(mean[run])) for run in runs)
        edges = [(np.r_[across[run], across[run][::-1]], np.r_[low[run], high[run][::-1]]) for run in runs]
        chart.series.append(Series(name, line, "".join(svg_path(a, chart.y.place(b)) + "Z" for a, b in edges)))
        # With several series, one being unknown says nothing of the others: its line just has a gap.
        if len(columns) == 1:
            ends = np.r_[across[:1], (across[1:] + across[:-1]) / 2, chart.x.end]
            chart.unknown.extend((ends[run.start], max(ends[run.stop] - ends[run.start], 1)) for run in _runs(unknown))
    return chart


def precision_recall_chart(curves: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Chart:
    chart = Chart(Axis("recall", 0, 1, 56, 560), Axis("precision", 0, 1, 370, 12))
    for name, (recall, precision) in curves.items():
        x, y = chart.x.place(recall), chart.y.place(precision)
        if not len(x):
            chart.series.append(Series(name, ""))
            continue
        # Even steps along the curve, not through the list, most of which is a tail of low scores.
        length = np.cumsum(np.hypot(np.diff(x, prepend=x[:1]), np.diff(y, prepend=y[:1])))
        kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], _MAX_CURVE_POINTS)))
        chart.series.append(Series(name, svg_path(x[kept], y[kept])))
    return chart
