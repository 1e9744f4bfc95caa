"""What all kinds of zone file share: their limits, the checks of a shape, and faults that name their feature."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.zone import Zone

MAX_BYTES = 2_000_000
MAX_ZONES = 500
MAX_VERTICES = 100_000
# Any other file with no zone is a mistake.
EMPTY_MARK = "This file has no zones on purpose: the console left it so."

Vertex = tuple[float, float]


class Fault(Exception):
    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.cause, self.line = cause, line


@contextlib.contextmanager
def within(feature: str, line: int = 0) -> Iterator[None]:
    """Says which feature a fault is in, as a GIS often writes the whole file on one line."""
    try:
        yield
    except Fault as fault:
        raise Fault(f"{fault.cause}, in {feature}" if feature else fault.cause, fault.line or line) from None


def plain_name(text: str) -> str:
    """On one line, and without control characters, which a message or a terminal cannot carry."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def described(kind: str, number: int, name: str) -> str:
    return f"{kind} {number} ({name[:60]!r})" if name else f"{kind} {number} (it has no name)"


def numbers_in(text: str) -> list[float]:
    """From text like `1; 2`, `1, 2` or `1 2`."""
    words = re.split(r"\s*;\s*|,\s+|\s+", text)
    for word in words:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) or not math.isfinite(float(word)):
            raise Fault(f"{word[:40]!r} is not a number" + (": write decimals with a point" * ("," in word)))
    return [float(word) for word in words]


def checked_levels(levels: Sequence[float]) -> tuple[float, ...]:
    if len(levels) != 3 or not 0 < levels[0] < levels[1] < levels[2]:
        raise Fault("levels must be three rising densities, like [2, 3.5, 5]")
    return tuple(levels)


def checked_degrees(longitude: float, latitude: float) -> Vertex:
    if abs(longitude) > 180 or abs(latitude) > 90:
        raise Fault(f"({longitude:g}, {latitude:g}) is no longitude and latitude in WGS 84 degrees")
    return longitude, latitude


def checked_path(vertices: list[Vertex], is_line: bool) -> list[Vertex]:
    if len(set(vertices)) < (2 if is_line else 3):
        raise Fault(f"{'a line needs at least 2' if is_line else 'a polygon needs at least 3'} different points")
    return vertices


def joined(parts: Sequence[BaseGeometry]) -> BaseGeometry:
    """One zone of several areas, which may touch or overlap, or one line."""
    if not parts:
        raise Fault("the shape has no points")
    if len(parts) > 1 and not all(isinstance(part, shapely.Polygon) for part in parts):
        raise Fault("a counting line is one piece: make each line and each area a feature of its own")
    for part in parts:
        if not part.is_valid:
            raise Fault(f"the outline is no simple area ({shapely.is_valid_reason(part)})")
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)


def default_name(shape: BaseGeometry, number: int) -> str:
    return f"{'line' if isinstance(shape, shapely.LineString) else 'zone'} {number}"


class ZoneList:
    """One file's zones. It counts the vertices that are read: YAML's aliases let a small file hold any number."""

    def __init__(self) -> None:
        self.by_name: dict[str, Zone] = {}
        self._vertices = 0

    def count_vertices(self, more: int) -> None:
        self._vertices += more
        if self._vertices > MAX_VERTICES:
            raise Fault(f"past the limit of {MAX_VERTICES:,} points in a zone file")

    def add(self, zone: Zone) -> None:
        if zone.name in self.by_name:
            raise Fault(f"the name {zone.name!r} is used twice")
        if len(self.by_name) == MAX_ZONES:
            raise Fault(f"past the limit of {MAX_ZONES} zones and lines")
        self.by_name[zone.name] = zone
