"""From the many reference points that answer to one head, to one point."""

from __future__ import annotations

import itertools

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points

# These were chosen on validation images, and are part of model format 2.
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


def merge_duplicates(points: Points, radius_px: float, soft: bool = False) -> Points:
    """Sort by falling score, and drop each point that has a stronger one within the radius.

    `soft` also weakens a point with a stronger one just past the radius, as a large head often draws two.
    """
    points = _strongest_first(points)
    keep = np.ones(len(points), bool)
    keep[cKDTree(points.xy).query_pairs(radius_px, output_type="ndarray")[:, 1]] = False
    points = points[keep]
    if not soft:
        return points
    stronger, weaker = cKDTree(points.xy).query_pairs(_RIVAL_RADII * radius_px, output_type="ndarray").T
    gaps_px = np.linalg.norm(points.xy[stronger] - points.xy[weaker], axis=1)
    gain = np.ones(len(points))
    np.minimum.at(gain, weaker, np.interp(gaps_px, [radius_px, _RIVAL_RADII * radius_px], [_RIVAL_GAIN, 1]))
    return _strongest_first(Points.of(points.xy, points.score * gain))


def _strongest_first(points: Points) -> Points:
    return points[np.argsort(-points.score, kind="stable")]
