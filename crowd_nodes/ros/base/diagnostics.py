"""What a node says of itself, and of its neighbours, on /diagnostics."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

TOPIC = "/diagnostics"
OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE
ACTIVE = "active"
_RELOG_S = 5.0
_PEER_SILENCE_S = 4.0
_RESTART_SHOWN_S = 5.0


class Diagnostics:
    """A node's conditions, each under a key of its own, and its figures. Any thread may set them."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._name = _full_name(node.get_namespace(), node.get_name())
        self._graph = f"crowd_nodes:{node.get_namespace()}"
        self._lock = threading.Lock()
        self._conditions: dict[str, tuple[bytes, str]] = {}
        # A fault that comes and goes between two statuses is still shown once.
        self._unsent: dict[str, tuple[bytes, str]] = {}
        self._logged: dict[str, tuple[float, str]] = {}
        self._values = {"pid": str(os.getpid())}
        self._peers: dict[str, _Peer] = {}
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 10)

    def condition(self, key: str, level: bytes, text: str) -> None:
        """Raise a condition; an empty text clears it."""
        with self._lock:
            if not text:
                self._conditions.pop(key, None)
                return
            text, is_new = _printable(text), key not in self._conditions
            self._conditions[key] = self._unsent[key] = level, text
            logged_s, logged = self._logged.get(key, (-_RELOG_S, ""))
            if (is_new or text != logged) and time.monotonic() - logged_s >= _RELOG_S:
                self._logged[key] = time.monotonic(), text
                self._node.get_logger().warning(text)

    def value(self, key: str, value: object) -> None:
        with self._lock:
            self._values[key] = f"{value:.4g}" if isinstance(value, float) else str(value)

    def hear(self, message: DiagnosticArray) -> None:
        """Statuses are the graph's heartbeat: DDS takes 20 s to notice a process that was killed."""
        for status in message.status:
            if status.hardware_id == self._graph and status.name != self._name:
                values = {pair.key: pair.value for pair in status.values}
                self._peers.setdefault(status.name, _Peer(values)).hear(values)

    def are_connected(self, topics: Iterable[str]) -> bool:
        """Whether the nodes that publish these topics are at work, and hear this node and each other."""
        publishers = (each for topic in topics for each in self._node.get_publishers_info_by_topic(topic))
        names = {_full_name(each.node_namespace, each.node_name) for each in publishers}
        said = {name: self._peers[name].values if name in self._peers else {} for name in names}
        return all(
            values.get("state") == ACTIVE and {name, *values.get("hears", "").split()} >= {self._name, *names}
            for name, values in said.items()
        )

    def all_readers_drop(self, topics: Iterable[str]) -> bool:
        """Whether only the graph's own nodes subscribe to these topics, and each keeps just the newest frame."""
        readers = (each for topic in topics for each in self._node.get_subscriptions_info_by_topic(topic))
        peers = (self._peers.get(_full_name(each.node_namespace, each.node_name)) for each in readers)
        return all(peer and peer.values.get("lossless") == str(False) for peer in peers)

    def publish(self, state: str) -> None:
        self.value("state", state)
        self.value("hears", " ".join(self._peers))
        for name, peer in self._peers.items():
            self.condition(name, WARN, peer.trouble and f"{name} {peer.trouble}")
        with self._lock:
            conditions = sorted((self._unsent | self._conditions).values(), reverse=True)
            self._unsent = {}
            values = [KeyValue(key=key, value=value) for key, value in self._values.items()]
        status = DiagnosticStatus(
            level=conditions[0][0] if conditions else OK,
            name=self._name,
            message="; ".join(text for _, text in conditions) or state,
            hardware_id=self._graph,
            values=values,
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _full_name(namespace: str, name: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"


def _printable(text: str) -> str:
    """File names need not be UTF-8, but a ROS string must."""
    return text.encode(errors="backslashreplace").decode()


class _Peer:
    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        self._heard_s = time.monotonic()
        self._restarted_s = -_RESTART_SHOWN_S

    def hear(self, values: dict[str, str]) -> None:
        self._heard_s = time.monotonic()
        if values.get("pid") != self.values.get("pid"):
            self._restarted_s = self._heard_s
        self.values = values

    @property
    def trouble(self) -> str:
        if time.monotonic() - self._heard_s > _PEER_SILENCE_S:
            return "has gone silent"
        return "was restarted" if time.monotonic() - self._restarted_s < _RESTART_SHOWN_S else ""
