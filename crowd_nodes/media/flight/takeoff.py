"""Where the drone took off, if its records leave no doubt. Its heights count from the ground there."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin

_HOME = re.compile(r"\bhome\s*\(\s*(-?\d{1,3}\.\d+)\s*,\s*(-?\d{1,3}\.\d+)")
_ON_THE_GROUND_M, _IN_THE_AIR_M = 1.0, 3.0
_SAME_PLACE_M = 15.0
_REACH_DEG = 0.2


def lift_off(latitude_deg: Array, longitude_deg: Array, height_m: Array) -> GeoOrigin | None:
    """For a log that starts on the ground, and rises from one place only."""
    is_air = height_m > _IN_THE_AIR_M
    clear = is_air | (np.abs(height_m) < _ON_THE_GROUND_M)
    known = height_m[np.isfinite(height_m)]
    if not len(known) or abs(known[0]) >= _ON_THE_GROUND_M:
        return None
    places = np.column_stack([latitude_deg, longitude_deg])[clear]
    return _one_place(places[:-1][np.diff(is_air[clear].astype(int)) > 0])


def home_points(text: str) -> list[tuple[float, float]]:
    """The HOME(a, b) of a DJI subtitle in lower case. Its order differs by the dialect."""
    return [(float(first), float(second)) for first, second in _HOME.findall(text)] if "home" in text else []


def recorded_home(points: Iterable[tuple[float, float]], latitude_deg: Array, longitude_deg: Array) -> GeoOrigin | None:
    """The home point, in the order that puts it near the drone. One that the pilot moved is of no use."""
    homes = np.array([point for point in points if any(point)]).reshape(-1, 2)
    fixes = np.column_stack([latitude_deg, longitude_deg])
    fixes = fixes[np.isfinite(fixes).all(axis=1) & fixes.any(axis=1)]
    if not (len(homes) and len(fixes)):
        return None
    near = [each for each in (homes, homes[:, ::-1]) if np.abs(each - fixes[0]).max() < _REACH_DEG]
    return _one_place(near[0]) if len(near) == 1 else None


def _one_place(degrees: Array) -> GeoOrigin | None:
    if not (len(degrees) and (np.abs(degrees) <= (90, 180)).all()):
        return None
    place = GeoOrigin(*degrees[0].tolist())
    return place if np.linalg.norm(place.to_metres(degrees), axis=1).max() < _SAME_PLACE_M else None
