"""Sub-pixel disparities, each with its own error, on a grid of small patches over a figure."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.figure import Figure, body_prior
from crowd_nodes.stereo.plane import disparity_plane, weighted_planes, with_ones

_WIDTH, _HEIGHT = 6, 7
_OFFSET_Y, _OFFSET_X = (axis.ravel() - axis.mean() for axis in np.indices((_HEIGHT, _WIDTH), np.float32))
# Bilinear sampling shifts fine detail unevenly; smoothing first keeps that to about 0.01 pixel.
_SMOOTHING_PX = 0.8
# Smoothed noise is correlated, so a patch's residual understates its effect on the shift by this factor.
_NOISE_CORRELATION = 2.3
# Besides its shift along the row, a patch may differ in row (pixels), blur (pixels squared) and gain (a share).
# These are the expected sizes, held against a noise of 2 grey levels.
_RIDGE = np.diag([1e-3, *(2 / np.array([0.1, 0.15, 0.1])) ** 2]).astype(np.float32)
_LEAST_NOISE = 0.15
_MAX_UNEXPLAINED = 0.4
MIN_PATCHES = 8


@dataclass(frozen=True, eq=False)
class Patches:
    """Parallel arrays in working pixels. `error` is infinite where a patch found no match.

    `unlike` marks patches with clear detail that the right image does not show at any disparity tried.
    """

    xy: Array
    u: Array
    v: Array
    prior: Array
    disparity: Array
    error: Array
    unlike: Array
    plane: Array


def _smooth(grey: Array) -> Array:
    return cv2.GaussianBlur(grey.astype(np.float32), (5, 5), _SMOOTHING_PX)


def _derivative(image: Array, dx: int, dy: int) -> Array:
    return cv2.Sobel(image, cv2.CV_32F, dx, dy, ksize=1, scale=0.5 if dx + dy == 1 else 1)


def _centred(values: Array) -> Array:
    return np.asarray(values - values @ np.full((_WIDTH * _HEIGHT, 1), 1 / (_WIDTH * _HEIGHT), np.float32))


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("np,np->n", first, second))


class _Aligner:
    """Inverse-compositional Lucas-Kanade on all patches at once."""

    def __init__(self, figure: Figure) -> None:
        self._crop = crop = figure.crop
        left, self._right = _smooth(crop.left), _smooth(crop.right)
        rows, columns = (left.shape[0] - 2) // _HEIGHT, (left.shape[1] - 2) // _WIDTH
        top, side = (left.shape[0] - rows * _HEIGHT) // 2, (left.shape[1] - columns * _WIDTH) // 2
        row, column = np.divmod(np.arange(rows * columns), columns)
        self.xy = np.column_stack([side + (column + 0.5) * _WIDTH, top + (row + 0.5) * _HEIGHT]) - 0.5
        layers = np.stack([_derivative(left, 1, 0), _derivative(left, 0, 1), _derivative(left, 2, 0), left])
        grid = layers[:, top : top + rows * _HEIGHT, side : side + columns * _WIDTH]
        cells = grid.reshape(4, rows, _HEIGHT, columns, _WIDTH).transpose(1, 3, 0, 2, 4)
        self._basis = _centred(cells.reshape(rows * columns, 4, -1))
        self._template = self._basis[:, 3]
        self._covariance = np.linalg.inv(self._basis @ self._basis.transpose(0, 2, 1) + _RIDGE)
        self._estimator = self._covariance @ self._basis
        self.contrast = _dot(self._template, self._template)
        self.slope = np.zeros(2, np.float32)
        self._row_shift, self._gain = 0.0, 1.0

    def _sample(self, image: Array, disparity: Array) -> Array:
        x, y = (self.xy + (self._crop.reach, self._row_shift)).astype(np.float32).T
        columns = (x - disparity.astype(np.float32))[:, None] + (_OFFSET_X - self._tilt())
        seen = cv2.remap(image, columns, y[:, None] + _OFFSET_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return _centred(seen) * np.float32(self._gain)

    def _tilt(self) -> Array:
        return np.asarray(self.slope[0] * _OFFSET_X + self.slope[1] * _OFFSET_Y, np.float32)

    def compare(self, disparity: Array) -> tuple[Array, Array]:
        """Each patch's remaining (shift, row shift, blur, gain), and the energy that these leave unexplained."""
        difference = self._sample(self._right, disparity) - self._template
        change = np.einsum("nkp,np->nk", self._estimator, difference)
        # The linear model holds for about a pixel.
        change[:, :2] = np.clip(change[:, :2], -1, 1)
        residual = difference - np.einsum("nkp,nk->np", self._basis, change)
        return change, _dot(residual, residual)

    def step(self, disparity: Array) -> tuple[Array, Array]:
        """Improve the disparities, and the row shift and gain that all patches share."""
        change, unexplained = self.compare(disparity)
        trust = np.clip(1 - unexplained / (_MAX_UNEXPLAINED * self.contrast + 1e-6), 0, None) ** 2
        # The ridge holds back this share of a patch's own estimate.
        freedom = 1 - np.einsum("nkk,kk->nk", self._covariance, _RIDGE)
        shared = trust @ change / (trust @ freedom + 0.5)
        self._row_shift -= float(shared[1])
        self._gain /= 1 + float(np.clip(shared[3], -0.5, 1))
        return disparity + change[:, 0], unexplained

    def match_exposure(self, disparity: Array) -> None:
        seen = self._sample(self._right, disparity)
        energy = _dot(seen, seen)
        alike = _dot(seen, self._template) > 0.8 * np.sqrt(energy * self.contrast)
        if alike.any():
            self._gain *= float(np.sqrt(np.median(self.contrast[alike] / energy[alike])))

    def finish(self, disparity: Array) -> tuple[Array, Array, Array, Array]:
        """Where each patch's detail lies, its disparity there, the error of that, and whether it is unlike."""
        change, unexplained = self.compare(disparity)
        # Noise in the left gradient shortens each step; the right gradient, whose noise is its own, says how much.
        response = _dot(self._estimator[:, 0], self._sample(_derivative(self._right, 1, 0), disparity))
        shift = change[:, 0] / np.maximum(response, 0.5)
        x = self.xy[:, 0] + self._crop.reach - disparity
        first, last = self._crop.right_columns
        in_view = (x - _WIDTH / 2 >= max(first, 0)) & (x + _WIDTH / 2 <= min(last, self._right.shape[1] - 1))
        noise = max(float(np.median(unexplained)), _LEAST_NOISE**2 * _WIDTH * _HEIGHT)
        alike = unexplained < _MAX_UNEXPLAINED * self.contrast
        variance = np.maximum(unexplained, 0.7 * noise) / (_WIDTH * _HEIGHT) * self._covariance[:, 0, 0]
        error = np.hypot(_NOISE_CORRELATION * np.sqrt(variance) / np.maximum(response, 0.5), 0.3 * shift)
        matched = in_view & alike & (response > 0.5) & (np.abs(shift) < 0.5)
        detail = self._basis[:, 0] ** 2
        centroid = detail @ np.column_stack([_OFFSET_X, _OFFSET_Y]) / (detail.sum(axis=1, keepdims=True) + 1e-6)
        return (
            self.xy + centroid,
            disparity + shift + centroid @ self.slope,
            np.where(matched, error, np.inf),
            in_view & ~alike & (unexplained > 5 * noise),
        )


