"""The node behind `run --record`."""

from __future__ import annotations

import functools
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import serialize_message

from crowd_nodes.media.bags.writer import BagWriter
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE
from crowd_nodes.ros.base.subscriptions import Input, type_name

_FLUSH_PERIOD_S = 0.25


class Recorder(Node):
    """Writes topics to an MCAP bag. A kill loses a quarter of a second at most; a full disk raises OSError."""

    def __init__(self, path: Path, topics: Mapping[str, type], **options: Any) -> None:
        self._bag = BagWriter(path)
        super().__init__("recorder", **options)
        self._time_ns = 0
        self._inputs = [
            Input(self, [(kind, topic)], functools.partial(self._write, self.resolve_topic_name(topic)), LOSSLESS_QUEUE)
            for topic, kind in topics.items()
        ]
        self.create_timer(_FLUSH_PERIOD_S, self._tend, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._bag.close()

    def destroy_node(self) -> None:
        try:
            self.close()
        finally:
            super().destroy_node()

    def _write(self, topic: str, message: Any) -> None:
        # Players order messages by this time, and a robot's clock may be set back when it finds a time server.
        self._time_ns = max(time.time_ns(), self._time_ns + 1)
        self._bag.write(topic, type_name(type(message)), self._time_ns, serialize_message(message))

    def _tend(self) -> None:
        self._bag.flush()
        for each in self._inputs:
            each.refit()
