"""Subscriptions that fit themselves to whoever publishes, and know when they are silent or have two senders."""

from __future__ import annotations

import importlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from crowd_nodes.media.bags.topics import IMAGE_TYPES, VIDEO_TYPES

# Humble does not tell a callback where a message came from.
_HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")
# Humble has this module under an older name.
_EVENTS = importlib.import_module("rclpy.event_handler" if _HAS_MESSAGE_INFO else "rclpy.qos_event")
# A lost packet of video costs all the pictures up to the next key frame.
PACKET_QUEUE = 100
_CONFLICT_HOLD_S = 2.0
# A change of sender is a respawn if it follows a pause, and no other change.
_RESPAWN_S, _RESPAWNS_APART_S = 1.0, 10.0


class _Link(NamedTuple):
    kind: type
    topic: str
    reliable: bool = True
    latched: bool = False
    depth: int = 1


def qos(depth: int, reliable: bool = True, latched: bool = False) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def without_events() -> Any:
    """For a publisher. The executor would poll two handlers for each one, in Python, at every message."""
    return _EVENTS.PublisherEventCallbacks(use_default_callbacks=False)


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
        # How many messages may wait. A change takes effect at the next `refit`.
        self.depth = depth
        # Says why nothing comes, where the subscriber knows better.
        self.explain_silence: Callable[[], str] = str
        # False if messages are known to be missing just before the last one.
        self.is_unbroken = True
        self._is_new_link = False
        self.received_s = time.monotonic()
        self.publishers = 0
        self._last_info: Mapping[str, Any] | None = None
        self._conflict_s = self._switch_s = -math.inf
        self._link = self._offered() or _Link(*self._choices[0], depth=depth)
        self._subscription = self._subscribe()

    @property
    def topic(self) -> str:
        """The full name of the topic in use."""
        return self._link.topic

    @property
    def conflict(self) -> str:
        """What to tell the user if the messages come from more than one publisher."""
        if self.publishers < 2 or time.monotonic() - self._conflict_s > _CONFLICT_HOLD_S:
            return ""
        return f"{self.publishers} publishers send on this topic: give each vehicle a namespace of its own"

    def refit(self) -> None:
        """Follow the publishers as they come and go. Call it from the node's executor."""
        if (link := self._offered()) and link != self._link:
            self.close()
            self._link, self._is_new_link = link, True
            self._subscription = self._subscribe()

    def silence(self, timeout_s: float) -> str:
        """What to tell the user if nothing has come for so long."""
        if time.monotonic() - self.received_s <= timeout_s:
            return ""
        kinds = {publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(self.topic)}
        if not kinds:
            cause = "nobody publishes it"
        elif type_name(self._link.kind) not in kinds:
            cause = f"it carries {min(kinds)}, not {type_name(self._link.kind)}"
        else:
            cause = "its publisher is silent, or its messages are lost"
        return f"nothing on {self.topic} for over {timeout_s:g} s: {self.explain_silence() or cause}"

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _offered(self) -> _Link | None:
        for kind, topic in self._choices:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if offers := [each.qos_profile for each in publishers if each.topic_type == type_name(kind)]:
                reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
                latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
                self.publishers = len(offers)
                return _Link(kind, topic, reliable, latched, max(self.depth, _least_depth(kind)))
        self.publishers = 0
        return None

    def _subscribe(self) -> Any:
        kind, topic, reliable, latched, depth = self._link
        receive = self._receive if _HAS_MESSAGE_INFO else lambda message: self._receive(message, {})
        events = _EVENTS.SubscriptionEventCallbacks(use_default_callbacks=False)
        profile = qos(depth, reliable, latched)
        return self._node.create_subscription(kind, topic, receive, profile, event_callbacks=events)

    def _receive(self, message: Any, info: Mapping[str, Any]) -> None:
        previous_s, self.received_s = self.received_s, time.monotonic()
        last, number = ((each or {}).get("publication_sequence_number") for each in (self._last_info, info))
        self.is_unbroken = not self._is_new_link and (last is None or number is None or number == last + 1)
        self._is_new_link = False
        # The count of publishers does not tell: DDS lists one that was killed for 20 s, beside its successor.
        if self._last_info is not None and not _is_same_sender(self._last_info, info):
            pause_s, steady_s = self.received_s - previous_s, self.received_s - self._switch_s
            is_respawn = pause_s > _RESPAWN_S and steady_s > _RESPAWNS_APART_S
            self.publishers, self._switch_s = self._node.count_publishers(self.topic), self.received_s
            if self.publishers > 1 and not is_respawn:
                self._conflict_s = self.received_s
        # With no info, two publishers are taken for two senders, which is worth a false alarm for images alone.
        self._last_info = info if info or type_name(self._link.kind) in (*IMAGE_TYPES, *VIDEO_TYPES) else None
        self._callback(message)


def _least_depth(kind: type) -> int:
    return PACKET_QUEUE if type_name(kind) in VIDEO_TYPES else 1


def _is_same_sender(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Whether two messages in a row are known to have one publisher. Kilted names it; Jazzy numbers messages."""
    if first.get("publisher_gid"):
        return bool(first["publisher_gid"] == second.get("publisher_gid"))
    number = first.get("publication_sequence_number")
    return number is not None and second.get("publication_sequence_number") == number + 1


def full_name(namespace: str, node: str) -> str:
    return f"{namespace.rstrip('/')}/{node}"


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
