"""The layouts in which other makers' detectors give their boxes. One that is not understood never reads as nobody."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.detection.classes import person_classes

_STRIDE_SETS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32))
_USUAL_EXTRAS = (0, 32, 34, 51)  # nothing, a mask's coefficients, or COCO's 17 joints with or without a visibility
_FRACTION_LIMIT = 2.0  # no box in pixels lies wholly this near the corner
_ROUNDING = 1e-3


class UnknownOutput(Exception):
    """Its message says what does not fit."""


class Decoded(NamedTuple):
    """Every candidate for a person, in the pixels of the network's input."""

    xyxy: Array
    score: Array
    is_detr: bool = False


@dataclass(frozen=True)
class ExportInfo:
    """What the exporter stored. Without class names, `classes` is None and people are class 0, as in COCO."""

    people: list[int]
    classes: int | None
    has_extras: bool
    is_detr: bool
    size_px: int

    @classmethod
    def of(cls, metadata: Mapping[str, str], path: Path) -> ExportInfo:
        task = metadata.get("task", "detect")
        if task not in ("detect", "pose", "segment"):
            raise InputError(f"{path}: its task is {task}; export a model whose task is detect, pose or segment")
        try:
            names = yaml.safe_load(metadata.get("names", "[person]"))
            people = person_classes(names if isinstance(names, dict) else dict(enumerate(names)), str(path))
            size_px = int(np.max(yaml.safe_load(metadata.get("imgsz", "0"))))
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise InputError(f"{path}: its class names or its image size cannot be read") from error
        model = metadata.get("head", "") + metadata.get("description", "").partition(" trained on ")[0]
        classes = len(names) if "names" in metadata else None
        return cls(people, classes, task != "detect", "detr" in model.lower(), min(size_px, 4096))

    def fits(self, extras: int) -> bool:
        """Whether so many more values may follow a box's own."""
        return extras >= 0 if self.has_extras else extras in _USUAL_EXTRAS

    def fits_scores(self, count: int) -> bool:
        return count > 0 if self.classes is None else self.fits(count - self.classes)


def decode(output: Array, width: int, height: int, info: ExportInfo) -> Decoded:
    """The first image's people. The shape tells the layout, and the values must bear it out."""
    if output.ndim != 3 or output.shape[2] < 5 or not np.isfinite(output[0]).all():
        raise UnknownOutput("it must be finite numbers, in rows of at least five for each image")
    rows = output[0]
    cells = {sum(width * height // stride**2 for stride in strides) for strides in _STRIDE_SETS}
    if rows.shape[1] in cells and info.fits_scores(len(rows) - 4):  # YOLOv8: no objectness, and a column a box
        return _in_pixels(_corners(rows[:4].T), _probabilities(rows[4:][info.people]).max(axis=0))
    if len(rows) / 3 in cells and info.fits_scores(rows.shape[1] - 5):  # YOLOv5: three anchors a cell
        best_class = _probabilities(rows[:, 5:][:, info.people]).max(axis=1)
        return _in_pixels(_corners(rows), _probabilities(rows[:, 4]) * best_class)
    if info.is_detr or _are_fractions(rows[:, :4]):
        return _detr(rows, np.array([width, height] * 2), info)
    if info.fits(rows.shape[1] - 6) and len(rows) not in cells:  # suppressed inside the model
        if not _could_be_corners(rows[rows[:, 4] > 0.1]):
            raise UnknownOutput("its boxes are not corners")
        return Decoded(rows[:, :4], _scores_by_class_number(rows, info))
    if rows.shape[1] == 4 + (info.classes or 1) and not rows.any():  # RT-DETR's shape, and no box to tell it by
        return Decoded(rows[:, :4], rows[:, 4])
    raise UnknownOutput("no known layout has this shape")


def _detr(rows: Array, scale: Array, info: ExportInfo) -> Decoded:
    """Centre and size as fractions, then a score for each class; or, in newer exports, one score and its class."""
    if np.abs(rows[:, :4]).max(initial=0) > _FRACTION_LIMIT or rows[:, :4].min(initial=0) < 0:
        raise UnknownOutput("its boxes are not fractions of the image")
    if rows.shape[1] == 6 and (info.classes not in (2, None) or _are_whole(rows[:, 5])):
        if not info.is_detr and _could_be_corners(rows[rows[:, :4].any(axis=1)]):
            raise UnknownOutput("its boxes could be corners, or centres and sizes, and its metadata does not say")
        score = _scores_by_class_number(rows, info)
    elif info.classes in (rows.shape[1] - 4, None):
        score = _probabilities(rows[:, 4:])[:, info.people].max(axis=1)
    else:
        raise UnknownOutput(f"it does not have a score for each of its {info.classes} classes")
    return Decoded(_corners(rows) * scale, score, is_detr=True)


def _scores_by_class_number(rows: Array, info: ExportInfo) -> Array:
    numbers = rows[rows[:, 4] > 0, 5]
    if not _are_whole(numbers) or numbers.min(initial=0) < 0 or numbers.max(initial=0) >= (info.classes or np.inf):
        raise UnknownOutput("its sixth column is not the number of a class")
    return np.where(np.isin(rows[:, 5], info.people), _probabilities(rows[:, 4]), 0)


def _in_pixels(xyxy: Array, score: Array) -> Decoded:
    if _are_fractions(xyxy):
        raise UnknownOutput("its boxes are not in pixels")
    return Decoded(xyxy, score)


def _probabilities(scores: Array) -> Array:
    if scores.min(initial=0) < -_ROUNDING or scores.max(initial=0) > 1 + _ROUNDING:
        raise UnknownOutput("its scores are not from 0 to 1")
    return scores


def _are_fractions(boxes: Array) -> bool:
    return bool(0 < np.abs(boxes).max(initial=0) <= _FRACTION_LIMIT)


def _are_whole(values: Array) -> bool:
    return bool((values == values.round()).all())


def _could_be_corners(rows: Array) -> bool:
    return bool((rows[:, 2:4] >= rows[:, :2]).all())


def _corners(rows: Array) -> Array:
    centre, half = rows[:, :2], rows[:, 2:4] / 2
    return np.hstack([centre - half, centre + half])
