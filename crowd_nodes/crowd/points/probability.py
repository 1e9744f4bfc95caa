"""What the probability that a candidate is a person depends on."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logit

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.points.candidates import DENSITY_STRIDE, Candidates
from crowd_nodes.inference.info import FEATURES

# Under this score a candidate's probability is too small to matter.
LEAST_SCORE = 0.14
USUAL_PERSON_PX = 12.0
_RIVAL_PX, _RIVALS = 8.0, 6
_CROWD_PX, _SCENE_PX = 200, 1000
FAIR_SCORE, _LIKELY_SCORE, _CLEAR_SCORE = 0.3, 0.4, 0.55
_BUSY, _NEAR_SIZE = 200, 0.5
_SURE_SCORE, _FAINT_CROWD = 0.85, np.log1p(25)


def features(candidates: Candidates) -> Array:
    """One row for each candidate, and one column for each of a model file's `FEATURES`.

    A real crowd has some sure people in it. Foliage and furrows fill the density map too, but with faint scores
    and tiny people. A doubtful candidate is likelier a person in a busy scene than on empty ground. Where most
    people are clear, few are hidden behind the doubtful ones.
    """
    xy, score = candidates.points.xy, candidates.points.score
    crowd = np.log1p(sum_around(candidates.density, xy, _CROWD_PX))
    size = np.nan_to_num(np.log(candidates.person_px.clip(1) / USUAL_PERSON_PX))
    packed = (crowd - _FAINT_CROWD).clip(0)
    clear, likely, fair = (
        sum_around(as_map(candidates, score >= least), xy, _SCENE_PX)
        for least in (_CLEAR_SCORE, _LIKELY_SCORE, FAIR_SCORE)
    )
    columns = {
        "bias": np.ones(len(xy)),
        "score": logit(score.clip(1e-4, 1 - 1e-4)),
        "rival": _rivalry(xy, score),
        "size": size,
        "crowd": crowd,
        "sure": np.log(sum_around(as_map(candidates, score**8), xy, _CROWD_PX) + 0.003),
        "faint": 10 * packed * (_SURE_SCORE - _best_score_around(candidates)).clip(0),
        "tiny": 3 * packed * (-size).clip(0),
        "busy": np.log1p(likely.clip(0, _BUSY)),
        "clear": np.log((clear + 1) / (fair + 3)),
        "near": (size - _NEAR_SIZE).clip(0),
    }
    return np.column_stack([columns[name] for name in FEATURES])


def as_map(candidates: Candidates, values: Array) -> Array:
    """One value for each candidate, summed in the cells of the density map."""
    shape = candidates.density.shape
    rows, columns = _cells(candidates.points.xy)
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape).astype(np.float32)


def sum_around(cells: Array, xy: Array, side_px: int) -> Array:
    """The sum of a density map in a square around each point."""
    side = side_px // DENSITY_STRIDE
    sums = cv2.boxFilter(cells, -1, (side, side), normalize=False, borderType=cv2.BORDER_REFLECT)
    return np.asarray(sums[_cells(xy)].clip(0))


def _best_score_around(candidates: Candidates) -> Array:
    best, side = np.zeros_like(candidates.density), _CROWD_PX // DENSITY_STRIDE
    cells = _cells(candidates.points.xy)
    np.maximum.at(best, cells, candidates.points.score)
    return np.asarray(cv2.dilate(best, np.ones((side, side), np.uint8))[cells])


def _cells(xy: Array) -> tuple[Array, Array]:
    columns, rows = (xy // DENSITY_STRIDE).astype(int).T
    return rows, columns


def _rivalry(xy: Array, score: Array) -> Array:
    """How strong and how near the best stronger neighbour is. It may be on the same head."""
    if not len(xy):
        return np.zeros(0)
    gap_px, rows = cKDTree(xy, balanced_tree=False).query(xy, _RIVALS + 1, distance_upper_bound=2 * _RIVAL_PX)
    stronger = np.where(rows < np.arange(len(xy))[:, None], np.pad(score, (0, 1))[rows], 0)
    return np.asarray((stronger * np.exp(-((gap_px / _RIVAL_PX) ** 2))).max(axis=1))
