"""Holds a frame's message until what belongs to it has come on other topics."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from crowd_nodes.ros.base.connected import LOSSLESS_QUEUE, ConnectedNode
from crowd_nodes.ros.base.subscriptions import Input

Item = TypeVar("Item")

_POLL_S = 0.1
_COMPANION_TIMEOUT_S = 1.0


class HoldQueue(Generic[Item]):
    """Items leave in order. `release(item, may_wait)` gives False to hold one, which it can do only if `may_wait`."""

    def __init__(self, node: ConnectedNode[Any], release: Callable[[Item, bool], bool]) -> None:
        self._node, self._release = node, release
        self._items: deque[tuple[Item, float]] = deque()
        node.hold_queues.append(self)
        node.every(_POLL_S, self.poll)

    def __len__(self) -> int:
        return len(self._items)

    def add(self, item: Item, timeout_s: float) -> None:
        self._items.append((item, time.monotonic() + timeout_s))
        self.poll()

    def poll(self) -> None:
        if self._items:
            self._node.guarded(self._drain, "held frame")

    def _drain(self) -> None:
        while self._items:
            item, deadline_s = self._items.popleft()
            may_wait = time.monotonic() < deadline_s and len(self._items) < LOSSLESS_QUEUE
            if not self._release(item, may_wait) and may_wait:
                self._items.appendleft((item, deadline_s))
                return


class Companion:
    """Gives `deliver(message, details)` each message with the one on `topic` that has the same header.

    A released message type cannot grow, so what it lacks travels beside it. Other packages' nodes and older bags send
    no details: their messages are delivered at once, with None. `is_lost` tells of details that should have come.
    """

    def __init__(self, node: ConnectedNode[Any], kind: type, topic: str, deliver: Callable[[Any, Any], None]) -> None:
        self.is_lost = False
        self._node, self._deliver = node, deliver
        self._held: HoldQueue[tuple[Any, Input]] = HoldQueue(node, self._release)
        self._details: deque[Any] = deque(maxlen=2 * LOSSLESS_QUEUE)
        self.topic = node.subscribe(kind, topic, self._on_details, watch=False).topic

    def add(self, message: Any, source: Input) -> None:
        self._held.add((message, source), _COMPANION_TIMEOUT_S)

    def _on_details(self, details: Any) -> None:
        self._details.append(details)
        self._held.poll()

    def _release(self, held: tuple[Any, Input], may_wait: bool) -> bool:
        (message, source), count = held, self._node.count_publishers
        details = next((each for each in self._details if each.header == message.header), None)
        self.is_lost = details is None and count(self.topic) >= max(count(source.topic), 1)
        if self.is_lost and may_wait:
            return False
        while details is not None and self._details.popleft() is not details:
            pass
        self._deliver(message, details)
        return True
