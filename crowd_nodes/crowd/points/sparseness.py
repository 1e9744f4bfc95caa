"""Lowers the scores in a frame that holds few people, where more of the faint points are clutter.

No one threshold counts both a packed square and an empty field. The points that are strong enough for the field tell
which of the two a frame is nearer to. A crowd at night has few of those, so the density map has a say too.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.points import Points


@dataclass(frozen=True)
class Sparseness:
    """The fields are keys of a model's `decoding`. Densities count points from `strong_score` up, a megapixel.

    `mapped_density` is the sum of the density map, a megapixel, that makes a frame crowded in any case; 0 for none.
    """

    strong_score: float
    sparse_density: float
    crowded_density: float
    sparse_gain: float
    empty_gain: float
    mapped_density: float = 0.0

    @classmethod
    def of(cls, decoding: Mapping[str, float]) -> Sparseness | None:
        names = [field.name for field in dataclasses.fields(cls)]
        if not all(name in decoding for name in names[:4]):
            return None
        return cls(
            **{"empty_gain": decoding["sparse_gain"]} | {name: decoding[name] for name in names if name in decoding}
        )

    def apply(self, points: Points, megapixels: float, mapped_people: float = 0.0) -> Points:
        """`points` must include all the strong ones. `mapped_people` is the sum of the density map."""
        density = np.count_nonzero(points.score >= self.strong_score) / megapixels
        ends = np.log1p([0, self.sparse_density, self.crowded_density])
        gain = np.interp(np.log1p(density), ends, [self.empty_gain, self.sparse_gain, 1])
        if self.mapped_density:
            gain = np.interp(mapped_people / megapixels, [self.mapped_density / 2, self.mapped_density], [gain, 1])
        return dataclasses.replace(points, score=points.score * np.float32(gain))
