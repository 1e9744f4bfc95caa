"""Rows of text: point tables, JHU-Crowd, VisDrone, KITTI and Penn-Fudan. YOLO's rows are passed on to `yolo`."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from crowd_nodes.datasets.labels.formats import yolo
from crowd_nodes.datasets.labels.marks import Mark, Marked, bounds, heads
from crowd_nodes.datasets.labels.table import Row, Table, number, read_table, read_text

_NAME_COLUMNS = ("name", "image", "file", "filename", "file_name", "image_name", "path")
_PENN_FUDAN_BOX = re.compile(r"\(Xmax, Ymax\)\s*:\s*\((\d+), (\d+)\) - \((\d+), (\d+)\)", re.IGNORECASE)
_VISDRONE_CLASSES = {0: "ignored", 1: "pedestrian", 2: "people"}


def read_rows(path: Path, image: Path, yolo_classes: Callable[[Path], yolo.Classes | None]) -> Marked:
    """One image's text file. Its columns tell the format."""
    text = read_text(path)
    if "pascal annotation version" in text[:100].lower():
        boxes = [[int(side) for side in box] for box in _PENN_FUDAN_BOX.findall(text)]
        return Marked(image, [Mark("person", (x1 - 1, y1 - 1, x2, y2)) for x1, y1, x2, y2 in boxes], path)
    table = read_table(path)
    columns, rows = _under_header(table)
    if columns and not {"w", "width"} & set(columns):
        return Marked(image, heads([row.numbers(columns["x"], columns["y"]) for row in rows]), path)
    if not table.rows:
        if table.headings and not columns:
            raise table.headings[0].fault("no numbers, and no header that names x and y")
        return Marked(image, [], path)
    return _by_columns(path, image, table.rows, yolo_classes)


def _by_columns(
    path: Path, image: Path, rows: list[Row], yolo_classes: Callable[[Path], yolo.Classes | None]
) -> Marked:
    first = [number(cell) for cell in rows[0].cells]
    in_pixels = any(value > 2 for value in first[1:5]) or all(value.is_integer() for value in first)
    if len(first) == 2 or (len(first) == 6 and in_pixels and first[4] in (1, 2, 3) and first[5] in (0, 1)):
        # After x and y, JHU-Crowd has the head's width and height, its occlusion and its blur.
        for row in rows:
            if len(row.cells) != len(first):
                raise row.fault(f"{len(row.cells)} values where the first row has {len(first)}")
        return Marked(image, heads([row.numbers(0, 1) for row in rows]), path)
    if len(first) >= 15 and math.isnan(first[0]):
        return Marked(image, [_kitti(row) for row in rows], path, classes=("Pedestrian",))
    if len(first) == 8 and in_pixels:
        return Marked(image, [_visdrone(row) for row in rows], path, classes=("pedestrian",))
    if len(first) >= 5:
        return yolo.read_yolo(path, image, rows, yolo_classes(path))
    raise rows[0].fault(f"{len(first)} columns match no format: x,y has 2, YOLO 5, JHU 6, VisDrone 8 and KITTI 15")


def _under_header(table: Table) -> tuple[dict[str, int], list[Row]]:
    """Column numbers by lower-case name, and every row below; both empty unless a header names x and y."""
    for place, header in enumerate(table.headings):
        columns = {cell.lower(): column for column, cell in enumerate(header.cells)}
        if {"x", "y"} <= set(columns):
            rows = table.headings[place + 1 :] + table.rows
            for row in rows:
                if len(row.cells) > len(header.cells):
                    raise row.fault(f"{len(row.cells)} values under a header of {len(header.cells)}")
            return columns, rows
    return {}, []


def read_named_points(path: Path) -> list[Marked]:
    """A whole set's `name,x,y` table; empty for any other table. A row with a name alone is an empty image."""
    columns, rows = _under_header(read_table(path))
    name = next((columns[key] for key in _NAME_COLUMNS if key in columns), None)
    if name is None:
        return []
    points: dict[str, list[list[float]]] = defaultdict(list)
    for row in rows:
        if name >= len(row.cells) or not row.cells[name]:
            raise row.fault("no image name")
        labelled = any(row.cells[columns[axis] : columns[axis] + 1] not in ([], [""]) for axis in "xy")
        points[row.cells[name]] += [row.numbers(columns["x"], columns["y"])] if labelled else []
    return [Marked(Path(image), heads(found), path) for image, found in points.items()]


def _visdrone(row: Row) -> Mark:
    left, top, width, height, category = row.numbers(0, 1, 2, 3, 5)
    return Mark(_VISDRONE_CLASSES.get(int(category), "vehicle"), (left, top, left + width, top + height))


def _kitti(row: Row) -> Mark:
    height, x, y, z = row.numbers(8, 11, 12, 13)
    # The label's position is between the feet; the range is to the middle of the body.
    return Mark(row.cells[0], bounds(row.numbers(4, 5, 6, 7)), distance_m=math.hypot(x, y - height / 2, z))
