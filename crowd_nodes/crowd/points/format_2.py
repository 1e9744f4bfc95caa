"""The rules by which model files of formats 1 and 2 turn scores into points. They are part of those formats.

Such a model has one threshold for every scene, and no probabilities. Voting and the rule for sparse frames make up
for that. docs/models.md defines both.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points

_VOTING_CELLS = 2
_USUAL_VOTES, _MOST_VOTES, _VOTE_POWER = 2.0, 4.0, 0.3
_RIVAL_RADII, _RIVAL_GAIN = 2.0, 0.5
MOST_VOTE_GAIN = float((_MOST_VOTES / _USUAL_VOTES) ** _VOTE_POWER)


def voted_scores(
    score: Array, offset_px: Array, cells: tuple[Array, Array], spacing_px: int, radius_px: float
) -> Array:
    """The scores of these (rows, columns): raised if their neighbours point at the same place, and lowered if not.

    Several cells see a person and agree on the head. Clutter more often trips one.
    """
    rows, columns = cells
    steps = np.array(list(itertools.product(range(-_VOTING_CELLS, _VOTING_CELLS + 1), repeat=2)))
    row, column = rows + steps[:, :1], columns + steps[:, 1:]
    exists = (row >= 0) & (row < score.shape[0]) & (column >= 0) & (column < score.shape[1])
    voters = np.where(exists, row * score.shape[1] + column, 0)
    gap_x = offset_px[0].take(voters) + spacing_px * steps[:, 1:] - offset_px[0][cells]
    gap_y = offset_px[1].take(voters) + spacing_px * steps[:, :1] - offset_px[1][cells]
    agrees = exists & (gap_x**2 + gap_y**2 <= radius_px**2)
    own = score[cells]
    votes = (score.take(voters) ** 2 * agrees).sum(axis=0) / np.maximum(own**2, 1e-12)
    return np.asarray(np.minimum(own * (np.minimum(votes, _MOST_VOTES) / _USUAL_VOTES) ** _VOTE_POWER, 1))


def weaken_rivals(points: Points, radius_px: float) -> Points:
    """Weaken a point that has a stronger one just past the radius, as a large head often draws two."""
    stronger, weaker = cKDTree(points.xy).query_pairs(_RIVAL_RADII * radius_px, output_type="ndarray").T
    gaps_px = np.linalg.norm(points.xy[stronger] - points.xy[weaker], axis=1)
    gain = np.ones(len(points))
    np.minimum.at(gain, weaker, np.interp(gaps_px, [radius_px, _RIVAL_RADII * radius_px], [_RIVAL_GAIN, 1]))
    weakened = Points.of(points.xy, points.score * gain)
    return weakened[np.argsort(-weakened.score, kind="stable")]


@dataclass(frozen=True)
class Sparseness:
    """Lowers the scores in a frame that holds few people, where more of the faint points are clutter.

    The fields are keys of a model's `decoding`. Densities count the points from `strong_score` up, per megapixel.
    `mapped_density` is the sum of the density map, per megapixel, that makes a frame crowded in any case; 0 for none.
    """

    strong_score: float
    sparse_density: float
    crowded_density: float
    sparse_gain: float
    empty_gain: float
    mapped_density: float = 0.0

    @classmethod
    def of(cls, decoding: Mapping[str, float]) -> Sparseness | None:
        if not {"strong_score", "sparse_density", "crowded_density", "sparse_gain"} <= decoding.keys():
            return None
        given = {field.name: decoding[field.name] for field in dataclasses.fields(cls) if field.name in decoding}
        return cls(**{"empty_gain": decoding["sparse_gain"]} | given)

    def apply(self, points: Points, megapixels: float, mapped_people: float = 0.0) -> Points:
        """`points` must include all the strong ones. `mapped_people` is the sum of the density map."""
        density = np.count_nonzero(points.score >= self.strong_score) / megapixels
        ends = np.log1p([0, self.sparse_density, self.crowded_density])
        gain = np.interp(np.log1p(density), ends, [self.empty_gain, self.sparse_gain, 1])
        if self.mapped_density:
            gain = np.interp(mapped_people / megapixels, [self.mapped_density / 2, self.mapped_density], [gain, 1])
        return dataclasses.replace(points, score=points.score * np.float32(gain))
