"""The node that watches a graph during a soak."""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo

from crowd_nodes.msg import ZoneState, ZoneStates
from crowd_nodes.ros.base import diagnostics
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.runtime.graphs import GraphPlan
from crowd_nodes.ros.tools.monitor import Monitor

_REMEMBERED_FRAMES = 1000


class Observer(Monitor):
    """Times each result from the arrival of its frame's CameraInfo, and knows whether the graph has noticed silence."""

    def __init__(self, plan: GraphPlan, namespace: str, last_node: str) -> None:
        super().__init__(plan, say=lambda _: None, namespace=namespace)
        self.latencies_s: list[float] = []
        self._sent_s: OrderedDict[int, float] = OrderedDict()
        self._last_node, self._is_stale, self._has_level = last_node, False, False
        self.listen(CameraInfo, plan.camera_info_topic, self._on_frame)
        self.listen(DiagnosticArray, diagnostics.TOPIC, self._on_statuses)
        self.listen(ZoneStates, "crowd/zones", self._on_zones)

    @property
    def shows_silence(self) -> bool:
        """Whether the last node says that its input is stale, and no zone has a level."""
        return self._is_stale and not self._has_level

    def want(self, publishers: Sequence[Any]) -> None:
        """Pictures, clouds and markers are made only for a subscriber, and they must be soaked too."""
        for publisher in publishers:
            self.create_subscription(publisher.msg_type, publisher.topic_name, lambda _: None, 1, raw=True)

    def _on_frame(self, message: CameraInfo) -> None:
        self._sent_s[stamp_ns(message.header)] = time.monotonic()
        if len(self._sent_s) > _REMEMBERED_FRAMES:
            self._sent_s.popitem(last=False)

    def _on_result(self, message: Any) -> None:
        if (sent_s := self._sent_s.get(stamp_ns(message.header))) is not None:
            self.latencies_s.append(time.monotonic() - sent_s)

    def _on_statuses(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name == self._last_node:
                self._is_stale = status.level == diagnostics.STALE

    def _on_zones(self, message: ZoneStates) -> None:
        self._has_level = any(zone.level != ZoneState.UNKNOWN for zone in message.zones)
