"""Lowers the scores in a frame that holds few people, where more of the faint points are clutter.

No one threshold counts both a packed square and an empty field. The points that are strong enough for the field tell
which of the two a frame is nearer to.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.points import Points


@dataclass(frozen=True)
class Sparseness:
    """The fields are keys of a model's `decoding`. Densities count points from `strong_score` up, a megapixel."""

    strong_score: float
    sparse_density: float
    crowded_density: float
    sparse_gain: float
    empty_gain: float

    @classmethod
    def of(cls, decoding: Mapping[str, float]) -> Sparseness | None:
        names = [field.name for field in dataclasses.fields(cls)]
        if not all(name in decoding for name in names[:-1]):
            return None
        return cls(*(decoding.get(name, decoding["sparse_gain"]) for name in names))

    def apply(self, points: Points, megapixels: float) -> Points:
        """`points` must include all the strong ones."""
        density = np.count_nonzero(points.score >= self.strong_score) / megapixels
        ends = np.log1p([0, self.sparse_density, self.crowded_density])
        gain = np.interp(np.log1p(density), ends, [self.empty_gain, self.sparse_gain, 1])
        return dataclasses.replace(points, score=points.score * np.float32(gain))
