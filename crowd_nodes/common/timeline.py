"""Settles, once and at the source, how each frame follows the one before it."""

from __future__ import annotations

import dataclasses
from datetime import datetime, timezone
from typing import TypeVar

from crowd_nodes.common.frame import Frame

AnyFrame = TypeVar("AnyFrame", bound=Frame)

_USUAL_PERIOD_NS = 40_000_000
# A pause is a break if it outlasts any track, and is no ordinary step of a time-lapse.
_BREAK_NS = 30 * 10**9
_BREAK_PERIODS = 10
# Stamps from 2010 to 2100 are taken for the wall clock. Others count from a boot, or from a recording's start.
_WALL_CLOCK_NS = range(1_262_304_000 * 10**9, 4_102_444_800 * 10**9)


class Timeline:
    """Keep one for each stream, and give it only the frames that are used: a dropped one may have been a restart.

    | The stamp | The frame |
    |---|---|
    | rises | follows the last by that much |
    | stands still | follows it by the time between their arrivals, or else by a guess, and is not `is_timed` |
    | goes back, or far ahead | restarts the sequence, as does the first frame, a still, or another size |
    """

    def __init__(self) -> None:
        self._last: tuple[int, tuple[int, int], bool] | None = None
        self._time_ns = 0
        self._arrival_ns: int | None = None
        self._period_ns = _USUAL_PERIOD_NS

    def place(self, frame: AnyFrame, arrival_ns: int | None = None) -> AnyFrame:
        """The frame with its `restarts`, `time_s`, `is_timed` and `clock`. `arrival_ns` is on any steady clock.

        A frame that its source has marked as a restart stays one.
        """
        size, restarts, is_timed = (frame.width, frame.height), True, True
        if self._last is None:
            self._time_ns = frame.stamp_ns
        else:
            last_stamp_ns, last_size, was_still = self._last
            step_ns = frame.stamp_ns - last_stamp_ns
            jumped = not 0 <= step_ns <= max(_BREAK_NS, _BREAK_PERIODS * self._period_ns)
            restarts = frame.restarts or jumped or was_still or size != last_size
            if step_ns > 0:
                self._period_ns = step_ns
            elif arrival_ns is not None and self._arrival_ns is not None:
                step_ns, is_timed = max(arrival_ns - self._arrival_ns, 1), False
            else:
                step_ns, is_timed = self._period_ns, False
            self._time_ns += step_ns
        self._last, self._arrival_ns = (frame.stamp_ns, size, frame.is_still), arrival_ns
        return dataclasses.replace(
            frame,
            restarts=restarts,
            is_timed=is_timed,
            time_shift_ns=self._time_ns - frame.stamp_ns,
            clock=frame.clock or (wall_clock(frame.stamp_ns) if is_timed else None),
        )


def wall_clock(stamp_ns: int) -> datetime | None:
    """A stamp as a time of day in UTC, if it is one."""
    return datetime.fromtimestamp(stamp_ns / 1e9, timezone.utc) if int(stamp_ns) in _WALL_CLOCK_NS else None
