"""How far a figure's patches scatter about their best plane, beyond what their errors explain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.plane import weighted_planes, with_ones

_RELIEFS_M = np.array([0.001, 0.004, 0.007, 0.01, 0.014, 0.02, 0.028, 0.04, 0.056, 0.08, 0.12, 0.18])
# Strays show something else: mostly the background at the outline, which lies behind.
_STRAY_SPREAD_M = 0.15
_STRAYS_BEHIND = 0.85
_ROUNDS = 3
# No simple shape fits a figure better than this.
_ROUGHNESS_M = 0.015


@dataclass(frozen=True, eq=False)
class ReliefProfile:
    """The log-likelihood of each relief (root mean square, in metres of depth), and the plane that goes with it."""

    log_likelihood: Array
    planes: Array

    @property
    def relief_m(self) -> float:
        return float(_RELIEFS_M[np.argmax(self.log_likelihood)])

    def best_between(self, least_m: float, most_m: float) -> float:
        reliefs_m = np.minimum(np.maximum(_RELIEFS_M, least_m), most_m)
        return float(np.interp(reliefs_m, _RELIEFS_M, self.log_likelihood).max())

    def odds_over(self, low_m: float, high_m: float) -> float:
        """The log-likelihood ratio of a relief over `high_m` to one under `low_m`."""
        return self.best_between(high_m, np.inf) - self.best_between(0, low_m)

    def plane_under(self, most_m: float) -> Array:
        """The plane of the likeliest relief up to `most_m`."""
        return np.asarray(self.planes[np.argmax(self.log_likelihood[: np.searchsorted(_RELIEFS_M, most_m) + 1])])


def shape_depth(u: Array, v: Array, shape: Array, nearer_m: Array, error_m: Array) -> tuple[float, float]:
    """How many metres of a given shape the patches hold on top of a plane, and the standard error of that."""
    design = np.column_stack([u, v, np.ones_like(u), shape])
    weighted = design.T / (error_m**2 + _ROUGHNESS_M**2)
    covariance = np.linalg.inv(weighted @ design + 1e-3 * np.eye(4))
    return float((covariance @ weighted @ nearer_m)[3]), float(np.sqrt(covariance[3, 3]))


def odds_against(depth_m: float, measured_m: float, error_m: float) -> float:
    """The log-likelihood ratio of none of a shape to `depth_m` of it. A hollow counts as none."""
    return depth_m * (depth_m / 2 - max(measured_m, 0)) / error_m**2


def profile_relief(xy: Array, nearness_m: Array, error_m: Array, stray_share: Array) -> ReliefProfile:
    """Fit "plane + relief + error, or else a stray" for every relief at once, starting from the plane at zero.

    `nearness_m` is disparity scaled to metres, so it is affine in `xy` on a plane and grows towards the camera.
    """
    xy1 = with_ones(xy)
    variance = error_m**2 + _RELIEFS_M[:, None] ** 2
    peak = (1 - stray_share) / np.sqrt(2 * np.pi * variance)
    stray_spread_m = np.hypot(_STRAY_SPREAD_M, 3 * error_m)
    planes = np.zeros((len(_RELIEFS_M), 3))
    for round_ in range(_ROUNDS + 1):
        residual_m = nearness_m - planes @ xy1.T
        side = np.where(residual_m < 2 * error_m, _STRAYS_BEHIND, 1 - _STRAYS_BEHIND)
        stray = stray_share * side * 2 / np.pi * stray_spread_m / (stray_spread_m**2 + residual_m**2)
        own = peak * np.exp(np.maximum(-0.5 * residual_m**2 / variance, -50))
        if round_ < _ROUNDS:
            planes = weighted_planes(xy1, nearness_m, own / (own + stray) / variance)
    return ReliefProfile(np.log(own + stray).sum(axis=1), planes)