def _layer_plane(figure: Figure) -> Array:
    xy1, disparity, weight = with_ones(figure.layer_xy[::3]), figure.layer_disparity[::3], figure.layer_weight[::3]
    residual = np.abs(disparity - xy1 @ weighted_planes(xy1, disparity, weight**2))
    return weighted_planes(xy1, disparity, weight**2 / (1 + (residual / (np.median(residual) + 0.05)) ** 2))


def match_patches(figure: Figure, depth_px: float) -> Patches | None:
    """Refine the figure's coarse disparities. `depth_px` is how far its own reach from its middle, either way."""
    crop = figure.crop
    if crop.left.shape[0] < 2 + _HEIGHT or crop.left.shape[1] < 2 + _WIDTH:
        return None
    aligner = _Aligner(figure)
    xy1 = with_ones(aligner.xy)
    u, v = crop.box_uv(*aligner.xy.T)
    prior = body_prior(u, v)
    plane = _layer_plane(figure)
    column, row = (aligner.xy / crop.coarse_step).astype(np.intp).T
    disparity = figure.disparity[row, column]
    disparity = np.where(np.isnan(disparity), xy1 @ plane, disparity)
    aligner.slope = np.clip(plane[:2], -0.5, 0.5)
    aligner.match_exposure(disparity)
    for _ in range(2):
        disparity, unexplained = aligner.step(disparity)
    own = (unexplained < _MAX_UNEXPLAINED * aligner.contrast) & (np.abs(disparity - xy1 @ plane) < depth_px)
    own &= prior > 0.2
    if own.sum() < MIN_PATCHES:
        return None
    tolerance = np.full(own.sum(), max(0.1, depth_px / 20))
    plane = disparity_plane(aligner.xy[own], disparity[own], tolerance, prior[own])
    aligner.slope = np.clip(plane[:2], -0.5, 0.5)
    # The coarse matcher strays on stripes and blanks, so a patch that the plane explains as well starts again there.
    disparity = np.where(aligner.compare(xy1 @ plane)[1] < 1.3 * unexplained, xy1 @ plane, disparity)
    for _ in range(2):
        disparity, _ = aligner.step(disparity)
    xy, disparity, error, unlike = aligner.finish(disparity)
    return Patches(xy, u, v, prior, disparity, error, unlike, plane)
