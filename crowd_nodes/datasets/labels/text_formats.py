"""Label formats that are rows of text: point CSV, YOLO, VisDrone, KITTI and Penn-Fudan."""

from __future__ import annotations

import dataclasses
import math
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels.sample import IGNORE_NAMES, Sample, corners_of
from crowd_nodes.datasets.labels.table import Row, Table, number, read_table, read_text
from crowd_nodes.detection.classes import PERSON_NAMES
from crowd_nodes.media.images import image_size

_NAME_COLUMNS = ("name", "image", "file", "filename", "file_name", "image_name", "path")
_PENN_FUDAN_BOX = re.compile(r"\(Xmax, Ymax\)\s*:\s*\((\d+), (\d+)\) - \((\d+), (\d+)\)", re.IGNORECASE)


def read_rows(path: Path, image: Path, person_classes: frozenset[int] | None) -> Sample:
    """One image's text file. Its columns tell the format. `person_classes` are YOLO's, if the set names them."""
    text = read_text(path)
    if "pascal annotation version" in text[:100].lower():
        return Sample.of_boxes(image, np.array(_PENN_FUDAN_BOX.findall(text), float).reshape(-1, 4) - (1, 1, 0, 0))
    table = read_table(path)
    columns, rows = _under_header(table)
    if columns and not {"w", "width"} & set(columns):
        return Sample.of_points(image, [row.numbers(columns["x"], columns["y"]) for row in rows])
    if not table.rows:
        if table.headings and not columns:
            raise table.headings[0].fault("no numbers, and no header that names x and y")
        return Sample.of_boxes(image, ())
    first = table.rows[0]
    if len(first.cells) == 2:
        return _bare_points(image, table.rows)
    if len(first.cells) >= 15 and math.isnan(number(first.cells[0])):
        return _kitti(image, table.rows)
    if len(first.cells) == 8:
        return _visdrone(image, table.rows)
    if len(first.cells) in (5, 6):
        return _yolo(image, table.rows, person_classes)
    raise first.fault(f"{len(first.cells)} columns match no format: x,y has 2, YOLO 5, VisDrone 8 and KITTI 15")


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


def read_named_points(path: Path) -> dict[str, list[list[float]]]:
    """A whole set's `name,x,y` table; empty for any other table. A row with a name alone is an empty image."""
    columns, rows = _under_header(read_table(path))
    name = next((columns[key] for key in _NAME_COLUMNS if key in columns), None)
    if name is None:
        return {}
    points: dict[str, list[list[float]]] = defaultdict(list)
    for row in rows:
        if name >= len(row.cells) or not row.cells[name]:
            raise row.fault("no image name")
        labelled = any(row.cells[columns[axis] : columns[axis] + 1] not in ([], [""]) for axis in "xy")
        points[row.cells[name]] += [row.numbers(columns["x"], columns["y"])] if labelled else []
    return points


def _bare_points(image: Path, rows: list[Row]) -> Sample:
    for row in rows:
        if len(row.cells) > 2:
            raise row.fault(f"{len(row.cells)} values in a table of x,y")
    return Sample.of_points(image, [row.numbers(0, 1) for row in rows])


def _visdrone(image: Path, rows: list[Row]) -> Sample:
    values = np.array([row.numbers(*range(6)) for row in rows])
    boxes, category = corners_of(values[:, :4]), values[:, 5]
    return Sample.of_boxes(image, boxes[np.isin(category, (1, 2))], boxes[category == 0])


def _yolo(image: Path, rows: list[Row], person_classes: frozenset[int] | None) -> Sample:
    values = np.array([row.numbers(*range(5)) for row in rows])
    for row, value in zip(rows, values, strict=True):
        if value[1:].max() > 1.5 or value[3:].min() < 0 or len(row.cells) > 6:
            raise row.fault("a YOLO row is a class, then centre x, centre y, width and height as fractions of 1")
    if person_classes is None and values[:, 0].any():
        raise InputError(f"{rows[0].path}: has classes other than 0, and no data.yaml or classes.txt names them")
    people = values[np.isin(values[:, 0], list(person_classes or {0})), 1:] * np.tile(image_size(image), 2)
    people[:, :2] -= people[:, 2:] / 2
    return Sample.of_boxes(image, corners_of(people))


def _kitti(image: Path, rows: list[Row]) -> Sample:
    people = [row for row in rows if row.cells[0].lower() in PERSON_NAMES]
    ignored = [row.numbers(4, 5, 6, 7) for row in rows if row.cells[0].lower() in IGNORE_NAMES]
    sample = Sample.of_boxes(image, [row.numbers(4, 5, 6, 7) for row in people], ignored)
    # The label's position is between the feet; the range is to the middle of the body.
    ranges = [math.hypot(x, y - height / 2, z) for height, x, y, z in (row.numbers(8, 11, 12, 13) for row in people)]
    return dataclasses.replace(sample, distance_m=np.array(ranges))
