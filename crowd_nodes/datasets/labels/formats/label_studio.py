"""Label Studio's exports: JSON, JSON-MIN, and CSV, whose cells hold the same regions as JSON-MIN."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from crowd_nodes.datasets.labels.formats.parsing import parsing
from crowd_nodes.datasets.labels.marks import NOWHERE, Box, Mark, Marked, bounds, point, turned
from crowd_nodes.datasets.labels.table import MAX_LABEL_BYTES, read_table, read_text
from crowd_nodes.media.images import IMAGE_SUFFIXES

_FLAT_KEY = "annotation_id"
_HEAD_LENGTH = 4000


def read_csv(path: Path) -> list[Marked]:
    """Nothing for any other table."""
    if not re.search("annotation.?id", read_text(path)[:_HEAD_LENGTH], re.IGNORECASE):
        return []
    csv.field_size_limit(MAX_LABEL_BYTES)  # one cell holds a whole crowd
    table = read_table(path)
    rows = iter(table.headings + table.rows)
    headers = ([re.sub(r"\W+", "_", cell.lower()) for cell in row.cells] for row in rows)
    header = next((names for names in headers if _FLAT_KEY in names), [])
    tasks = [dict(zip(header, row.cells, strict=False)) for row in rows]
    of_regions = {key for task in tasks for key, cell in task.items() if '[{"' in cell}
    with parsing(path, "Label Studio"):
        return read_tasks(
            path, [task | {key: json.loads(task.get(key) or "[]") for key in of_regions} for task in tasks]
        )


def read_tasks(path: Path, tasks: list[Any]) -> list[Marked]:
    """A task that nobody submitted is left out, and so are predictions. Of several submissions, the last counts."""
    found = {}
    for task in (each for each in tasks if isinstance(each, dict)):
        if "data" in task and "annotations" in task:
            submitted = [each for each in task["annotations"] if not each.get("was_cancelled")]
            if submitted:
                found[_image(task["data"].values())] = _marks(_regions(submitted[-1]["result"]))
        elif task.get(_FLAT_KEY):
            lists = (value for value in task.values() if isinstance(value, list))
            found[_image(task.values())] = _marks(each for value in lists for each in value if isinstance(each, dict))
    return [Marked(image, marks, path, in_percent=True) for image, marks in found.items()]


def _image(values: Iterable[object]) -> Path:
    """Only the address's path is used: nothing is fetched, and a signed address's secrets are dropped."""
    for address in (urlsplit(value) for value in values if isinstance(value, str)):
        name = PurePosixPath(parse_qs(address.query).get("d", [unquote(address.path)])[0])
        if name.suffix.lower() in IMAGE_SUFFIXES:
            return Path(name)
    raise ValueError("a task names no image")


def _regions(results: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    """A region's shape and its class may come as two results with one id."""
    merged: dict[object, dict[str, Any]] = {}
    for place, result in enumerate(results):
        sizes = {key: value for key, value in result.items() if key.startswith("original_")}
        merged.setdefault(result.get("id", place), sizes).update(result.get("value", {}))
    return merged.values()


def _marks(regions: Iterable[dict[str, Any]]) -> list[Mark]:
    marks = []
    for region in regions:
        names = next((value for key, value in region.items() if key.endswith("labels")), None)
        if names is not None or "x" in region or "points" in region:
            marks.append(Mark(str(names[0]).strip() if names else "unnamed", _box(region)))
    return marks


def _box(region: dict[str, Any]) -> Box:
    if "points" in region:
        return bounds(region["points"])
    if "x" not in region:
        return NOWHERE
    x, y = float(region["x"]), float(region["y"])
    if "radiusX" in region:
        box = x - region["radiusX"], y - region["radiusY"], x + region["radiusX"], y + region["radiusY"]
    elif "height" in region:
        box = x, y, x + region["width"], y + region["height"]
    else:
        return point(x, y)
    if not region.get("rotation"):
        return bounds(box)
    # It turns in pixels, about (x, y).
    scale = np.array([region["original_width"], region["original_height"]] * 2, float)
    in_pixels = turned(bounds(box * scale), region["rotation"], (x * scale[0], y * scale[1]))
    return bounds(in_pixels / scale)
