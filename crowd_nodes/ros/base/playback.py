"""Publishes a source's frames as a camera would: on time, and only once somebody listens."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sensor_msgs.msg import CompressedImage, Image

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.media.source import Source
from crowd_nodes.ros.base import diagnostics

Item = TypeVar("Item")

_POLL_S = 0.05
# A publisher learns of a subscriber a moment before the subscriber, and the nodes behind it, are ready.
_SETTLE_S = 0.5
_VIEWER_PATIENCE_S = 3.0
_GRAPH_PATIENCE_S = 20.0
_STAGE_PATIENCE_S = 60.0
_CONNECTION_PATIENCE_S = 15.0
_RESULT_PATIENCE_S = 30.0
_MAX_PAUSE_S = 5.0
_LOOP_GAP_NS = 10**9 // 30


@dataclass(frozen=True)
class PlaybackSettings(Settings):
    rate: float = setting(1.0, "Speed of a recording: 1 is real time, 0 as fast as possible.", 0, 1000)
    loop: bool = setting(False, "Start a recording again when it ends.")


class Playback(Generic[Item]):
    """A thread that calls `publish(item, stamp_ns)` for each of `items()`, a frame or a stereo pair.

    A video or a sequence plays in real time, like a camera. Bags and stills, and any recording when the node is
    `lossless`, go in step with `result`, the (type, topic) on which the graph answers each frame, and with
    any `later_results`, so that none is dropped. `stages` are the topics of the nodes between the camera and `result`.

    A recording whose stamps start at zero is moved to the node's clock; any other keeps its stamps.
    """

    def __init__(
        self,
        node: Any,
        settings: PlaybackSettings,
        sources: Sequence[Source],
        items: Callable[[], Iterable[Item]],
        stamp_of: Callable[[Item], int],
        publish: Callable[[Item, int], None],
        result: tuple[type, str],
        later_results: Sequence[tuple[type, str]] = (),
        stages: Sequence[str] = (),
    ) -> None:
        self.finished = threading.Event()
        self.failure: Exception | None = None
        self._node, self._settings, self._sources = node, settings, sources
        self._items, self._stamp_of, self._publish = items, stamp_of, publish
        self._results = {node.resolve_topic_name(topic): kind for kind, topic in (result, *later_results)}
        self._stages = [node.resolve_topic_name(topic) for topic in stages]
        self.is_sequence = all(source.is_sequence for source in sources)
        self._is_live = any(source.is_live for source in sources)
        is_footage = self.is_sequence and not any(source.is_bag for source in sources)
        self.in_step = not self._is_live and (node.common.lossless or not is_footage)
        self._stopping = threading.Event()
        self._answered = {topic: threading.Event() for topic in self._results}
        self._thread: threading.Thread | None = None
        self._subscriptions: list[Any] = []
        self._waiting = False

    def start(self) -> None:
        self._stopping.clear()
        self.finished.clear()
        self.failure = None
        for source in self._sources:
            source.closed = False
        if self.in_step:
            self._subscriptions = [self._listen(topic) for topic in self._results]
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        if self._thread is None:
            return
        self._stopping.set()
        for source in self._sources:
            source.close()
        self._thread.join()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._thread, self._subscriptions = None, []

    def report(self) -> None:
        names = " and ".join(source.name for source in self._sources)
        problems = "; ".join(source.problem for source in self._sources if source.problem)
        condition = self._node.diagnostics.condition
        condition("source", diagnostics.STALE if self._is_live else diagnostics.WARN, problems)
        condition("playback failure", diagnostics.ERROR, str(self.failure or ""))
        ended = self.finished.is_set() and not self.failure
        self._node.report("source", f"{names}: {'ended' if ended else 'waiting' if self._waiting else 'playing'}")

    def _listen(self, topic: str) -> Any:
        return self._node.create_subscription(self._results[topic], topic, lambda _: self._answered[topic].set(), 10)

    def _run(self) -> None:
        try:
            if not self._is_live:
                self._wait_for_listeners()
            last_ns = self._play(after_ns=0)
            while self._settings.loop and not self._stopping.is_set():
                last_ns = self._play(last_ns)
        except Exception as error:
            self.failure = error
        if not self._stopping.is_set():
            self.finished.set()

    def _wait_for_listeners(self) -> None:
        """Other subscribers may be up before the node that does the work, so that one is waited for, for a while."""
        self._waiting, since_s = True, time.monotonic()
        images = [each for each in self._node.outputs if each.msg_type in (Image, CompressedImage)]
        while not self._stopping.wait(_POLL_S):
            waited_s = time.monotonic() - since_s
            is_complete = all(map(self._node.count_publishers, self._results))
            if self._node.wanted(*images) and (is_complete or waited_s > _VIEWER_PATIENCE_S):
                break
            if self._node.wanted(*self._node.outputs) and waited_s > _GRAPH_PATIENCE_S:
                break
        count, topics = self._node.count_publishers, [*self._stages, *self._results]
        if any(map(count, self._results)):
            # A node with a model to load may be much later than the one that gives the result.
            self._wait_until(lambda: all(map(count, self._stages)), _STAGE_PATIENCE_S)
            # Two nodes may find this one seconds before they find each other. Other packages' nodes never say so.
            self._wait_until(lambda: self._node.diagnostics.are_connected(topics), _CONNECTION_PATIENCE_S)
        self._stopping.wait(_SETTLE_S)
        self._waiting = False

    def _wait_until(self, condition: Callable[[], bool], patience_s: float) -> None:
        deadline_s = time.monotonic() + patience_s
        while not (condition() or time.monotonic() > deadline_s or self._stopping.wait(_POLL_S)):
            pass

    def _play(self, after_ns: int) -> int:
        """One pass. Gives the last stamp."""
        shift_ns, previous_ns, due_s = 0, None, time.monotonic()
        for item in self._items():
            stamp_ns = self._stamp_of(item)
            if previous_ns is None:
                due_s = time.monotonic()
                shift_ns = 0 if stamp_ns else max(self._node.get_clock().now().nanoseconds, after_ns + _LOOP_GAP_NS)
            elif self._settings.rate and not self._is_live:
                pause_s = min(max(stamp_ns - previous_ns, 0) / 1e9 / self._settings.rate, _MAX_PAUSE_S)
                # After a hold-up it goes on from now, rather than catching up in a burst.
                due_s = max(due_s + pause_s, time.monotonic() - pause_s)
            if self._stopping.wait(due_s - time.monotonic()):
                break
            previous_ns = stamp_ns
            self._send(item, stamp_ns + shift_ns)
        if previous_ns is None and not self._stopping.is_set():
            raise InputError(f"{self._sources[0].name}: it holds no frame that can be read")
        return (previous_ns or 0) + shift_ns

    def _send(self, item: Item, stamp_ns: int) -> None:
        for answered in self._answered.values():
            answered.clear()
        self._publish(item, stamp_ns)
        self._node.processed += 1
        deadline_s = time.monotonic() + _RESULT_PATIENCE_S
        for topic, answered in self._answered.items():
            while self.in_step and self._node.count_publishers(topic) and time.monotonic() < deadline_s:
                if answered.wait(_POLL_S) or self._stopping.is_set():
                    break
