"""Subscriptions that fit themselves to whoever publishes, and know when they have gone quiet."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class _Link(NamedTuple):
    kind: type
    topic: str
    reliable: bool = True
    latched: bool = False


def qos(depth: int, reliable: bool = True, latched: bool = False) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Input:
    """Listens on the first of `choices` (type, topic) that has a publisher.

    A best-effort subscription would connect to any publisher, but loses a whole image with any one of its
    datagrams. So this one is reliable unless a publisher cannot be, and latched if all of them are.
    """

    def __init__(
        self, node: Any, choices: Sequence[tuple[type, str]], callback: Callable[[Any], None], depth: int
    ) -> None:
        self._node = node
        self._choices = [(kind, node.resolve_topic_name(topic)) for kind, topic in choices]
        self._callback = callback
        self._depth = depth
        self._link = self._offered() or _Link(*self._choices[0])
        self._subscription = self._subscribe()
        self.heard_s = time.monotonic()

    @property
    def topic(self) -> str:
        """The full name of the topic in use."""
        return self._link.topic

    def refit(self) -> None:
        """Follow the publishers as they come and go. Call it from the node's executor."""
        if (link := self._offered()) and link != self._link:
            self.close()
            self._link = link
            self._subscription = self._subscribe()

    def silence(self, timeout_s: float) -> str:
        """What to tell the user if nothing has come for so long."""
        if time.monotonic() - self.heard_s <= timeout_s:
            return ""
        kinds = {publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(self.topic)}
        if not kinds:
            cause = "nobody publishes it"
        elif type_name(self._link.kind) not in kinds:
            cause = f"it carries {min(kinds)}, not {type_name(self._link.kind)}"
        else:
            cause = "its publisher is silent, or its messages are lost"
        return f"nothing on {self.topic} for over {timeout_s:g} s: {cause}"

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _offered(self) -> _Link | None:
        for kind, topic in self._choices:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if offers := [each.qos_profile for each in publishers if each.topic_type == type_name(kind)]:
                reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
                latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
                return _Link(kind, topic, reliable, latched)
        return None

    def _subscribe(self) -> Any:
        kind, topic, reliable, latched = self._link
        return self._node.create_subscription(kind, topic, self._receive, qos(self._depth, reliable, latched))

    def _receive(self, message: Any) -> None:
        self.heard_s = time.monotonic()
        self._callback(message)


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
