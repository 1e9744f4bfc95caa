"""Persons per square metre, on a grid in which unseen ground is unknown."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import PERSON_WIDTH_M
from crowd_nodes.crowd.mapping.coverage import Coverage
from crowd_nodes.crowd.mapping.projection import GroundView

CELL_M = 0.5
# exp(-r²/R²) with R = 1 m. A wider kernel would read a packed corridor as loose.
SIGMA_M = 0.7
_MIN_PERSON_PX = 3.6
_GROUP_CELLS = 9
_TRACE_PER_M2 = 0.05
_CORNERS = np.array([[(0, 0)], [(0, 1)], [(1, 0)], [(1, 1)]])


@dataclass(frozen=True, eq=False)
class DensityGrid:
    """Rows run north and columns east from the cell whose index is `first_cell` (east, north). NaN is unknown."""

    per_m2: Array
    first_cell: Array
    cell_m: float = CELL_M

    @property
    def corner_m(self) -> Array:
        """East and north of the grid's south-west corner."""
        return self.first_cell * self.cell_m

    @property
    def highest(self) -> float:
        """NaN if no cell is known."""
        return float(np.fmax.reduce(self.per_m2, axis=None))

    def at(self, ground_m: Array) -> Array:
        """The density at places inside the grid."""
        cells = np.floor(ground_m / self.cell_m).astype(int) - self.first_cell
        columns, rows = np.clip(cells, 0, np.array(self.per_m2.shape[::-1]) - 1).T
        return np.asarray(self.per_m2[rows, columns])


@dataclass(frozen=True, eq=False)
class Crowding:
    """The density on a grid and at each person's place, and the people and points in a 4.5 m square round each.

    `seen` tells for each of the grid's cells in view whether people could be seen there.
    """

    grid: DensityGrid
    per_m2: Array
    group: Array
    group_points: Array
    seen: Array


def crowding(view: GroundView, coverage: Coverage, ground_m: Array, people: Array, trusted: bool = True) -> Crowding:
    """For `people` at each of `ground_m`, over a view's footprint, which must not be empty.

    Ground with nobody on it is unknown where it is blind, where a person would be too small to find, and all over
    a frame that is not `trusted`.
    """
    everything_m = np.vstack([shapely.get_coordinates(view.footprint), ground_m])
    first_cell = np.floor(everything_m.min(axis=0) / CELL_M).astype(int) - 1
    width, height = np.floor(everything_m.max(axis=0) / CELL_M).astype(int) + 2 - first_cell
    places = ground_m / CELL_M - first_cell - 0.5
    columns, rows = np.round(places).astype(int).T
    # OpenCV fills every cell that an outline touches, which would add half a cell of unseen ground all round.
    in_view = filled(coverage.footprint.buffer(-CELL_M / 2, join_style="mitre"), first_cell, (height, width))
    in_view[rows, columns] = 1
    counts, points = _spread(places, in_view.shape, people, 1.0)
    # Near the view's edge part of the kernel lies on unseen ground, which must not count as empty.
    per_m2 = _blur(counts) / (np.maximum(_blur(in_view.astype(np.float32)), 0.4) * CELL_M**2)
    group, group_points = (
        cv2.boxFilter(each, -1, (_GROUP_CELLS,) * 2, normalize=False, borderType=cv2.BORDER_CONSTANT)[rows, columns]
        for each in (counts, points)
    )
    at_people = per_m2[rows, columns]
    seen, least_px_per_m = np.full(per_m2.shape, trusted), _MIN_PERSON_PX / PERSON_WIDTH_M
    if view.pixels_per_m(*everything_m.T).min() < least_px_per_m:
        seen &= view.pixels_per_m(*cell_centres(first_cell, per_m2.shape)) >= least_px_per_m
    if coverage.footprint is not view.footprint:
        seen &= filled(coverage.footprint, first_cell, seen.shape) > 0
    for part in coverage.blind.values():
        seen &= filled(part, first_cell, seen.shape) == 0
    per_m2[(in_view == 0) | ~(seen | (per_m2 > _TRACE_PER_M2))] = np.nan
    return Crowding(DensityGrid(per_m2, first_cell), at_people, group, group_points, seen)


def cell_centres(first_cell: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """East as a row and north as a column, which broadcast to the grid."""
    east_m, north_m = (
        ((first + np.arange(count) + 0.5) * CELL_M).astype(np.float32)
        for first, count in zip(first_cell, shape[::-1], strict=True)
    )
    return east_m[None], north_m[:, None]


def filled(area: BaseGeometry, first_cell: Array, shape: tuple[int, ...]) -> Array:
    """A grid of uint8 with 1 in each cell that the area touches."""
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))]
    outlines = [np.round((ring / CELL_M - first_cell - 0.5) * 16).astype(np.int32) for ring in rings if len(ring)]
    return cv2.fillPoly(np.zeros(shape, np.uint8), outlines, (1,), shift=4)


def _spread(places: Array, shape: tuple[int, ...], *weights: Array | float) -> Array:
    """A grid for each weight. Four cells share a place, as whole counts would ripple in an even crowd."""
    grids, cells = np.zeros((len(weights), *shape), np.float32), np.floor(places).astype(int) + _CORNERS
    shares, flat = (1 - np.abs(places - cells)).prod(axis=-1), (cells[..., 1] * shape[1] + cells[..., 0]).ravel()
    for grid, weight in zip(grids, weights, strict=True):
        np.add.at(grid.ravel(), flat, (weight * shares).astype(np.float32).ravel())
    return grids


def _blur(values: Array) -> Array:
    return cv2.GaussianBlur(values, (11, 11), SIGMA_M / CELL_M, borderType=cv2.BORDER_CONSTANT)


class PeakDensity:
    """The highest density of each place over a run. Cells are merged as the flight covers more ground."""

    MAX_SIDE = 1200

    def __init__(self) -> None:
        self.grid: DensityGrid | None = None

    def add(self, grid: DensityGrid) -> None:
        peak = self.grid or DensityGrid(np.full_like(grid.per_m2, np.nan), grid.first_cell)
        while True:
            while grid.cell_m < peak.cell_m:
                grid = _halved(grid)
            first, last = np.minimum(peak.first_cell, grid.first_cell), np.maximum(_end(peak), _end(grid))
            if (last - first).max() <= self.MAX_SIDE:
                break
            peak = _halved(peak)
        self.grid = _padded(peak, first, last)
        (left, bottom), (right, top) = grid.first_cell - first, _end(grid) - first
        window = self.grid.per_m2[bottom:top, left:right]
        np.fmax(window, grid.per_m2, out=window)


def _end(grid: DensityGrid) -> Array:
    return np.asarray(grid.first_cell + grid.per_m2.shape[::-1])


def _padded(grid: DensityGrid, first: Array, last: Array) -> DensityGrid:
    margins = np.column_stack([grid.first_cell - first, last - _end(grid)])[::-1]
    if not margins.any():
        return grid
    return DensityGrid(np.pad(grid.per_m2, margins, constant_values=np.nan), first, grid.cell_m)


def _halved(grid: DensityGrid) -> DensityGrid:
    even = _padded(grid, grid.first_cell // 2 * 2, (_end(grid) + 1) // 2 * 2)
    rows = np.fmax(even.per_m2[::2], even.per_m2[1::2])
    return DensityGrid(np.fmax(rows[:, ::2], rows[:, 1::2]), even.first_cell // 2, 2 * grid.cell_m)
