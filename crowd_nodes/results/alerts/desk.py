"""Where alerts are raised, logged, handed to the services and acknowledged."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from crowd_nodes.common.errors import InputError
from crowd_nodes.results.alerts.alert import STOPPED, Alert, clock_time
from crowd_nodes.results.alerts.log import AlertLog
from crowd_nodes.results.alerts.outbox import Outbox
from crowd_nodes.results.alerts.picture import alert_picture
from crowd_nodes.results.alerts.rules import AlertRules
from crowd_nodes.results.alerts.services import Service
from crowd_nodes.results.live.vehicle import Status

_HISTORY = 50
# An older alert in the log belongs to another event.
_RESTORED_S, _RESENT_S = 12 * 3600.0, 3600.0
_LAST_WORDS_S = 5.0


class AlertDesk:
    """Any thread may use it. It takes up from the log what was not yet acknowledged or sent."""

    def __init__(self, log_path: Path, services: Sequence[Service], hold_s: float) -> None:
        self.log = AlertLog(log_path)
        self._hold_s, self._lock = hold_s, threading.Lock()
        self._rules: dict[str, AlertRules] = {}
        self._alerts: dict[str, Alert] = {}
        self._acknowledged: dict[str, str] = {}
        self._has_watched = False
        records = self.log.recent()
        self._outboxes = [Outbox(service, self._on_sent) for service in services]
        self._restore(records)

    @property
    def service_count(self) -> int:
        return len(self._outboxes)

    @property
    def problems(self) -> list[str]:
        return list(filter(None, [*(outbox.problem for outbox in self._outboxes), self.log.problem]))

    def watch(self, status: Status, now_s: float) -> None:
        """Raise the alerts that are due for this vehicle."""
        self._has_watched |= status.has_had_frames
        if status.name not in self._rules:
            self._rules[status.name] = AlertRules(self._hold_s)
        if alerts := self._rules[status.name].update(status, now_s):
            jpeg = b""
            with contextlib.suppress(InputError):
                jpeg = alert_picture(status, {alert.zone for alert in alerts}) if self._outboxes else b""
            self._raise(alerts, jpeg)

    def acknowledge(self, ids: Collection[str], viewer: str) -> None:
        """Each alert is acknowledged with those before it of the same zone, which it stood for."""
        with self._lock:
            subjects, done = set(), []
            for alert in reversed(self._alerts.values()):
                if alert.id in ids:
                    subjects.add((alert.vehicle, alert.zone))
                if (alert.vehicle, alert.zone) in subjects and self._is_open(alert):
                    done.append(alert.id)
            self._acknowledged |= dict.fromkeys(done, now := clock_time())
        if done:
            self.log.append("acknowledged", time=now, ids=done[::-1], viewer=viewer)

    def open_alerts(self) -> list[tuple[Alert, Alert]]:
        """For each zone with alerts to acknowledge, the worst of those and the last. The worst zone is first."""
        by_subject: dict[tuple[str, str], tuple[Alert, Alert]] = {}
        with self._lock:
            for alert in filter(self._is_open, self._alerts.values()):
                worst = by_subject.pop((alert.vehicle, alert.zone), (alert,))[0]
                by_subject[alert.vehicle, alert.zone] = worst if worst.urgency > alert.urgency else alert, alert
        return sorted(by_subject.values(), key=lambda pair: pair[0].urgency)[::-1]

    def history(self) -> list[tuple[Alert, str]]:
        """The latest alerts, newest first, each with the time at which it was acknowledged."""
        with self._lock:
            latest = list(self._alerts.values())[: -_HISTORY - 1 : -1]
            return [(alert, self._acknowledged.get(alert.id, "")) for alert in latest]

    def close(self) -> None:
        """Silence reads as safety, so the services are told that it is not."""
        if self._has_watched:
            self._raise(
                [Alert(STOPPED, vehicle=", ".join(filter(None, self._rules)), reason="The crowd is no longer watched.")]
            )
        for outbox in self._outboxes:
            outbox.close()
        deadline_s = time.monotonic() + _LAST_WORDS_S
        for outbox in self._outboxes:
            outbox.join(max(deadline_s - time.monotonic(), 0))

    def _is_open(self, alert: Alert) -> bool:
        return alert.needs_acknowledgement and alert.id not in self._acknowledged

    def _raise(self, alerts: Sequence[Alert], jpeg: bytes = b"") -> None:
        services = [outbox.service.name for outbox in self._outboxes]
        for alert in alerts:
            self.log.append("alert", **dataclasses.asdict(alert), services=services)
        for outbox in self._outboxes:
            outbox.add(alerts, jpeg)
        with self._lock:
            self._alerts |= {alert.id: alert for alert in alerts}
            for old in list(self._alerts.values())[:-_HISTORY]:
                if not self._is_open(old):
                    del self._alerts[old.id]
                    self._acknowledged.pop(old.id, None)

    def _on_sent(self, service: Service, alerts: Sequence[Alert]) -> None:
        self.log.append("sent", time=clock_time(), ids=[alert.id for alert in alerts], service=service.name)

    def _restore(self, records: Sequence[dict[str, Any]]) -> None:
        unsent: dict[str, set[str]] = {}
        for record in records:
            # A line that was changed by hand is passed over.
            with contextlib.suppress(KeyError, TypeError, ValueError):
                age_s = time.time() - datetime.fromisoformat(record["time"]).timestamp()
                if record["event"] == "alert" and age_s < _RESTORED_S:
                    alert = Alert(**{field.name: record[field.name] for field in dataclasses.fields(Alert)})
                    if alert.title and alert.text:
                        self._alerts[alert.id] = alert
                        unsent[alert.id] = set(record["services"]) if age_s < _RESENT_S else set()
                elif record["event"] == "acknowledged":
                    self._acknowledged |= {each: record["time"] for each in record["ids"] if each in self._alerts}
                elif record["event"] == "sent":
                    for each in record["ids"]:
                        unsent.get(each, set()).discard(record["service"])
        for outbox in self._outboxes:
            outbox.add([self._alerts[each] for each, services in unsent.items() if outbox.service.name in services])
