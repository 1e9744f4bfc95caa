"""Decides what each of PDNet's reference points should learn from a crop. Equations are the paper's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from crowd_nodes.common.frame import Array
from crowd_nodes.learning.data.point_crops import PointCrop
from crowd_nodes.learning.settings import PointLossSettings

REACH_PX = 14.0
# A label on a large person is less exact. The tolerance is at least this share of the person's width.
TOLERANCE_SHARE = 0.14


class PointTargets(NamedTuple):
    """One row for each reference point.

    `matched` is 1 for the one point of each head. `background` and `pull` weigh the losses for scoring zero and for
    pointing at `head_xy`. `log_size` belongs to that head, and is NaN where the labels give no size.
    """

    matched: Array
    background: Array
    pull: Array
    head_xy: Array
    log_size: Array


def match(proposed: Array, confidence: Array, heads: Array, settings: PointLossSettings) -> tuple[Array, Array]:
    """Equation 4: the rows of heads and of the proposals that the Hungarian method gives them."""
    cost = settings.match_distance * cdist(heads, proposed) - settings.match_confidence * confidence
    head_rows, proposal_rows = linear_sum_assignment(cost)
    return head_rows, proposal_rows


def point_targets(
    reference: Array, proposed: Array, confidence: Array, crop: PointCrop, spacing: int, settings: PointLossSettings
) -> PointTargets:
    background = crop.known[spacing // 2 :: spacing, spacing // 2 :: spacing].ravel().astype(np.float32)
    matched, pull = np.zeros((2, len(reference)), np.float32)
    if not len(crop.points):
        return PointTargets(matched, background, pull, reference, np.full_like(pull, np.nan))
    head_rows, rows = match(proposed, confidence, crop.points, settings)
    distance_px, head = cKDTree(crop.points).query(reference)
    head[rows], matched[rows], background[rows] = head_rows, 1, 0
    if settings.tolerance_px:
        # One-to-one matching alone learns slowly. A point that lands beside a matched one is forgiven, as the
        # localizer will merge the two. Those near a head, or sure of one, learn to land there.
        tolerance_px = np.fmax(settings.tolerance_px, TOLERANCE_SHARE * crop.person_px)[head]
        gap_px = cKDTree(proposed[rows]).query(proposed, distance_upper_bound=4 * tolerance_px.max())[0]
        near = np.exp(-0.5 * (distance_px / (1.5 * tolerance_px)) ** 2)
        sure = confidence**2 * (distance_px < REACH_PX * tolerance_px / settings.tolerance_px)
        background *= (1 - np.exp(-0.5 * (gap_px / tolerance_px) ** 2)) ** 4
        pull += 0.003 * (spacing / tolerance_px) ** 2 * (near + sure)
    return PointTargets(matched, background, pull, crop.points[head], np.log(crop.person_px[head]))
