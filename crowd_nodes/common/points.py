"""People as points in an image."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array

NO_TRACK = -1
# The size of a person in an image is the shorter side of their box. On the ground that is about this long.
PERSON_WIDTH_M = 0.6


@dataclass(frozen=True, eq=False)
class Points:
    """Parallel arrays, one row a head. Index it with a mask or with indices."""

    xy: Array
    score: Array
    track_id: Array

    def __post_init__(self) -> None:
        if not len(self.xy) == len(self.score) == len(self.track_id):
            raise ValueError("the arrays of Points differ in length")

    @classmethod
    def of(cls, xy: ArrayLike = (), score: ArrayLike | None = None, track_id: ArrayLike | None = None) -> Points:
        """Points from pixel positions; certain and untracked unless told. With no arguments, nobody."""
        positions = np.asarray(xy, np.float32).reshape(-1, 2)
        count = len(positions)
        return cls(
            positions,
            np.ones(count, np.float32) if score is None else np.asarray(score, np.float32),
            np.full(count, NO_TRACK, np.int32) if track_id is None else np.asarray(track_id, np.int32),
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Array | slice) -> Points:
        return Points(self.xy[rows], self.score[rows], self.track_id[rows])
