"""T-mAP, IDF1 and identity switches of point tracks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.tracking.assignment import best_pairs
from crowd_nodes.evaluation.ranking import Curve

T_MAP_RADIUS_PX = 25.0
T_MAP_OVERLAPS = (0.10, 0.15, 0.20)


@dataclass(frozen=True, eq=False)
class TrackScores:
    """`t_map` is in percent and `idf1` from 0 to 1. `curves` are those of whole tracks, one for each overlap."""

    t_map: float
    idf1: float
    switches: int
    curves: dict[float, Curve]
    errors: Array  # for each frame: misses, false points and switches together


class _Tracks:
    """A clip's points with their tracks numbered from 0."""

    def __init__(self, frames: Sequence[Points]) -> None:
        sizes = [len(points) for points in frames]
        names, number = np.unique(np.concatenate([points.track_id for points in frames]), return_inverse=True)
        self.count = len(names)
        self.xy = [points.xy for points in frames]
        self.numbers = np.split(number, np.cumsum(sizes)[:-1])
        self.length = np.bincount(number, minlength=self.count)
        self.score = np.bincount(number, np.concatenate([points.score for points in frames]), self.count) / self.length
        frame = np.repeat(np.arange(len(frames)), sizes)
        self.present = csr_matrix((np.ones(len(number)), (number, frame)), (self.count, len(frames)))


_Pairs = tuple[Array, Array, Array]  # true track, predicted track, and a value


def score_tracks(predicted: Sequence[Points], truth: Sequence[Points], radius_px: float) -> TrackScores:
    """Score one clip of at least one frame. `radius_px` is that of IDF1 and the switches; T-mAP has its own."""
    found, true = _Tracks(predicted), _Tracks(truth)
    near = _near_pairs(true, found, radius_px)
    curves = _track_curves(true, found, _frames_together(_near_pairs(true, found, T_MAP_RADIUS_PX), true, found))
    together = _frames_together(near, true, found)
    kept = together[best_pairs(together.tocoo().row, together.tocoo().col, together.data)].sum() if together.nnz else 0
    matches, switches = _clear_mot(near, true.count, radius_px).T
    sizes = np.array([len(one) + len(other) for one, other in zip(predicted, truth, strict=True)])
    return TrackScores(
        t_map=float(np.mean([curve.average_precision() for curve in curves.values()])),
        idf1=float(2 * kept / max(sizes.sum(), 1)),
        switches=int(switches.sum()),
        curves=curves,
        errors=sizes - 2 * matches + switches,
    )


def _near_pairs(true: _Tracks, found: _Tracks, radius_px: float) -> list[_Pairs]:
    """For each frame, the pairs of tracks within the radius, and their distance."""
    near = []
    for frame, (true_xy, found_xy) in enumerate(zip(true.xy, found.xy, strict=True)):
        pairs = KDTree(true_xy).sparse_distance_matrix(KDTree(found_xy), radius_px, output_type="ndarray")
        pairs = pairs[np.argsort(pairs["i"], kind="stable")]  # of two people who last had one track, the first keeps it
        near.append((true.numbers[frame][pairs["i"]], found.numbers[frame][pairs["j"]], pairs["v"]))
    return near


def _frames_together(near: list[_Pairs], true: _Tracks, found: _Tracks) -> csr_matrix:
    rows, columns, _ = (np.concatenate(part) for part in zip(*near, strict=True))
    return csr_matrix((np.ones(len(rows)), (rows, columns)), (true.count, found.count))


def _track_curves(true: _Tracks, found: _Tracks, together: csr_matrix) -> dict[float, Curve]:
    """DroneCrowd's protocol: by falling mean score, each track claims the free true one that it overlaps most."""
    pairs = together.tocoo()
    likely = pairs.data >= min(T_MAP_OVERLAPS) * np.maximum(true.length[pairs.row], found.length[pairs.col]) - 1e-9
    rows, columns = pairs.row[likely], pairs.col[likely]
    shared = np.asarray(true.present[rows].multiply(found.present[columns]).sum(axis=1)).ravel()
    overlap = pairs.data[likely] / (true.length[rows] + found.length[columns] - shared)
    order = np.lexsort((-overlap, columns, -found.score[columns]))
    curves = {}
    for least in T_MAP_OVERLAPS:
        claimed, correct = np.zeros(true.count, bool), np.zeros(found.count, bool)
        for pair in order[overlap[order] >= least]:
            if not (claimed[rows[pair]] or correct[columns[pair]]):
                claimed[rows[pair]] = correct[columns[pair]] = True
        curves[least] = Curve.of(found.score, correct, true.count)
    return curves


def _clear_mot(near: list[_Pairs], true_tracks: int, radius_px: float) -> Array:
    """Matches and switches in each frame. A person keeps their last track for as long as it is in reach."""
    last = np.full(true_tracks, -1)
    counts = []
    for rows, columns, distance_px in near:
        held = np.flatnonzero(last[rows] == columns)
        held = held[np.unique(columns[held], return_index=True)[1]]
        free = ~np.isin(rows, rows[held]) & ~np.isin(columns, columns[held])
        # So large a gain makes the number of matches count before their distances.
        new_rows, new_columns = best_pairs(rows[free], columns[free], radius_px * (free.sum() + 1) - distance_px[free])
        counts.append((len(held) + len(new_rows), np.sum((last[new_rows] >= 0) & (last[new_rows] != new_columns))))
        last[new_rows] = new_columns
    return np.array(counts)
