"""The report's strips of each zone's level over time."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np

from crowd_nodes.common.zone import Level
from crowd_nodes.results.draw.density_map import LEVEL_COLOURS
from crowd_nodes.results.report.charts import Axis
from crowd_nodes.results.report.collect import Timeline
from crowd_nodes.results.report.page import Report


def add_level_strips(report: Report, levels: Mapping[str, Timeline], x_label: str) -> None:
    """Where a long run is merged, an alert shows before blind time does, and blind time before normal."""
    strips = []
    for name, timeline in levels.items():
        x, lowest, _, highest, has_gap = timeline.columns()
        shown = np.where(highest > Level.NORMAL, highest, np.where(has_gap, Level.UNKNOWN, lowest))
        axis = Axis(x_label, x[0], x[-1] + (np.median(np.diff(x)) if len(x) > 1 else 1), 56, 940)
        edges = [*axis.place(x).tolist(), axis.end]
        spells = []
        for level, group in itertools.groupby(range(len(x)), shown.__getitem__):
            rows = list(group)
            spells.append((Level(int(level)), edges[rows[0]], round(max(edges[rows[-1] + 1] - edges[rows[0]], 1), 1)))
        # A short spell is drawn wider than it is, and normal must not cover it.
        spells.sort(key=lambda spell: spell[0] is not Level.NORMAL)
        strips.append(
            (name, [(LEVEL_COLOURS[level], level.name.lower(), start, width) for level, start, width in spells])
        )
    legend = [(colour, level.name.lower()) for level, colour in LEVEL_COLOURS.items()]
    report.section("level_strips", "Levels over time", x=axis, strips=strips, legend=legend)
