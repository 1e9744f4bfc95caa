"""Label formats with a structure of their own: VOC's XML, COCO's JSON, and two kinds of MATLAB file."""

from __future__ import annotations

import contextlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import scipy.io

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.sample import IGNORE_NAMES, Sample, corners_of
from crowd_nodes.datasets.labels.table import number, read_text
from crowd_nodes.detection.classes import PERSON_NAMES, person_classes

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OSError, NotImplementedError, zlib.error)


@contextlib.contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (*_MALFORMED, ElementTree.ParseError, scipy.io.matlab.MatReadError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not a {kind} label file: {cause}") from error


def _finite(values: object, width: int) -> Array:
    rows = np.asarray(values, float).reshape(-1, width)
    if not np.isfinite(rows).all():
        raise ValueError("a coordinate is missing or is no number")
    return rows


def read_voc(path: Path, image: Path) -> Sample:
    """People marked difficult become ignored regions, as in VOC's own scoring."""
    people, ignored = [], []
    with _parsing(path, "VOC"):
        root = ElementTree.parse(path).getroot()
        for element in root.iter():
            element.tag = element.tag.lower()
        if root.tag != "annotation":
            raise ValueError(f"its root is <{root.tag}>, not <annotation>")
        for item in root.findall("object"):
            name = item.findtext("name", "").strip().lower()
            box = [number(item.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")]
            if name in PERSON_NAMES and item.findtext("difficult", "0").strip() != "1":
                people.append(box)
            elif name in PERSON_NAMES | IGNORE_NAMES:
                ignored.append(box)
        return Sample.of_boxes(image, _finite(people, 4) - (1, 1, 0, 0), _finite(ignored, 4) - (1, 1, 0, 0))


def read_coco(path: Path) -> list[Sample]:
    """Samples whose `image` is the name in the file; none if this JSON is not COCO's. Crowds are ignored regions."""
    with _parsing(path, "COCO"):
        document = json.loads(read_text(path))
        if not isinstance(document, dict) or not {"images", "categories"} <= set(document):
            return []
        # Some tools write an id as a number in one list and as text in another.
        names = {str(category["id"]): category["name"].strip().lower() for category in document["categories"]}
        person_classes(dict(enumerate(names.values())), str(path))
        people, ignored = defaultdict(list), defaultdict(list)
        for label in document["annotations"]:
            name = names[str(label["category_id"])]
            if name in PERSON_NAMES and not label.get("iscrowd"):
                people[str(label["image_id"])].append(label["bbox"])
            elif name in PERSON_NAMES | IGNORE_NAMES:
                ignored[str(label["image_id"])].append(label["bbox"])
        return [
            Sample.of_boxes(
                Path(entry["file_name"]),
                corners_of(_finite(people[str(entry["id"])], 4)),
                corners_of(_finite(ignored[str(entry["id"])], 4)),
            )
            for entry in document["images"]
        ]


def read_shanghaitech(path: Path, image: Path) -> Sample:
    """Also DroneCrowd's `GT_*.mat`, which adds columns after x and y."""
    with _parsing(path, "ShanghaiTech"):
        points = np.asarray(scipy.io.loadmat(path)["image_info"][0, 0][0, 0][0], float)
        return Sample.of_points(image, _finite(points[:, :2], 2))


def read_dronecrowd_clip(path: Path) -> Array:
    """Rows of frame (from 0), identity, x and y."""
    with _parsing(path, "DroneCrowd"):
        rows = _finite(scipy.io.loadmat(path)["anno"][:, :6], 6)
    return np.hstack([rows[:, :2], (rows[:, 2:4] + rows[:, 4:6]) / 2])
