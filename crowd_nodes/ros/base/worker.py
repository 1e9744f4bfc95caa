"""The thread that does a node's slow work, behind a queue that drops its oldest job."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from typing import Any


class Worker:
    """With a capacity of one the newest job wins, and latency stays flat however slow `work` is."""

    def __init__(self, work: Callable[[Any], None], capacity: int) -> None:
        self.dropped = 0
        self._work = work
        self._jobs: deque[Any] = deque(maxlen=capacity)
        self._changed = threading.Condition()
        self._busy = False
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        with self._changed:
            return not (self._busy or self._jobs)

    def submit(self, job: Any) -> bool:
        """Whether there was room without dropping a job."""
        with self._changed:
            has_room = len(self._jobs) != self._jobs.maxlen
            self.dropped += not has_room
            self._jobs.append(job)
            self._changed.notify()
        return has_room

    def stop(self) -> None:
        """Finish the job in hand, and forget the rest."""
        with self._changed:
            self._stopping = True
            self._jobs.clear()
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.wait_for(lambda: self._jobs or self._stopping)
                if self._stopping:
                    return
                job, self._busy = self._jobs.popleft(), True
            self._work(job)
