"""What a vehicle's graph says, free of ROS."""

from __future__ import annotations

import math
import uuid
from dataclasses import dataclass, field

from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.zone import DEFAULT_LEVELS, ZoneState
from crowd_nodes.results.live.projection import Projection


@dataclass(frozen=True)
class Count:
    count: int = -1
    low: float = 0.0
    high: float = math.inf
    seen: float = 0.0
    fault: str = ""


@dataclass(frozen=True, eq=False)
class Picture:
    stamp_ns: int
    jpeg: bytes
    # Stamps repeat, between vehicles and when a recording starts again.
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True, eq=False)
class Ground:
    camera_m: Array
    footprint_m: Array
    people_m: Array
    projection: Projection
    density_png: bytes
    density_corner_m: Array
    density_cell_m: float


@dataclass(frozen=True, eq=False)
class Scene:
    """There is no `ground` if the image could not be mapped."""

    stamp_ns: int
    zones: list[ZoneState]
    fault: str = ""
    warning: str = ""
    ground: Ground | None = None
    image_size: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class PlannedZone:
    """`shape` is in metres or `in_pixels`. There is none while the zone has no place on the map."""

    name: str
    revision: str
    shape: BaseGeometry | None
    in_pixels: bool = False


@dataclass(frozen=True)
class Plan:
    file: str = ""
    zones: dict[str, PlannedZone] = field(default_factory=dict)
    levels: tuple[float, ...] = DEFAULT_LEVELS
    origin: GeoOrigin | None = None
