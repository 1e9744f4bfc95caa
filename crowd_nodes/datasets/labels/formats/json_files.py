"""JSON: COCO, LabelMe and NWPU-Crowd. Label Studio's has a module of its own."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

from crowd_nodes.datasets.labels.formats import label_studio
from crowd_nodes.datasets.labels.formats.parsing import parsing
from crowd_nodes.datasets.labels.marks import DRAFT_FLAG, NOWHERE, Box, Mark, Marked, bounds, heads, point
from crowd_nodes.datasets.labels.table import read_text


def read_json(path: Path) -> list[Marked]:
    """Each `image` is the name in the file. Nothing, if this JSON holds no labels."""
    with parsing(path, "JSON"):
        document = json.loads(read_text(path))
    if isinstance(document, list):
        with parsing(path, "Label Studio"):
            return label_studio.read_tasks(path, document)
    for kind, keys, read in _KINDS:
        if isinstance(document, dict) and keys <= set(document):
            with parsing(path, kind):
                return read(path, document)
    return []


def _coco(path: Path, document: dict[str, Any]) -> list[Marked]:
    # Some tools write an id as a number in one list and as text in another.
    names = {str(category["id"]): str(category["name"]).strip() for category in document["categories"]}
    marks = defaultdict(list)
    for label in document["annotations"]:
        doubtful = any(label.get(flag) not in (None, 0, "0") for flag in ("iscrowd", "ignore"))
        marks[str(label["image_id"])].append(Mark(names[str(label["category_id"])], _coco_box(label), doubtful))
    if marks and not marks.keys() & {str(entry["id"]) for entry in document["images"]}:
        raise ValueError("no annotation has the id of an image")
    classes = tuple(names.values())
    return [Marked(Path(one["file_name"]), marks[str(one["id"])], path, classes=classes) for one in document["images"]]


def _coco_box(label: dict[str, Any]) -> Box:
    joints = label.get("keypoints") or []
    if len(joints) == 3:  # a head point
        return point(float(joints[0]), float(joints[1]))
    if label.get("bbox"):
        left, top, width, height = map(float, label["bbox"])
        return left, top, left + width, top + height
    outlines = label.get("segmentation")
    return bounds([value for outline in outlines for value in outline]) if isinstance(outlines, list) else NOWHERE


def _labelme(path: Path, document: dict[str, Any]) -> list[Marked]:
    marks: list[Mark] = []
    parts: dict[tuple[str, object], list[list[float]]] = defaultdict(list)
    for shape in document["shapes"]:
        name, kind = str(shape["label"]).strip(), shape.get("shape_type") or "polygon"
        if kind in ("point", "points"):
            marks += [Mark(name, point(float(x), float(y))) for x, y in shape["points"]]
        elif kind == "polygon" and shape.get("group_id") is not None:  # one person, in several pieces
            parts[name, shape["group_id"]] += shape["points"]
        else:
            marks.append(Mark(name, _labelme_box(kind, shape["points"])))
    marks += [Mark(name, bounds(outline)) for (name, _), outline in parts.items()]
    size = (int(document["imageWidth"]), int(document["imageHeight"])) if document.get("imageWidth") else None
    is_draft = bool((document.get("flags") or {}).get(DRAFT_FLAG))
    # Renaming both files leaves the old name inside, so the label file's own name decides.
    written = PureWindowsPath(document["imagePath"])
    return [Marked(Path(*written.parts[:-1], path.stem + written.suffix), marks, path, size=size, is_draft=is_draft)]


def _labelme_box(kind: str, points: list[list[float]]) -> Box:
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points)
        return x - radius, y - radius, x + radius, y + radius
    return NOWHERE if kind in ("line", "linestrip") else bounds(points)


def _nwpu(path: Path, document: dict[str, Any]) -> list[Marked]:
    return [Marked(Path(document["img_id"]), heads(document["points"]), path)]


_KINDS = (
    ("COCO", {"images", "categories"}, _coco),
    ("LabelMe", {"shapes", "imagePath"}, _labelme),
    ("NWPU-Crowd", {"img_id", "points"}, _nwpu),
)
