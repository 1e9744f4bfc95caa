"""Between the map's metres and latitude and longitude."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pymap3d
from numpy.typing import ArrayLike

from crowd_nodes.common.frame import Array


@dataclass(frozen=True)
class GeoOrigin:
    """Where on the WGS 84 ellipsoid the map's (0, 0) lies."""

    latitude_deg: float
    longitude_deg: float

    def to_metres(self, lat_lon_deg: ArrayLike) -> Array:
        """Rows of (latitude, longitude) as rows of (east, north)."""
        latitude, longitude = np.asarray(lat_lon_deg, float).reshape(-1, 2).T
        east, north, _ = pymap3d.geodetic2enu(latitude, longitude, 0, self.latitude_deg, self.longitude_deg, 0)
        return np.column_stack([east, north])

    def to_degrees(self, east_north_m: ArrayLike) -> Array:
        """Rows of (east, north) as rows of (latitude, longitude). NaN stays NaN."""
        metres = np.asarray(east_north_m, float).reshape(-1, 2)
        known = np.isfinite(metres).all(axis=1)
        degrees = np.full_like(metres, np.nan)
        if known.any():
            east, north = metres[known].T
            place = pymap3d.enu2geodetic(east, north, np.zeros_like(east), self.latitude_deg, self.longitude_deg, 0)
            degrees[known] = np.column_stack(place[:2])
        return degrees
