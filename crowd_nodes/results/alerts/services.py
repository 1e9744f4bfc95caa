"""The services that alerts go to, through Apprise.

In an Apprise URL even the host is often a token, so nothing of a URL but its scheme is ever shown.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import apprise
from apprise.attachment.memory import AttachMemory

from crowd_nodes.common.errors import InputError
from crowd_nodes.results.alerts.alert import Alert

MAX_SERVICES = 20
_MAX_FILE_BYTES = 100_000
_MOST_IN_ONE_MESSAGE = 20
_SCHEME = re.compile(r"([a-z][a-z0-9]{1,15})://", re.IGNORECASE)
_TYPES = [apprise.NotifyType(name) for name in ("info", "warning", "warning", "warning", "failure")]
_ASSET = apprise.AppriseAsset(
    app_id="crowd_nodes", app_desc="crowd_nodes", app_url="", image_url_mask="", image_url_logo="", async_mode=False
)


class Outcome(NamedTuple):
    """A message that only some of a URL's recipients accept is done with, or the others would get it without end."""

    is_done: bool = True
    failure: str = ""


def open_services(given: str) -> list[Service]:
    """From URLs with spaces between them, or from the name of a file that has one on each line."""
    if not (given := given.strip()):
        return []
    urls = re.split(rf"[\s,]+(?={_SCHEME.pattern.replace('(', '(?:')})", given) if "://" in given else _listed(given)
    if not 0 < len(urls) <= MAX_SERVICES:
        raise InputError(f"alerts: give 1 to {MAX_SERVICES} URLs, not {len(urls)}")
    return [Service(url, number) for number, url in enumerate(urls, 1)]


def _listed(name: str) -> list[str]:
    try:
        with Path(name).expanduser().open(encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file.read(_MAX_FILE_BYTES).splitlines()]
    except UnicodeError:
        raise InputError("alerts: the file is not UTF-8 text; save it as such") from None
    except OSError as error:
        # It may be a mistyped URL, so it is not repeated.
        raise InputError(f"alerts: this is no URL, and no file that can be read: {error.strerror}") from None
    return [line for line in lines if line and not line.startswith("#")]


class Service:
    """Use it from one thread."""

    def __init__(self, url: str, number: int) -> None:
        scheme = match[1].lower() if (match := _SCHEME.match(url)) else ""
        # At MQTT's default of 0, a message that the broker refuses or never gets looks sent.
        if scheme.startswith("mqtt") and "qos=" not in url:
            url += f"{'&' if '?' in url else '?'}qos=1"
        self._url = url
        self._has_reached_some = False
        self._plugin = self._new_plugin()
        if self._plugin is None:
            hint = "; a webhook starts with json or jsons in place of http or https" if scheme[:4] == "http" else ""
            raise InputError(f"alerts: URL {number} is not one that Apprise can use{hint}")
        self.name = f"service {number} ({scheme})"

    def fitting(self, alerts: Sequence[Alert]) -> int:
        """How many of these, from the first, one message can hold."""
        most = min(len(alerts), _MOST_IN_ONE_MESSAGE)
        return next((n for n in range(most, 1, -1) if len("".join(_words(alerts[:n]))) < self._plugin.body_maxlen), 1)

    def send(self, alerts: Sequence[Alert], jpeg: bytes = b"") -> Outcome:
        """Send them as one message."""
        # A server may refuse pictures, and the words matter more.
        if jpeg and self._plugin.attachment_support and (outcome := self._send(alerts, jpeg)).is_done:
            return outcome
        return self._send(alerts, b"")

    def close(self) -> None:
        """Apprise leaves MQTT's client running, and that would later send a failed message beside its retry."""
        if hasattr(client := getattr(self._plugin, "client", None), "loop_stop") and client:
            client.disconnect()
            client.loop_stop()

    def _new_plugin(self) -> Any:
        plugin: Any = apprise.Apprise.instantiate(self._url, _ASSET)
        if plugin is not None and len(plugin) > plugin.retry + 1:
            # Of several recipients, Apprise tries again only those who failed. Its result does not say if any did not.
            mark_delivered, plugin.retry = plugin.mark_delivered, max(plugin.retry, 1)

            def mark(key: object, per_message: bool = False) -> None:
                self._has_reached_some = True
                mark_delivered(key, per_message)

            plugin.mark_delivered = mark
        return plugin

    def _send(self, alerts: Sequence[Alert], jpeg: bytes) -> Outcome:
        (title, body), self._has_reached_some = _words(alerts), False
        result = apprise.Apprise(self._plugin, asset=_ASSET).notify(
            body[: self._plugin.body_maxlen],
            title,
            _TYPES[max(alert.urgency for alert in alerts)],
            body_format=apprise.NotifyFormat.TEXT,
            attach=AttachMemory(jpeg, "alert.jpg", "image/jpeg") if jpeg else None,
        )
        with result:
            if result:
                return Outcome()
            # Apprise's own words may hold a topic or a token.
            status = re.search(r"error=(\d{3})\b", " ".join(str(entry.message) for entry in result.logs()))
        self.close()
        self._plugin = self._new_plugin()
        if self._has_reached_some:
            return Outcome(True, "only some of its recipients got the last message")
        cause = f"answers with HTTP status {status[1]}" if status else "cannot be reached, or refuses the message"
        return Outcome(False, f"it {cause}")


def _words(alerts: Sequence[Alert]) -> tuple[str, str]:
    if len(alerts) == 1:
        return alerts[0].title, alerts[0].text
    worst = max(reversed(alerts), key=lambda alert: alert.urgency)
    body = "\n\n".join(f"{alert.title}\n{alert.text}" for alert in alerts)
    return f"{len(alerts)} alerts, the worst {worst.title}", body
