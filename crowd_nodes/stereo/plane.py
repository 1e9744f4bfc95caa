"""Robust plane fits: in metres for the paper's method, in disparity for `relief`."""

from __future__ import annotations

import functools

import numpy as np

from crowd_nodes.common.frame import Array


@functools.cache
def _draws(trials: int) -> Array:
    # Fixed draws make a live run and an offline run of the same frames agree.
    return np.random.default_rng(0).random((trials, 3))


def _candidates(points: Array, trials: int) -> Array:
    """The planes (A, B, C, D), with unit normals, through random triples that are not on a line."""
    first, second, third = points[(_draws(trials) * len(points)).astype(np.intp).T]
    normal = np.cross(second - first, third - first)
    length = np.linalg.norm(normal, axis=1)
    proper = length > 1e-12
    normal = normal[proper] / length[proper, None]
    return np.column_stack([normal, -np.einsum("ij,ij->i", normal, first[proper])])


def ransac_plane(xyz_m: Array, threshold_m: float, trials: int = 256) -> Array | None:
    """The plane Ax + By + Cz + D = 0, with a unit normal, fitted to the largest set within `threshold_m` of one.

    None if the points span no plane.
    """
    planes = _candidates(xyz_m, trials) if len(xyz_m) >= 3 else np.empty((0, 4))
    if not len(planes):
        return None
    distance_m = np.abs(planes[:, :3] @ xyz_m.T + planes[:, 3:])
    inside = distance_m <= threshold_m
    # Among planes with equally many inliers, the closest fit wins.
    best = np.lexsort(((distance_m**2 * inside).sum(axis=1), -inside.sum(axis=1)))[0]
    inliers = xyz_m[inside[best]]
    centre = inliers.mean(axis=0)
    normal = np.linalg.svd(inliers - centre, full_matrices=False)[2][-1]
    return np.append(normal, -normal @ centre)


def with_ones(xy: Array) -> Array:
    return np.column_stack([xy, np.ones(len(xy))])


def weighted_planes(xy1: Array, disparity_px: Array, weights: Array) -> Array:
    """Least-squares (a, b, c) of disparity = a x + b y + c, for one row of weights or for each of several."""
    weighted = xy1.T * weights[..., None, :]
    # The ridge keeps a slope that the points leave open (all in one column, say) at zero.
    gram = weighted @ xy1 + weights.sum(axis=-1)[..., None, None] * np.diag([1e-2, 1e-2, 0]) + 1e-12 * np.eye(3)
    return np.asarray(np.linalg.solve(gram, (weighted @ disparity_px)[..., None])[..., 0])


def disparity_plane(xy: Array, disparity_px: Array, tolerance_px: Array, weights: Array, trials: int = 96) -> Array:
    """The (a, b, c) that most weight lies close to. A plane in space is an affine function in disparity."""
    xy1 = with_ones(xy)
    planes = _candidates(np.column_stack([xy, disparity_px]), trials)
    # A surface that both cameras see has a disparity gradient under one.
    planes = planes[np.abs(planes[:, 2]) > 0.7]
    affine = np.vstack([-planes[:, [0, 1, 3]] / planes[:, 2:3], (0, 0, np.median(disparity_px))])
    closeness = 1 / (1 + ((affine @ xy1.T - disparity_px) / tolerance_px) ** 2) ** 2
    best = closeness[np.argmax(closeness @ weights)]
    return weighted_planes(xy1, disparity_px, best * weights / tolerance_px**2)
