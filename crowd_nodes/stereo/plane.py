"""Robust plane fits: in metres for the paper's method, in disparity for `relief`."""

from __future__ import annotations

import numpy as np

from crowd_nodes.common.frame import Array

# Fixed draws make a live run and an offline run of the same frames agree.
_DRAWS = np.random.default_rng(0).random((256, 3)).T
_DISPARITY_TRIALS = 96
# The ridge keeps a slope that the points leave open (all in one column, say) at zero.
_SLOPE_RIDGE = np.diag([1e-2, 1e-2, 1e-12])


def _candidates(points: Array, trials: int) -> tuple[Array, Array]:
    """A point and the normal, of any length, of the plane through each of some random triples."""
    first, second, third = points[(_DRAWS[:, :trials] * len(points)).astype(np.intp)]
    (ax, ay, az), (bx, by, bz) = (second - first).T, (third - first).T
    return first, np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]).T


def ransac_plane(xyz_m: Array, threshold_m: float) -> Array | None:
    """The plane Ax + By + Cz + D = 0, with a unit normal, fitted to the largest set within `threshold_m` of one.

    None if the points span no plane.
    """
    if len(xyz_m) < 3:
        return None
    point, normal = _candidates(xyz_m, _DRAWS.shape[1])
    length = np.linalg.norm(normal, axis=1)
    proper = length > 1e-12
    if not proper.any():
        return None
    normal = normal[proper] / length[proper, None]
    distance_m = np.abs(normal @ xyz_m.T - (normal * point[proper]).sum(axis=1, keepdims=True))
    inside = distance_m <= threshold_m
    # Among planes with equally many inliers, the closest fit wins.
    best = np.lexsort(((distance_m**2 * inside).sum(axis=1), -inside.sum(axis=1)))[0]
    inliers = xyz_m[inside[best]]
    centre = inliers.mean(axis=0)
    normal = np.linalg.svd(inliers - centre, full_matrices=False)[2][-1]
    return np.append(normal, -normal @ centre)


def middle(values: Array) -> float:
    """The upper median. On arrays as short as a figure's, `np.median` spends most of its time on checks."""
    return float(np.sort(values)[len(values) // 2])


def with_ones(xy: Array) -> Array:
    xy1 = np.ones((len(xy), 3))
    xy1[:, :2] = xy
    return xy1


def plane_at(plane: Array, xy: Array) -> Array:
    return np.asarray(xy @ plane[:2] + plane[2])


def weighted_planes(xy1: Array, disparity_px: Array, weights: Array) -> Array:
    """Least-squares (a, b, c) of disparity = a x + b y + c, for one row of weights or for each of several."""
    weighted = xy1.T * weights[..., None, :]
    gram = weighted @ xy1
    gram += (gram[..., 2:, 2:] + 1e-9) * _SLOPE_RIDGE
    return np.asarray(np.linalg.solve(gram, (weighted @ disparity_px)[..., None])[..., 0])


def disparity_plane(xy: Array, disparity_px: Array, tolerance_px: Array, weights: Array) -> Array:
    """The (a, b, c) that most weight lies close to. A plane in space is an affine function in disparity."""
    xy1 = with_ones(xy)
    point, normal = _candidates(xy1 * (1, 1, 0) + disparity_px[:, None] * (0, 0, 1), _DISPARITY_TRIALS)
    # A surface that both cameras see has a disparity gradient under one. Other triples stand for a level plane.
    steep = np.hypot(normal[:, 0], normal[:, 1]) >= np.abs(normal[:, 2])
    normal[steep] = 0, 0, 1
    planes = normal / -normal[:, 2:]
    planes[:, 2] = -np.einsum("ij,ij->i", planes, point)
    closeness = 1 / (1 + ((planes @ xy1.T - disparity_px) / tolerance_px) ** 2) ** 2
    best = closeness[(closeness @ weights).argmax()]
    return weighted_planes(xy1, disparity_px, best * weights / tolerance_px**2)
