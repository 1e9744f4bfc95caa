"""The ground's height round the take-off point, from a GeoTIFF."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from crowd_nodes.common.errors import InputError, require_extra
from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin

REACH_M = 5000.0
MAX_CELLS_A_SIDE = 4096
_UNITS_M = {
    "m": 1.0,
    "metre": 1.0,
    "meter": 1.0,
    "ft": 0.3048,
    "foot": 0.3048,
    "feet": 0.3048,
    "us survey foot": 0.3048,
}
_HEIGHTS_ON_EARTH_M = (-500, 9000)
_TIE_POINTS_M = np.stack(np.meshgrid(*[np.linspace(-REACH_M, REACH_M, 5)] * 2), axis=-1).reshape(-1, 2)


class Terrain:
    """Heights above the take-off point, so the file's vertical datum does not matter. A larger file is thinned."""

    def __init__(self, path: Path, takeoff: GeoOrigin) -> None:
        require_extra("terrain", "rasterio")
        import rasterio

        if not path.is_file():
            raise InputError(f"{path}: no such file")
        self.name = str(path)
        self.tie_points_deg = takeoff.to_degrees(_TIE_POINTS_M)
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                with rasterio.open(path.resolve(), driver="GTiff") as file:
                    heights_m, self.tie_cells = self._read(file)
        except InputError:
            raise
        # GDAL's and PROJ's errors share no base class.
        except Exception as error:
            raise InputError(f"{path}: not a GeoTIFF that can be read ({error!s:.100})") from None
        self.is_known = (heights_m > _HEIGHTS_ON_EARTH_M[0]) & (heights_m < _HEIGHTS_ON_EARTH_M[1])
        self.heights_m = heights_m
        relief = Relief(self, takeoff)
        if not relief.covers(np.zeros(1), np.zeros(1))[0]:
            raise InputError(f"{path}: it has no height at the take-off point")
        if not self.is_known.all():
            nearest = ndimage.distance_transform_edt(~self.is_known, return_distances=False, return_indices=True)
            self.heights_m = heights_m[tuple(nearest)]
        self.heights_m -= relief.z_m(np.zeros(1), np.zeros(1))[0]
        self.range_m = float(self.heights_m.min()), float(self.heights_m.max())

    def _read(self, file: Any) -> tuple[Array, Array]:
        """The heights within reach, and the row and column of each tie point among them."""
        from rasterio import warp, windows
        from rasterio.enums import Resampling

        if not file.crs or file.count != 1 or file.dtypes[0] == "uint8":
            raise InputError(f"{self.name}: terrain is one band of heights with a coordinate system, not a picture")
        unit = (file.units[0] or "").lower().removesuffix("s")
        if unit not in _UNITS_M and (unit or (file.crs.is_projected and file.crs.linear_units_factor[1] != 1)):
            raise InputError(f"{self.name}: its heights may not be in metres: set the band's unit to m or ft")
        latitude, longitude = self.tie_points_deg.T
        x, y = np.array(warp.transform("EPSG:4326", file.crs, longitude, latitude))
        cells = (np.reshape(~file.transform, (3, 3)) @ [x, y, np.ones_like(x)])[1::-1].T
        first = np.floor(np.clip(cells.min(axis=0), 0, file.shape)).astype(int)
        size = np.ceil(np.clip(cells.max(axis=0), 0, file.shape)).astype(int) - first
        if size.min() < 1:
            raise InputError(f"{self.name}: it has no height at the take-off point")
        shape = np.minimum(size, MAX_CELLS_A_SIDE)
        window = windows.Window(*first[::-1], *size[::-1])
        heights = file.read(1, window=window, out_shape=tuple(shape), masked=True, resampling=Resampling.bilinear)
        heights_m = (heights.astype(np.float32).filled(math.nan) * file.scales[0] + file.offsets[0]) * _UNITS_M.get(
            unit, 1
        )
        return heights_m, (cells - first) * shape / size - 0.5


class Relief:
    """A terrain in the metres of one map. The arrays broadcast."""

    def __init__(self, terrain: Terrain, origin: GeoOrigin) -> None:
        self.terrain = terrain
        # Over a few kilometres, any map projection is a quadratic to well within a cell.
        terms = _terms(*origin.to_metres(terrain.tie_points_deg).T)
        self._to_cells = np.linalg.lstsq(terms, terrain.tie_cells, rcond=None)[0]

    def z_m(self, east_m: Array, north_m: Array) -> Array:
        """Where the file has no height, the nearest that it has."""
        return self._sample(self.terrain.heights_m, east_m, north_m, order=1, mode="nearest").astype(float)

    def covers(self, east_m: Array, north_m: Array) -> Array:
        return self._sample(self.terrain.is_known, east_m, north_m, order=0, mode="grid-constant").astype(bool)

    def _sample(self, grid: Array, east_m: Array, north_m: Array, **options: Any) -> Array:
        cells = _terms(*np.broadcast_arrays(east_m, north_m)) @ self._to_cells
        return np.reshape(ndimage.map_coordinates(grid, cells.reshape(-1, 2).T, **options), cells.shape[:-1])


def _terms(east_m: Array, north_m: Array) -> Array:
    x, y = east_m / REACH_M, north_m / REACH_M
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
