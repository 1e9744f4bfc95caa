"""The latest word from one vehicle. This is the one place that decides whether it is still fresh."""

from __future__ import annotations

import dataclasses
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from crowd_nodes.common.zone import ZoneState
from crowd_nodes.results.live.values import Count, Ground, Picture, Plan, Scene

TREND_STEP_S = 2.0
VENUE_PERIOD_S = 2.0
_TREND_STEPS = 300
_KEPT_FRAMES = 12
# The rest of the time-out is for the page to learn of it.
_FRESH_SHARE = 0.7
# A graph with no frames still speaks, but only after its own time-out.
_LINK_GRACE_S = 1.5


@dataclass(frozen=True, eq=False)
class Status:
    """One moment. What is no longer fresh is unknown here, or absent."""

    name: str
    count: Count
    zones: list[ZoneState]
    # Each zone over the whole flight, and last all ground that was seen.
    venue: list[tuple[str, Count]]
    plan: Plan
    has_had_frames: bool
    link_fault: str
    map_fault: str
    warning: str
    ground: Ground | None
    picture: Picture | None
    # The picture's own scene, by which zones are drawn on it.
    pictured: Scene | None
    # How much longer the count and the zones, and the picture, stay fresh if nothing more comes.
    fresh_for_s: float
    picture_fresh_for_s: float


class Vehicle:
    """Any thread may use it. `timeout_s` is the longest that a viewer may take old data for new."""

    def __init__(self, name: str, timeout_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.name, self.timeout_s, self.plan = name, timeout_s, Plan()
        self._clock, self._lock = clock, threading.Lock()
        self._count = Count(), -math.inf
        self._scenes: deque[tuple[Scene, float]] = deque(maxlen=_KEPT_FRAMES)
        self._pictures: deque[tuple[Picture, float]] = deque(maxlen=_KEPT_FRAMES)
        self._trend: deque[tuple[int, Count]] = deque(maxlen=_TREND_STEPS)
        self._venue: tuple[list[tuple[str, Count]], float] = [], -math.inf
        self._has_had_frames = False

    def add_count(self, count: Count) -> None:
        with self._lock:
            self._count = count, self._clock()
            self._has_had_frames |= count.count >= 0
            step = int(self._clock() / TREND_STEP_S)
            if not count.fault and not (self._trend and self._trend[-1][0] == step):
                self._trend.append((step, count))

    def add_scene(self, scene: Scene) -> None:
        with self._lock:
            self._scenes.append((scene, self._clock()))

    def add_picture(self, picture: Picture) -> None:
        with self._lock:
            self._pictures.append((picture, self._clock()))

    def add_venue(self, totals: list[tuple[str, Count]]) -> None:
        self._venue = totals, self._clock()

    def trend(self) -> list[tuple[float, Count]]:
        """The trusted counts of the last ten minutes, each with its age in seconds."""
        with self._lock:
            now = int(self._clock() / TREND_STEP_S)
            return [((now - step) * TREND_STEP_S, count) for step, count in self._trend if now - step < _TREND_STEPS]

    def status(self) -> Status:
        with self._lock:
            now_s, (count, count_s), (venue, venue_s) = self._clock(), self._count, self._venue
            scene, scene_s = self._scenes[-1] if self._scenes else (Scene(0, []), -math.inf)
            oldest_s = now_s - _FRESH_SHARE * self.timeout_s
            picture, picture_s, pictured = self._picture(oldest_s)
        link_fault = ""
        if (silent_s := now_s - max(count_s, scene_s)) > self.timeout_s + _LINK_GRACE_S:
            link_fault = "nothing comes from the graph" if math.isfinite(silent_s) else "waiting for the graph"
        if count_s < oldest_s:
            count = Count(fault=link_fault or "no new frames")
        if scene_s < oldest_s:
            scene = _withdrawn(scene, count.fault or "nothing comes from the mapper")
        return Status(
            self.name,
            count,
            scene.zones,
            venue if scene.ground and venue_s + VENUE_PERIOD_S >= oldest_s else [],
            self.plan,
            self._has_had_frames,
            link_fault,
            scene.fault,
            scene.warning,
            scene.ground,
            picture,
            pictured,
            min((each_s - oldest_s for each_s in (count_s, scene_s) if each_s >= oldest_s), default=self.timeout_s),
            max(picture_s - oldest_s, 0),
        )

    def _picture(self, oldest_s: float) -> tuple[Picture | None, float, Scene | None]:
        """The newest one whose own scene has come, so that zones lie on it where they belong."""
        fresh = [each for each in reversed(self._pictures) if each[1] >= oldest_s]
        scenes = {scene.stamp_ns: scene for scene, _ in self._scenes}
        for picture, time_s in fresh:
            # A picture that waits too long for a late pose would expire on the page.
            if (scene := scenes.get(picture.stamp_ns)) and time_s - oldest_s > (fresh[0][1] - oldest_s) / 3:
                return picture, time_s, scene
        return (*fresh[0], None) if fresh else (None, -math.inf, None)


def _withdrawn(scene: Scene, cause: str) -> Scene:
    zones = [
        ZoneState(old.name, old.is_line, reason=cause, crossings_in=old.crossings_in, crossings_out=old.crossings_out)
        for old in scene.zones
    ]
    return dataclasses.replace(scene, zones=zones, fault=cause, warning="", ground=None)
