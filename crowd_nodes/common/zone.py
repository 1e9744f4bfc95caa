"""A named area or counting line, and what one frame shows of it."""

from __future__ import annotations

import dataclasses
import enum
import math
from dataclasses import dataclass

import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.geo import GeoOrigin

DEFAULT_LEVELS = (2.0, 3.5, 5.0)  # persons per square metre, after Fruin's levels of service


class Level(enum.IntEnum):
    """The constants of the ZoneState message. Only NORMAL means safe."""

    UNKNOWN = 0
    UNRESOLVED = 1
    NORMAL = 2
    WATCH = 3
    WARNING = 4
    DANGER = 5


@dataclass(frozen=True)
class Zone:
    """`shape` is in (east, north) metres; in (longitude, latitude) if `geographic`; in (x, y) if `in_pixels`."""

    name: str
    shape: BaseGeometry
    geographic: bool = False
    levels: tuple[float, ...] = ()  # none means those of the settings
    in_pixels: bool = False

    @property
    def is_line(self) -> bool:
        return isinstance(self.shape, shapely.LineString)

    @property
    def outline(self) -> BaseGeometry:
        return self.shape if self.is_line else self.shape.boundary

    def in_metres(self, origin: GeoOrigin | None) -> Zone | None:
        """This zone on the map, or None if that takes an origin and there is none."""
        if not self.geographic:
            return self
        if origin is None:
            return None
        shape = shapely.transform(self.shape, lambda lon_lat: origin.to_metres(lon_lat[:, ::-1]))
        return dataclasses.replace(self, shape=shape if self.is_line else shape.buffer(0), geographic=False)


@dataclass(frozen=True)
class ZoneState:
    """The fields of the ZoneState message, and a 90% interval for the people in the whole zone.

    `count` is of the part that was seen. `high` is infinite where too little was seen to give an upper end.
    """

    name: str
    is_line: bool
    level: Level = Level.UNKNOWN
    reason: str = ""
    count: int = -1
    peak_density: float = math.nan
    seen: float = 0.0
    crossings_in: int = 0
    crossings_out: int = 0
    low: float = 0.0
    high: float = math.inf
