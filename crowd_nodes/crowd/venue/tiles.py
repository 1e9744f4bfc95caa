"""A grid over the map that stores only the squares which were written to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from crowd_nodes.common.frame import Array

TILE_M = 64.0
MAX_TILES = 500  # 2 km²
_Window = tuple[slice, slice]


class TiledGrid:
    """Rows run north and columns east, and a cell's index is (east, north). Cells hold 0 until they are written."""

    def __init__(self, cell_m: float, dtype: DTypeLike) -> None:
        self.is_full = False
        self._side, self._dtype = round(TILE_M / cell_m), dtype
        self._tiles: dict[tuple[int, int], Array] = {}

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Each tile's first cell, and its values."""
        return ((np.multiply(key, self._side), tile) for key, tile in self._tiles.items())

    def read(self, first_cell: Array, shape: tuple[int, ...]) -> Array:
        values = np.zeros(shape, self._dtype)
        for key, in_tile, in_values in self._overlaps(first_cell, shape):
            if key in self._tiles:
                values[in_values] = self._tiles[key][in_tile]
        return values

    def write(self, first_cell: Array, values: Array, where: Array) -> None:
        """Past MAX_TILES new ground is left out, and `is_full` tells so."""
        for key, in_tile, in_values in self._overlaps(first_cell, values.shape):
            if not where[in_values].any():
                continue
            if key not in self._tiles and len(self._tiles) >= MAX_TILES:
                self.is_full = True
                continue
            if key not in self._tiles:
                self._tiles[key] = np.zeros((self._side, self._side), self._dtype)
            np.copyto(self._tiles[key][in_tile], values[in_values], where=where[in_values])

    def _overlaps(
        self, first_cell: Array, shape: tuple[int, ...]
    ) -> Iterator[tuple[tuple[int, int], _Window, _Window]]:
        end = first_cell + shape[::-1]
        for east, north in itertools.product(*map(range, first_cell // self._side, (end - 1) // self._side + 1)):
            corner = np.array([east, north]) * self._side
            low, high = np.maximum(corner, first_cell), np.minimum(corner + self._side, end)
            yield (east, north), _window(low - corner, high - corner), _window(low - first_cell, high - first_cell)


def _window(low: Array, high: Array) -> _Window:
    return slice(low[1], high[1]), slice(low[0], high[0])
