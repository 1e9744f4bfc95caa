"""Collects the messages that several topics carry under one stamp."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

MAX_HELD_BYTES = 512 * 2**20


@dataclass
class _Slot:
    parts: dict[str, Any] = field(default_factory=dict)
    size_bytes: int = 0


class StampJoin:
    """Stamps are kept in the order of arrival and never compared, so a clock that jumps back does no harm.

    `overflowed` holds the parts of the last stamp that was given up for want of room.
    """

    def __init__(self, max_stamps: int) -> None:
        self.overflowed: dict[str, Any] = {}
        self._max_stamps = max_stamps
        self._slots: dict[int, _Slot] = {}

    def add(
        self, stamp_ns: int, name: str, part: Any, needed: Collection[str], size_bytes: int = 0
    ) -> dict[str, Any] | None:
        """The stamp's parts by name, once all that are needed are there. Earlier stamps are then forgotten."""
        slot = self._slots.setdefault(stamp_ns, _Slot())
        slot.parts[name] = part
        slot.size_bytes += size_bytes
        if slot.parts.keys() >= set(needed):
            while self._take_oldest() is not slot:
                pass
            self.overflowed = {}
            return slot.parts
        while len(self._slots) > 1 and self._is_overfull():
            self.overflowed = self._take_oldest().parts
        return None

    def _is_overfull(self) -> bool:
        held_bytes = sum(slot.size_bytes for slot in self._slots.values())
        return len(self._slots) > self._max_stamps or held_bytes > MAX_HELD_BYTES

    def _take_oldest(self) -> _Slot:
        return self._slots.pop(next(iter(self._slots)))
