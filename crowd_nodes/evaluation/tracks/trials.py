"""Runs of the tracker on labelled trajectories, and the baseline that it is compared with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from crowd_nodes.common.points import Points
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.crowd.tracking.tracker import Tracked, Tracker
from crowd_nodes.evaluation.tracks.metrics import T_MAP_RADIUS_PX


@dataclass(frozen=True)
class Damage(Settings):
    """How labelled trajectories are made to look like a localizer's output."""

    dropped: float = setting(0.2, "With no source: the share of labelled points that is dropped.", 0, 1)
    added: float = setting(0.1, "With no source: false points, as a share of the labelled ones.", 0, 10)
    noise_px: float = setting(2.0, "With no source: the standard deviation of the noise on each axis.", 0, 100)
    seed: int = setting(0, "The seed of that damage.", 0, 2**32 - 1)


def damaged(truth: Sequence[Points], damage: Damage) -> list[Points]:
    """The false points lie anywhere among the labels, and neither score nor order gives them away."""
    random = np.random.default_rng(damage.seed)
    everywhere = np.vstack([points.xy for points in truth])
    low, high = everywhere.min(axis=0), everywhere.max(axis=0)
    frames = []
    for points in truth:
        kept = points.xy[random.random(len(points)) >= damage.dropped]
        false = random.uniform(low, high, (random.poisson(damage.added * len(points)), 2))
        xy = random.permutation(np.vstack([kept + random.normal(0, damage.noise_px, kept.shape), false]))
        frames.append(Points.of(xy, random.uniform(0.5, 1, len(xy))))
    return frames


def track_points(frames: Sequence[Points], fps: float, gap_s: float = 2.0) -> list[Tracked]:
    """Track points that come without images, and so without weak points or a view of the camera's motion."""
    tracker = Tracker(gap_s)
    return [tracker.update(round(index * 1e9 / fps), points, Points.of()) for index, points in enumerate(frames)]


def link_nearest(frames: Sequence[Points]) -> list[Points]:
    """The baseline: closest pairs first, each point takes the id of one in the frame before, within 25 px."""
    linked, before, next_id = [], Points.of(), 0
    for points in frames:
        track_id, taken = np.full(len(points), -1), np.zeros(len(before), bool)
        pairs = KDTree(before.xy).sparse_distance_matrix(KDTree(points.xy), T_MAP_RADIUS_PX, output_type="ndarray")
        for old, new, _ in np.sort(pairs, order="v").tolist():
            if track_id[new] < 0 and not taken[old]:
                track_id[new], taken[old] = before.track_id[old], True
        fresh = np.flatnonzero(track_id < 0)
        track_id[fresh] = next_id + np.arange(len(fresh))
        next_id += len(fresh)
        before = Points.of(points.xy, points.score, track_id)
        linked.append(before)
    return linked
