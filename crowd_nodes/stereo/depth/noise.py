"""A depth camera's errors, measured on the flattest surfaces in view.

All values are in inverse depth (1/m), in which a plane is an affine function and a stereo camera's errors are even.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.plane import with_ones

# A block is about as large as a patch on a figure at 3 m, and a tile of them as wide as a chest.
_BLOCKS_PER_FOCAL_LENGTH = 70
_TILE = 8
_LEAST_TILES = 6
_FLATTEST_SHARE = 0.3
_GRID = with_ones(np.indices((_TILE, _TILE)).reshape(2, -1).T)
_OFF_PLANE = (np.eye(len(_GRID)) - _GRID @ np.linalg.pinv(_GRID)).astype(np.float32)


@dataclass(frozen=True)
class DepthNoise:
    """`ripple` is how far blocks stray from a true plane, and `grain` how rough it is from pixel to pixel."""

    ripple: float
    grain: float


def block_means(values: Array, block: tuple[int, int], least_share: float = 0.6) -> Array:
    """The mean of each whole block of (width, height), and NaN for one with too many holes."""
    size = values.shape[1] // block[0], values.shape[0] // block[1]
    values = values[: size[1] * block[1], : size[0] * block[0]]
    known = np.isfinite(values)
    total, share = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA)
        for each in (np.where(known, values, np.float32(0)), known.astype(np.float32))
    )
    return np.asarray(total / np.where(share >= least_share, share, np.float32(np.nan)))


def grain_of(inverse: Array) -> Array:
    """At each pixel, a mixed difference that is zero on a plane, and on depth that was filled in along either axis."""
    grain = np.full_like(inverse, np.nan)
    grain[1:-1, 1:-1] = np.abs(inverse[2:, 2:] - inverse[2:, :-2] - inverse[:-2, 2:] + inverse[:-2, :-2])
    return grain


def _tiles(blocks: Array) -> Array:
    """One row for each tile. They overlap by half."""
    windows = np.lib.stride_tricks.sliding_window_view(blocks, (_TILE, _TILE))[:: _TILE // 2, :: _TILE // 2]
    return windows.reshape(-1, _TILE**2)


def _step(inverse: Array) -> float:
    """The usual gap between neighbouring values. A camera with whole disparities shows a body as one flat step."""
    values = np.unique(inverse[::5, ::5])
    gaps = np.diff(values[np.isfinite(values)])
    return float(np.median(gaps)) if len(gaps) else np.inf


def measure_noise(depth_m: Array, focal_px: float) -> DepthNoise | None:
    """None if the view holds too little depth to tell."""
    side = max(round(focal_px / _BLOCKS_PER_FOCAL_LENGTH), 2)
    if min(depth_m.shape) < side * _TILE:
        return None
    inverse = 1 / depth_m
    ripple = np.sqrt(np.mean((_tiles(block_means(inverse, (side, side))) @ _OFF_PLANE) ** 2, axis=1))
    grain = _tiles(block_means(grain_of(inverse), (side, side), 0.2)).mean(axis=1)
    usable = np.isfinite(ripple + grain)
    # Filled areas have no noise of their own. They count only if all is like them, as in a simulator.
    measured = usable & (grain > 1e-6)
    usable = measured if measured.sum() >= _LEAST_TILES else usable
    if usable.sum() < _LEAST_TILES:
        return None
    flattest = np.quantile(ripple[usable], _FLATTEST_SHARE)
    return DepthNoise(max(float(flattest), _step(inverse) / 2), float(np.quantile(grain[usable], _FLATTEST_SHARE)))
