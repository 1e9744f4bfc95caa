"""Figures as a table in the terminal, and as a JSON file."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from crowd_nodes.common.output import write_whole


def table_lines(groups: Mapping[str, Mapping[str, float]]) -> list[str]:
    """A header, and a row for each group. All groups have the same figures."""
    names = list(next(iter(groups.values())))
    widths, first = [max(len(name), 6) + 2 for name in names], max(14, *map(len, groups))
    table: list[tuple[str, Iterable[Any]]] = [("", names), *((group, row.values()) for group, row in groups.items())]
    lines = []
    for group, values in table:
        cells = (f"{value:.1f}" if isinstance(value, float) else str(value) for value in values)
        lines.append(group.ljust(first) + "".join(map(str.rjust, cells, widths)))
    return lines


def write_scores(path: Path, figures: Mapping[str, Any]) -> None:
    """Figures, or groups of them. JSON has no NaN, so an undefined one is null."""

    def known(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: known(inner) for name, inner in value.items()}
        return None if math.isnan(value) else value

    write_whole(path, json.dumps(known(figures), indent=2) + "\n")
