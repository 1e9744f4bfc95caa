"""A report, built section by section."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jinja2
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array
from crowd_nodes.common.output import write_whole
from crowd_nodes.results.report.charts import precision_recall_chart, timeline_chart
from crowd_nodes.results.report.collect import Picture, Timeline, TopFrames

MAX_TABLE_ROWS = 300


class Report:
    """Sections appear in the order of the calls. All text is escaped, and the page runs no script."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._heading = {"title": title, "subtitle": subtitle}
        self._sections: list[dict[str, object]] = []

    def section(self, kind: str, title: str, **content: object) -> None:
        """Add what the template's macro named `kind` draws."""
        self._sections.append({"kind": kind, "title": title, "content": content})

    def facts(self, facts: Mapping[str, object]) -> None:
        self.section("facts", "", facts={name: _text(value) for name, value in facts.items()})

    def notes(self, notes: Iterable[str]) -> None:
        if lines := list(itertools.islice(notes, MAX_TABLE_ROWS)):
            self.section("notes", "", notes=lines)

    def timeline(self, title: str, timelines: Mapping[str, Timeline], x_label: str, y_label: str) -> None:
        self.section("chart", title, chart=timeline_chart(timelines, x_label, y_label))

    def precision_recall(self, curves: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> None:
        """Curves by name, each as (recall, precision) from 0 to 1."""
        self.section("chart", "Precision and recall", chart=precision_recall_chart(curves))

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self._table(title, header, [[(value, 0.0) for value in row] for row in rows])

    def confusion(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A table whose whole numbers are shaded by their share of the row."""
        shaded = []
        for row in rows:
            counts = [int(value) if isinstance(value, numbers.Integral) else 0 for value in row]
            shaded.append([(value, count / max(sum(counts), 1)) for value, count in zip(row, counts, strict=True)])
        self._table(title, header, shaded)

    def _table(self, title: str, header: Sequence[str], rows: list[list[tuple[object, float]]]) -> None:
        shown = rows[:MAX_TABLE_ROWS]
        numeric = [any(isinstance(value, numbers.Real) for value, _ in column) for column in zip(*shown, strict=True)]
        cells = [[(_text(value), share) for value, share in row] for row in shown]
        self.section("table", title, header=header, numeric=numeric, rows=cells, left_out=len(rows) - len(shown))

    def gallery(self, title: str, frames: TopFrames) -> None:
        if pictures := frames.pictures:
            self.section("gallery", title, pictures=pictures)

    def picture(self, title: str, bgr: Array, caption: str = "") -> None:
        self.section("gallery", title, pictures=[Picture.of(bgr, caption)])

    def write(self, path: Path) -> None:
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        page = templates.get_template("page.html.jinja").render(sections=self._sections, **self._heading)
        write_whole(path, page)


def _text(value: object) -> str:
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if isinstance(value, numbers.Real):
        return "\N{EN DASH}" if math.isnan(value) else f"{float(value):,.2f}"
    return "\N{EN DASH}" if value is None else str(value)
