"""Sends alerts to one service, in order and in a thread of its own, and tries again until they arrive."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence

from crowd_nodes.results.alerts.alert import Alert
from crowd_nodes.results.alerts.services import Service

MAX_WAITING = 1000
_KEPT_PICTURES = 20
_BURST = 5
_MESSAGE_PERIOD_S = 10.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 1.0, 15.0


class Outbox:
    """After a burst of messages it sends one each ten seconds. Alerts that wait then share a message."""

    def __init__(self, service: Service, on_sent: Callable[[Service, Sequence[Alert]], None]) -> None:
        self.service, self._on_sent = service, on_sent
        self._waiting: list[Alert] = []
        self._pictures: dict[str, bytes] = {}
        self._failure, self._dropped = "", 0
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        if not (self._thread.is_alive() or self._closing.is_set()):
            return f"alerts do not reach {self.service.name}: its sender has crashed; restart the node"
        if not self._failure:
            return ""
        dropped = f", {self._dropped} dropped" if self._dropped else ""
        return f"alerts do not reach {self.service.name}: {self._failure} ({len(self._waiting)} waiting{dropped})"

    def add(self, alerts: Sequence[Alert], jpeg: bytes = b"") -> None:
        with self._changed:
            self._waiting += alerts
            self._dropped += len(self._waiting[:-MAX_WAITING])
            del self._waiting[:-MAX_WAITING]
            self._pictures |= {alert.id: jpeg for alert in alerts if jpeg}
            self._pictures = dict(list(self._pictures.items())[-_KEPT_PICTURES:])
            self._changed.notify()

    def close(self) -> None:
        """Send what waits without delay, and end at the first failure."""
        with self._changed:
            self._closing.set()
            self._changed.notify()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        retry_s, paid_until_s = _FIRST_RETRY_S, 0.0
        while alerts := self._next():
            pictured = max(reversed(alerts), key=lambda alert: (alert.id in self._pictures, alert.urgency))
            is_done, self._failure = self.service.send(alerts, self._pictures.get(pictured.id, b""))
            if not is_done and self._closing.is_set():
                break
            if not is_done:
                self._closing.wait(retry_s)
                retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
                continue
            with self._changed:
                self._waiting = [alert for alert in self._waiting if alert not in alerts]
            self._on_sent(self.service, alerts)
            retry_s, paid_until_s = _FIRST_RETRY_S, max(paid_until_s, time.monotonic()) + _MESSAGE_PERIOD_S
            self._closing.wait(paid_until_s - (_BURST - 1) * _MESSAGE_PERIOD_S - time.monotonic())
        self.service.close()

    def _next(self) -> list[Alert]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
            return self._waiting[: self.service.fitting(self._waiting)]
