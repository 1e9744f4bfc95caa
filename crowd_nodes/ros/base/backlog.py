"""Tells a camera which of its frames a slower node would only drop."""

from __future__ import annotations

import threading
from collections import deque

_REMEMBERED_FRAMES = 5000
_TIMED_ANSWERS = 5
# A node that has stopped answering is never taken to be further behind than this.
_MOST_UNANSWERED = 4


class Backlog:
    """The frames that a node has not answered yet, which tell when it will be free. Any thread may call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sent: deque[tuple[int, float]] = deque(maxlen=_REMEMBERED_FRAMES)
        self._work_s: deque[float] = deque(maxlen=_TIMED_ANSWERS)
        self._answered_s = self._offered_s = -float("inf")

    def is_too_early(self, now_s: float) -> bool:
        """Ask once a frame: whether the next one, too, will come before the node is free."""
        with self._lock:
            period_s, self._offered_s = now_s - self._offered_s, now_s
            if not (self._sent and self._work_s):
                return False
            begun_s = max(self._sent[0][1], self._answered_s)
            # The shortest time, as a frame sent in vain costs less than an idle node.
            return now_s + period_s < begun_s + min(self._work_s) * min(len(self._sent), _MOST_UNANSWERED)

    def note_sent(self, stamp_ns: int, now_s: float) -> None:
        with self._lock:
            self._sent.append((stamp_ns, now_s))

    def note_answer(self, stamp_ns: int, now_s: float) -> None:
        with self._lock:
            if (sent_s := dict(self._sent).get(stamp_ns)) is None:
                return
            while self._sent.popleft()[0] != stamp_ns:
                pass
            self._work_s.append(now_s - max(sent_s, self._answered_s))
            self._answered_s = now_s
