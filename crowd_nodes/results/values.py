"""What the Python interface gives for one frame: the rows of the commands' tables, as plain values."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import NO_TRACK
from crowd_nodes.common.zone import ZoneState
from crowd_nodes.crowd.recording import CountedFrame
from crowd_nodes.results.verify.tables import people_count
from crowd_nodes.results.wording import interval_cells
from crowd_nodes.stereo.pipeline import StereoResult


@dataclass(frozen=True)
class ZoneCount:
    """A row of `zone_states.csv`. A line has no level and no count."""

    name: str
    level: str | None
    count: int | None
    low: int | None
    high: float
    peak_density: float
    seen: float
    crossings_in: int
    crossings_out: int
    reason: str

    @classmethod
    def of(cls, state: ZoneState) -> ZoneCount:
        level = None if state.is_line else state.level.name.lower()
        count, low, high = _counted(state.count, state.low, state.high)
        crossings = state.crossings_in, state.crossings_out
        return cls(state.name, level, count, low, high, state.peak_density, state.seen, *crossings, state.reason)


@dataclass(frozen=True, eq=False)
class CrowdCount:
    """A row of `counts.csv`, and the frame's rows of `points.csv` as parallel arrays."""

    frame: int
    stamp: float
    count: int | None
    low: int | None
    high: float
    seen: float
    fault: str
    points: Array = field(repr=False)
    scores: Array = field(repr=False)
    track_ids: Array = field(repr=False)
    east_north_m: Array = field(repr=False)
    lat_lon_deg: Array = field(repr=False)
    velocity_m_s: Array = field(repr=False)
    zones: dict[str, ZoneCount]

    @classmethod
    def of(cls, counted: CountedFrame) -> CrowdCount:
        frame, result, ground = counted.frame, counted.result, counted.ground
        points = result.points
        arrays = points.xy, points.score, points.track_id, ground.ground_m, ground.lat_lon_deg, ground.velocity_m_s
        xy, scores, track_ids, east_north_m, lat_lon_deg, velocity_m_s = map(np.array, arrays)  # the caller's to change
        return cls(
            frame.index,
            frame.stamp_s,
            *_counted(result.count, result.low, result.high),
            result.visibility.seen,
            result.fault,
            xy,
            scores,
            track_ids,
            east_north_m,
            lat_lon_deg,
            velocity_m_s,
            {state.name: ZoneCount.of(state) for state in ground.zones},
        )


def _counted(count: int, low: float, high: float) -> tuple[int | None, int | None, float]:
    least, most = interval_cells(count, low, high)
    return None if count < 0 else count, least, math.inf if most is None else most


@dataclass(frozen=True)
class Person:
    """A row of `people.csv`. Treat every verdict but `pseudo` as a person."""

    verdict: str
    reason: str
    track_id: int | None = None
    x1: float = math.nan
    y1: float = math.nan
    x2: float = math.nan
    y2: float = math.nan
    score: float = math.nan
    distance_m: float = math.nan
    x: float = math.nan
    y: float = math.nan
    z: float = math.nan
    vx: float = math.nan
    vy: float = math.nan
    vz: float = math.nan
    odom_x: float = math.nan
    odom_y: float = math.nan
    odom_z: float = math.nan
    odom_vx: float = math.nan
    odom_vy: float = math.nan
    odom_vz: float = math.nan


@dataclass(frozen=True, eq=False)
class People:
    """One frame's rows of `people.csv`. The boxes are in the pixels of `image`, the rectified left image."""

    people: tuple[Person, ...]
    count: int | None
    fault: str
    image: Array = field(repr=False)

    @classmethod
    def of(cls, result: StereoResult) -> People:
        found, boxes = result.verification, result.verification.boxes
        if (count := people_count(boxes, found.fault)) is None:
            return cls((Person("unknown", found.fault),), None, found.fault, result.frame.image)
        columns = boxes.xyxy, boxes.score, boxes.distance_m, found.motion.table
        people = tuple(
            Person(Verdict(verdict).name.lower(), reason, None if track == NO_TRACK else track, *numbers)
            for verdict, reason, track, numbers in zip(
                boxes.verdict, boxes.reason, boxes.track_id.tolist(), np.column_stack(columns).tolist(), strict=True
            )
        )
        return cls(people, count, found.fault, result.frame.image)

    def __iter__(self) -> Iterator[Person]:
        return iter(self.people)

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, index: int) -> Person:
        return self.people[index]
