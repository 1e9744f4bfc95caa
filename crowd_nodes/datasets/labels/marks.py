"""What a label file draws on one image, before it is known which classes are people."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[float, float, float, float]
NOWHERE: Box = (math.nan,) * 4
DRAFT_FLAG = "model-labelled"


class Mark(NamedTuple):
    """A point is a box of no size. A `doubtful` person, such as a crowd or a difficult one, is an ignored region."""

    name: str
    box: Box
    doubtful: bool = False
    distance_m: float = math.nan


@dataclass(frozen=True)
class Marked:
    """`classes` are all that the file declares, used or not. `size` is the image's, as the labelling tool saw it.

    With `in_percent`, positions are percentages of the image's width and height. A draft is still as
    `crowd-nodes label` marked it.
    """

    image: Path
    marks: list[Mark]
    label_file: Path
    classes: tuple[str, ...] = field(default=(), kw_only=True)
    size: tuple[int, int] | None = field(default=None, kw_only=True)
    in_percent: bool = field(default=False, kw_only=True)
    is_draft: bool = field(default=False, kw_only=True)


def point(x: float, y: float) -> Box:
    return x, y, x, y


def heads(points: ArrayLike) -> list[Mark]:
    return [Mark("head", point(x, y)) for x, y in np.asarray(points, float).reshape(-1, 2).tolist()]


def bounds(outline: ArrayLike) -> Box:
    corners = np.asarray(outline, float).reshape(-1, 2)
    return (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()) if len(corners) else NOWHERE


def turned(box: Box, degrees: float, pivot: tuple[float, float]) -> Box:
    """The bounds of a box that is turned clockwise on the screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = np.array([(x, y) for x in box[::2] for y in box[1::2]]) - pivot
    return bounds(corners @ np.array([(cos, sin), (-sin, cos)]) + pivot)
