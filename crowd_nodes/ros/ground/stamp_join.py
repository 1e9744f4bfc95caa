"""Joins a frame with the result that another node made of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

First = TypeVar("First")
Second = TypeVar("Second")

MAX_HELD_BYTES = 512 * 2**20


class StampJoin(Generic[First, Second]):
    """Calls `deliver(first, second)` for two items of the same stamp, and then forgets those that came before them.

    Stamps are never compared by size, so a clock that jumps back does no harm. `is_overfull` tells that items were
    given up for want of room since the last delivery.
    """

    def __init__(self, deliver: Callable[[First, Second], None], max_stamps: int) -> None:
        self.is_overfull = False
        self._deliver, self._max_stamps = deliver, max_stamps
        self._firsts: dict[int, First] = {}
        self._seconds: dict[int, Second] = {}

    def add_first(self, stamp_ns: int, item: First, size_bytes: int = 0) -> None:
        self._firsts[stamp_ns] = item
        self._settle(stamp_ns, min(self._max_stamps, MAX_HELD_BYTES // max(size_bytes, 1)))

    def add_second(self, stamp_ns: int, item: Second) -> None:
        self._seconds[stamp_ns] = item
        self._settle(stamp_ns, self._max_stamps)

    def _settle(self, stamp_ns: int, room: int) -> None:
        if stamp_ns in self._firsts and stamp_ns in self._seconds:
            self.is_overfull = False
            self._deliver(_take(self._firsts, stamp_ns), _take(self._seconds, stamp_ns))
        for held in (self._firsts, self._seconds):
            while len(held) > max(room, 1):
                del held[next(iter(held))]
                self.is_overfull = True


def _take(held: dict[int, First], stamp_ns: int) -> First:
    while (oldest_ns := next(iter(held))) != stamp_ns:
        del held[oldest_ns]
    return held.pop(stamp_ns)
