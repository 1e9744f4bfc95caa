"""YOLO's rows (boxes, outlines and poses), and the files that name their classes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import yaml

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels.marks import Box, Mark, Marked, bounds
from crowd_nodes.datasets.labels.table import Row, read_names, read_text

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_MOST = 1.5  # a box may hang over the edge of its image
_FORM = "a YOLO row is a class, then centre x, centre y, width and height, or an outline, as fractions of 1"


@dataclass(frozen=True)
class Classes:
    names: dict[int, str]
    has_poses: bool = False


def read_classes(path: Path) -> Classes | None:
    """None for a file of any other kind."""
    if path.name.lower() in _NAME_LISTS:
        return Classes(dict(enumerate(read_names(path))))
    if path.suffix.lower() not in (".yaml", ".yml"):
        return None
    try:
        document = yaml.load(read_text(path).expandtabs(2), yaml.BaseLoader)
        names = document.get("names") if isinstance(document, dict) else None
        if not names or isinstance(names, str):
            return None
        numbered = enumerate(names) if isinstance(names, list) else names.items()
        return Classes({int(index): str(name) for index, name in numbered}, "kpt_shape" in document)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{path}: not a YAML file with a list of class names: {' '.join(str(error).split())}"
        ) from error


def read_yolo(path: Path, image: Path, rows: list[Row], classes: Classes | None) -> Marked:
    """Where no file names the classes, each is called by its number."""
    marks = []
    for row in rows:
        number, *values = row.numbers(*range(max(len(row.cells), 5)))
        box = _box(row, values, bool(classes and classes.has_poses))
        if not number.is_integer() or (classes and number not in classes.names):
            raise row.fault(f"the set names no class {number:g}")
        marks.append(Mark(classes.names[int(number)] if classes else str(int(number)), box))
    return Marked(image, marks, path, classes=tuple(classes.names.values()) if classes else ("0",), in_percent=True)


def _box(row: Row, values: list[float], has_poses: bool) -> Box:
    joints = values[4:]
    # Each joint is x, y and a visibility of 0, 1 or 2. An outline has an even count of values.
    is_pose = len(joints) % 3 == 0 and set(joints[2::3]) <= {0, 1, 2} and (len(joints) % 2 or 2 in joints)
    if len(values) <= 5 or has_poses or is_pose:
        x, y, width, height = (100 * value for value in values[:4])
        if max(values[:4]) <= _MOST and min(width, height) >= 0:
            return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(values) % 2 == 0 and max(values) <= _MOST:
        return bounds([100 * value for value in values])
    raise row.fault(_FORM)
