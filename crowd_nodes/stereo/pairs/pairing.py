"""Which left image goes with which right one, by stamp. A lost image costs its own pair and never shifts the rest."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from crowd_nodes.common.frame import Frame

Item = TypeVar("Item")

LEFT, RIGHT = 0, 1
QUEUE_LENGTH = 16
_FASTEST_USUAL_PERIOD_NS = 10**9 // 60
_LOOK_AHEAD = 4


class SkewLimit:
    """How far apart a pair's stamps may be: under half a frame period, or a neighbour could take a lost one's place."""

    def __init__(self, max_skew_ns: int) -> None:
        self._max_skew_ns = max_skew_ns
        self._last_ns: dict[int, int] = {}
        self._intervals_ns: deque[int] = deque(maxlen=16)

    def observe(self, side: int, stamp_ns: int) -> bool:
        """Note an image's stamp, and say whether time jumped back."""
        interval_ns = stamp_ns - self._last_ns.get(side, stamp_ns)
        self._last_ns[side] = stamp_ns
        if interval_ns > 0:
            self._intervals_ns.append(interval_ns)
        return interval_ns < 0

    @property
    def ns(self) -> int:
        # The lower quartile: lost frames lengthen some intervals, and bursts shorten a few.
        intervals_ns = sorted(self._intervals_ns) or [_FASTEST_USUAL_PERIOD_NS]
        return min(self._max_skew_ns, intervals_ns[len(intervals_ns) // 4] // 2)


class StampPairer(Generic[Item]):
    """Pairs two live streams, in whatever order their items arrive."""

    def __init__(self, max_skew_ns: int) -> None:
        self._limit = SkewLimit(max_skew_ns)
        self._waiting: tuple[deque[tuple[int, Item]], ...] = (deque(maxlen=QUEUE_LENGTH), deque(maxlen=QUEUE_LENGTH))

    def add(self, side: int, stamp_ns: int, item: Item) -> list[tuple[Item, Item]]:
        """The (left, right) pairs that this item completes, oldest first."""
        if self._limit.observe(side, stamp_ns):
            self._waiting[side].clear()
        self._waiting[side].append((stamp_ns, item))
        return list(iter(self._take_pair, None))

    def _take_pair(self) -> tuple[Item, Item] | None:
        lefts, rights = self._waiting
        limit_ns = self._limit.ns
        for left_place, (left_ns, left) in enumerate(lefts):
            right_place = _nearest((stamp_ns for stamp_ns, _ in rights), left_ns, limit_ns)
            if right_place is not None:
                _take(lefts, left_place)
                return left, _take(rights, right_place)[1]
        return None


def pair_frames(
    lefts: Iterable[Frame], rights: Iterable[Frame], max_skew_ns: int
) -> Iterator[tuple[Frame, Frame | None]]:
    """Every left frame, with its right one if it has one. Stamps may jump back, as a looped recording's do."""
    limit = SkewLimit(max_skew_ns)
    unread = iter(rights)
    ahead: deque[Frame] = deque()

    def partner(left: Frame, since_ns: float) -> Frame | None:
        while (place := _nearest((right.stamp_ns for right in ahead), left.stamp_ns, limit.ns)) is None:
            # A right frame from before the previous left one is not late: its clock has jumped back first.
            if len(ahead) == _LOOK_AHEAD and since_ns <= ahead[0].stamp_ns < left.stamp_ns:
                ahead.popleft()
            if len(ahead) == _LOOK_AHEAD or (right := next(unread, None)) is None:
                return None
            limit.observe(RIGHT, right.stamp_ns)
            ahead.append(right)
        return _take(ahead, place)

    previous_ns, before_jump_ns = -math.inf, -math.inf
    for left in lefts:
        if jumped_back := limit.observe(LEFT, left.stamp_ns):
            before_jump_ns, previous_ns = previous_ns, -math.inf
        right = partner(left, previous_ns)
        # One early stamp may be a glitch. After a second, right frames from before the jump only block the way.
        if right is None and not jumped_back and ahead and left.stamp_ns < before_jump_ns <= ahead[0].stamp_ns:
            ahead.clear()
        previous_ns = left.stamp_ns
        yield left, right


def _nearest(stamps_ns: Iterable[int], wanted_ns: int, limit_ns: int) -> int | None:
    skews = ((abs(stamp_ns - wanted_ns), place) for place, stamp_ns in enumerate(stamps_ns))
    skew_ns, place = min(skews, default=(limit_ns + 1, 0))
    return place if skew_ns <= limit_ns else None


def _take(queue: deque[Item], place: int) -> Item:
    """The item at `place`. Those before it have missed their partners."""
    for _ in range(place):
        queue.popleft()
    return queue.popleft()
