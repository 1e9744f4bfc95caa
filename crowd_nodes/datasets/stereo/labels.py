"""The table that says which boxes of which left images are people and which are pictures."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.table import Row, read_table

COLUMNS = ("name", "x1", "y1", "x2", "y2", "label", "distance_m", "case")
LABELS_NAME = "labels.csv"
_REQUIRED = COLUMNS[:6]
# The paper writes its labels as 1 and -1.
_IS_REAL = {"real": True, "1": True, "pseudo": False, "-1": False}


@dataclass(frozen=True, eq=False)
class Targets:
    """Parallel arrays, one row a labelled box in the rectified left image. An unknown distance is NaN."""

    xyxy: Array
    real: Array
    distance_m: Array
    case: Array

    @classmethod
    def of(
        cls, xyxy: ArrayLike = (), real: ArrayLike = (), distance_m: ArrayLike = math.nan, case: ArrayLike = ""
    ) -> Targets:
        """With no arguments, none. A single value stands for all the boxes."""
        corners = np.asarray(xyxy, np.float32).reshape(-1, 4)
        count = len(corners)
        return cls(corners, np.full(count, real, bool), np.full(count, distance_m, float), np.full(count, case, object))

    def __len__(self) -> int:
        return len(self.real)

    def rows(self, name: str) -> list[list[object]]:
        """As the cells of COLUMNS."""
        return [
            [name, *(round(float(side), 2) for side in box), "real" if real else "pseudo", round(distance_m, 3), case]
            for box, real, distance_m, case in zip(
                self.xyxy, self.real, self.distance_m.tolist(), self.case, strict=True
            )
        ]


def _parse(row: Row, columns: dict[str, int]) -> tuple[str, tuple[list[float], bool, float, str]]:
    cells = {name: row.cells[index] for name, index in columns.items() if index < len(row.cells)}
    box = row.numbers(*(columns[name] for name in COLUMNS[1:5]))
    if box[2] <= box[0] or box[3] <= box[1]:
        raise row.fault("x2 and y2 must be greater than x1 and y1")
    label = cells.get("label", "")
    if label.lower() not in _IS_REAL:
        raise row.fault(f"the label must be real or pseudo, not {label!r}")
    if not cells.get("name"):
        raise row.fault("the image's name is missing")
    distance_m = row.numbers(columns["distance_m"])[0] if cells.get("distance_m") else math.nan
    if distance_m <= 0:
        raise row.fault("distance_m must be above zero, or empty")
    return PureWindowsPath(cells["name"]).name, (box, _IS_REAL[label.lower()], distance_m, cells.get("case", ""))


def read_targets(path: Path) -> dict[str, Targets]:
    """The targets by the left image's file name."""
    table = read_table(path)
    headers = ([cell.lower().replace(" ", "_") for cell in row.cells] for row in table.headings)
    header = next((cells for cells in headers if set(_REQUIRED) <= set(cells)), None)
    if header is None:
        raise InputError(f"{path}: no header row with the columns {','.join(_REQUIRED)}")
    columns = {name: header.index(name) for name in COLUMNS if name in header}
    by_name = defaultdict(list)
    for row in table.rows:
        name, target = _parse(row, columns)
        by_name[name].append(target)
    if not by_name:
        raise InputError(f"{path}: no labelled boxes under the header")
    return {name: Targets.of(*zip(*targets, strict=True)) for name, targets in by_name.items()}
