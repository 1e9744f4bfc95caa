"""One labelled image."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array


def _rows(values: ArrayLike, width: int) -> Array:
    return np.asarray(values, np.float32).reshape(-1, width)


@dataclass(frozen=True, eq=False)
class Sample:
    """Head points (N x 2) and, where the format has them, the same people's box corners (N x 4), in pixels.

    `ignored` regions (M x 4) count as neither person nor background. `distance_m` is KITTI's range to each person.
    """

    image: Path
    points: Array
    boxes: Array | None = None
    ignored: Array = field(default_factory=lambda: _rows((), 4))
    track_ids: Array | None = None
    distance_m: Array | None = None
    label_file: Path | None = None

    @classmethod
    def of_points(cls, image: Path, points: ArrayLike, track_ids: Array | None = None) -> Sample:
        return cls(image, _rows(points, 2), track_ids=track_ids)

    @classmethod
    def of_boxes(cls, image: Path, boxes: ArrayLike, ignored: ArrayLike = ()) -> Sample:
        corners = _rows(boxes, 4)
        return cls(image, heads_of(corners), corners, _rows(ignored, 4))

    def scaled(self, factors: Array) -> Sample:
        """The labels of the image after it is resized by these x and y factors."""
        corners = np.tile(factors, 2)
        boxes = None if self.boxes is None else self.boxes * corners
        return replace(self, points=self.points * factors, boxes=boxes, ignored=self.ignored * corners)


def heads_of(boxes: Array) -> Array:
    """Near the top of a standing person's box, and near the middle of one seen from straight above."""
    width, height = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
    return np.stack([boxes[:, 0] + width / 2, boxes[:, 1] + np.minimum(0.5 * height, 0.35 * width)], axis=1)


def corners_of(xywh: ArrayLike) -> Array:
    """Left, top, width, height to corners."""
    rows = _rows(xywh, 4)
    return np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:]])


def inside_any(points: Array, regions: Array) -> Array:
    """Which points lie in one of the boxes."""
    inside = (points[:, None] >= regions[None, :, :2]) & (points[:, None] <= regions[None, :, 2:])
    return np.asarray(np.any(inside.all(axis=2), axis=1))
