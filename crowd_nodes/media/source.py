"""The interface behind which every kind of input sits."""

from __future__ import annotations

import abc
import contextlib
import logging
import math
import queue
import threading
from collections.abc import Iterator
from typing import TypeVar

from crowd_nodes.common.frame import Frame
from crowd_nodes.common.timeline import Timeline

Self = TypeVar("Self", bound="Source")

_READ_AHEAD_FRAMES = 2
_POLL_S = 0.1

_log = logging.getLogger(__name__)


class Source(abc.ABC):
    """An iterable of frames, decoded one thread ahead of the consumer. Each pass starts from the beginning.

    `name` is safe to show. `problem` says what is wrong now, or what was lost. A live source never ends by
    itself, and drops the frames that its consumer is too slow for.
    """

    name = ""
    is_sequence = True
    is_live = False
    is_bag = False
    length: int | None = None
    fps = math.nan
    problem = ""
    closed = False

    @abc.abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Decode the frames in the calling thread. Only iterating places them on a `Timeline`."""

    @property
    def is_stopped(self) -> bool:
        """Whether this thread's pass is over. It stays so if the source is opened again for another pass."""
        thread = threading.current_thread()
        return self.closed or (isinstance(thread, _Reader) and thread.abandoned)

    def note(self, loss: str) -> None:
        """Add to `problem`, and log it, once."""
        if loss not in self.problem:
            self.problem = f"{self.problem}; {loss}" if self.problem else f"{self.name}: {loss}"
            _log.warning("%s: %s", self.name, loss)

    def close(self) -> None:
        """End every pass, from any thread."""
        self.closed = True

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Frame]:
        reader, timeline = _Reader(self), Timeline()
        reader.start()
        try:
            while not self.is_stopped:
                try:
                    item = reader.ahead.get(timeout=_POLL_S)
                except queue.Empty:
                    continue
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise item
                yield timeline.place(item)
        finally:
            reader.abandoned = True
            # A thread that is still inside a decoder at exit can crash the interpreter. A live one may be
            # waiting for the network, which its own time-out ends.
            reader.join(1.0 if self.is_live else None)


class _Reader(threading.Thread):
    """Fills a short queue with frames, then with the error that ended them or None."""

    def __init__(self, source: Source) -> None:
        super().__init__(daemon=True)
        self.ahead: queue.Queue[Frame | Exception | None] = queue.Queue(1 if source.is_live else _READ_AHEAD_FRAMES)
        self.abandoned = False
        self._source = source

    def run(self) -> None:
        try:
            for frame in self._source.frames():
                if self._source.is_live:
                    with contextlib.suppress(queue.Empty):
                        self.ahead.get_nowait()
                if not self._hand_over(frame):
                    return
            self._hand_over(None)
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, item: Frame | Exception | None) -> bool:
        while not (self.abandoned or self._source.closed):
            with contextlib.suppress(queue.Full):
                self.ahead.put(item, timeout=_POLL_S)
                return True
        return False
