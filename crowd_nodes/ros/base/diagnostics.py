"""What a node says of itself on /diagnostics. No node reads that topic."""

from __future__ import annotations

import os
import threading
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

TOPIC = "/diagnostics"
OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE
_RELOG_S = 5.0


class Diagnostics:
    """A node's conditions, each under a key of its own, and its figures. Any thread may set them."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._lock = threading.Lock()
        self._conditions: dict[str, tuple[bytes, str]] = {}
        # A fault that comes and goes between two statuses is still shown once.
        self._unsent: dict[str, tuple[bytes, str]] = {}
        self._logged: dict[str, tuple[float, str]] = {}
        self._values = {"pid": str(os.getpid())}
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 10)

    def condition(self, key: str, level: bytes, text: str) -> None:
        """Raise a condition; an empty text clears it."""
        with self._lock:
            if not text:
                self._conditions.pop(key, None)
                return
            text, is_new = self._node.safe_text(text), key not in self._conditions
            self._conditions[key] = self._unsent[key] = level, text
            logged_s, logged = self._logged.get(key, (-_RELOG_S, ""))
            if (is_new or text != logged) and time.monotonic() - logged_s >= _RELOG_S:
                self._logged[key] = time.monotonic(), text
                self._node.get_logger().warning(text)

    def value(self, key: str, value: object) -> None:
        with self._lock:
            self._values[key] = f"{value:.4g}" if isinstance(value, float) else str(value)

    def publish(self, state: str) -> None:
        self.value("state", state)
        with self._lock:
            conditions = sorted((self._unsent | self._conditions).values(), reverse=True)
            self._unsent = {}
            values = [KeyValue(key=key, value=self._node.safe_text(value)) for key, value in self._values.items()]
        status = DiagnosticStatus(
            level=conditions[0][0] if conditions else OK,
            name=self._node.full_name,
            message="; ".join(text for _, text in conditions) or state,
            hardware_id=f"crowd_nodes:{self._node.get_namespace()}",
            values=values,
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
