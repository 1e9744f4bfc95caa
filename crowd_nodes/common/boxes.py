"""People as boxes in an image, with what stereo has learned of each."""

from __future__ import annotations

import dataclasses
import enum
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import NO_TRACK


class Verdict(enum.IntEnum):
    """The constants of the LabeledBox message. UNKNOWN means "treat as a person"."""

    UNKNOWN = 0
    REAL = 1
    PSEUDO = 2


@dataclass(frozen=True, eq=False)
class Boxes:
    """Parallel arrays, one row a person. What was not measured is NaN.

    `position_m` is in the left camera's optical frame, and `distance_m` is its straight-line range.
    """

    xyxy: Array
    score: Array
    verdict: Array
    reason: Array
    position_m: Array
    flatness: Array
    track_id: Array

    def __post_init__(self) -> None:
        if len({len(getattr(self, field.name)) for field in dataclasses.fields(self)}) != 1:
            raise ValueError("the arrays of Boxes differ in length")

    @classmethod
    def of(cls, xyxy: ArrayLike = (), score: ArrayLike | None = None) -> Boxes:
        """Unverified boxes from corners in pixels. With no arguments, nobody."""
        corners = np.asarray(xyxy, np.float32).reshape(-1, 4)
        count = len(corners)
        return cls(
            xyxy=corners,
            score=np.ones(count, np.float32) if score is None else np.asarray(score, np.float32),
            verdict=np.full(count, Verdict.UNKNOWN, np.uint8),
            reason=np.full(count, "", object),
            position_m=np.full((count, 3), np.nan, np.float32),
            flatness=np.full(count, np.nan, np.float32),
            track_id=np.full(count, NO_TRACK, np.int32),
        )

    @property
    def distance_m(self) -> Array:
        return np.asarray(np.linalg.norm(self.position_m, axis=1))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Array | slice) -> Boxes:
        return Boxes(*(getattr(self, field.name)[rows] for field in dataclasses.fields(self)))


def box_area(xyxy: Array) -> Array:
    return np.asarray(np.prod(np.clip(xyxy[..., 2:] - xyxy[..., :2], 0, None), axis=-1))


def box_intersection(first: Array, second: Array) -> Array:
    """The area that each of N boxes shares with each of M, as N x M."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:], second[None, :, 2:])
    return box_area(np.concatenate([low, high], axis=-1))


def box_iou(first: Array, second: Array) -> Array:
    """Intersection over union of each of N boxes with each of M, as N x M."""
    shared = box_intersection(first, second)
    return np.asarray(shared / np.maximum(box_area(first)[:, None] + box_area(second)[None] - shared, 1e-9))
