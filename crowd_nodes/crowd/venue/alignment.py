"""Finds where a view lies on the ground that earlier views showed, whatever the GPS has done in between."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.mapping.projection import GroundView
from crowd_nodes.crowd.venue.tiles import TiledGrid

_CELL_M = 0.25
_REACH_M = 60.0  # of the ground that is compared, round the middle of the view
_SEARCH_CELLS = 48
_MIN_OVERLAP_CELLS = 1600
_MIN_CORRELATION = 0.35
_MAX_RIVAL = 0.75  # of the best match; more means a pattern that repeats
_PEAK_CELLS = 8
_SAMPLES = np.stack(np.meshgrid(*[np.linspace(0, 1, 7)] * 2), axis=-1).reshape(-1, 2)


class GroundMemory:
    """A coarse picture of the ground from above. Each place keeps its first look, so that it cannot drift."""

    def __init__(self, head_height_m: float) -> None:
        self._head_height_m = head_height_m
        self._picture = TiledGrid(_CELL_M, np.int8)

    def align(self, image: Array, view: GroundView, guess_m: Array) -> Array:
        """What to add to the view's positions: `guess_m`, unless the ground matches within 12 m of that."""
        looked = self._from_above(image, view, guess_m)
        if looked is None:
            return guess_m
        first_cell, detail = looked
        known = self._picture.read(first_cell - _SEARCH_CELLS, tuple(np.add(detail.shape, 2 * _SEARCH_CELLS)))
        step = _best_step(known, detail)
        unknown = self._picture.read(first_cell + step, detail.shape) == 0
        self._picture.write(first_cell + step, detail, unknown & (detail != 0))
        return np.asarray(guess_m + step * _CELL_M)

    def _from_above(self, image: Array, view: GroundView, offset_m: Array) -> tuple[Array, Array] | None:
        """The first cell and the view's detail on the grid, as odd numbers. It is 0 out of view."""
        xy, position_m = _SAMPLES * image.shape[1::-1] - 0.5, view.pose.position_m
        heads_m = view.to_ground(xy) - position_m[:2]
        ground_m = position_m[:2] + offset_m + heads_m * (1 + self._head_height_m / view.height_m)
        near = np.linalg.norm(heads_m, axis=1) <= 3 * view.height_m
        if near.sum() < len(_SAMPLES) / 3:
            return None
        middle_m = np.median(ground_m[near], axis=0)
        cells = np.clip(ground_m[near], middle_m - _REACH_M, middle_m + _REACH_M) / _CELL_M
        first_cell = np.floor(cells.min(axis=0)).astype(int)
        size = (np.ceil(cells.max(axis=0)).astype(int) - first_cell + 1).tolist()
        grey, cell_px = (
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
            float(view.pixels_per_m(*middle_m - offset_m)) * _CELL_M,
        )
        while cell_px >= 2 and min(grey.shape) > 16:
            grey, xy, cell_px = cv2.pyrDown(grey), xy / 2, cell_px / 2
        homography, _ = cv2.findHomography(xy[near], ground_m[near] / _CELL_M - first_cell)
        if homography is None:
            return None
        above = cv2.warpPerspective(grey.astype(np.float32), homography, size, borderMode=cv2.BORDER_REPLICATE)
        outline = cv2.convexHull((ground_m[near] / _CELL_M - first_cell).round().astype(np.int32))
        in_view = cv2.fillConvexPoly(np.zeros(above.shape, np.int8), outline, (1,))
        detail = cv2.GaussianBlur(above, (0, 0), 1) - cv2.GaussianBlur(above, (0, 0), 5)
        return first_cell, (np.clip(2 * detail, -127, 127).astype(np.int8) | 1) * in_view


def _best_step(known: Array, detail: Array) -> Array:
    """By how many cells (east, north) `detail` lies off the middle of `known`; none if that is not plain."""

    def summed(large: Array, small: Array) -> Array:
        return cv2.matchTemplate(large.astype(np.float32), small.astype(np.float32), cv2.TM_CCORR)

    overlap = summed(known != 0, detail != 0)
    if overlap.max() < _MIN_OVERLAP_CELLS:
        return np.zeros(2, int)
    energy = summed(np.square(known, dtype="f"), detail != 0) * summed(known != 0, np.square(detail, dtype="f"))
    correlation = summed(known, detail) / np.sqrt(np.maximum(energy, 1)) * (overlap >= _MIN_OVERLAP_CELLS)
    _, best, _, place = cv2.minMaxLoc(correlation)
    rival = cv2.circle(correlation, place, _PEAK_CELLS, (0,), cv2.FILLED).max()
    if best < _MIN_CORRELATION or rival > _MAX_RIVAL * best:
        return np.zeros(2, int)
    return np.asarray(np.subtract(place, _SEARCH_CELLS))
