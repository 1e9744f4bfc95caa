"""A node's topics, and its reports on /diagnostics."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Callable, Sequence, Sized
from typing import Any

from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CompressedImage, Image

from crowd_nodes.common.errors import InputError
from crowd_nodes.msg import CrowdScene, StereoPair
from crowd_nodes.ros.base import diagnostics
from crowd_nodes.ros.base.configured import ConfiguredNode, OwnSettings
from crowd_nodes.ros.base.subscriptions import PACKET_QUEUE, Input, qos, without_events
from crowd_nodes.ros.base.video_receiver import VideoReceiver, is_packet, missing_package, video_choices

TRANSPORTS = ("auto", "raw", "compressed")
LOSSLESS_QUEUE = 100
# Of these only the newest matter, and a backlog on a thin link would be taken for the present.
IMAGE_KINDS = (Image, CompressedImage, StereoPair, CrowdScene)
_IMAGE_QUEUE = 2


def image_choices(topic: str, transport: str = "auto", suffix: str = "compressed") -> list[tuple[type, str]]:
    raw, compressed = (Image, topic), (CompressedImage, f"{topic}/{suffix}")
    return {"auto": [raw, compressed], "raw": [raw], "compressed": [compressed]}[transport]


class ConnectedNode(ConfiguredNode[OwnSettings]):
    """Makes publishers, subscriptions and timers that last until `disconnect`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.diagnostics = diagnostics.Diagnostics(self)
        self.outputs: list[Any] = []
        self.inputs: list[Input] = []
        self.watched: list[Input] = []
        self.hold_queues: list[Sized] = []
        self.refused = 0
        self.on_disconnect = contextlib.ExitStack()
        # Simulated time stops with its bag, which is when a silent input must be reported.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)

    def publisher(self, kind: type, topic: str, latched: bool = False) -> Any:
        """Reliable, which serves reliable and best-effort subscribers alike."""
        profile = qos(1 if latched else self._depth(kind), latched=latched)
        self.outputs.append(self.create_lifecycle_publisher(kind, topic, profile, event_callbacks=without_events()))
        return self.outputs[-1]

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], watch: bool = True) -> Input:
        """`watch` is for a topic that the node cannot work without. It is reported when it falls silent."""
        return self.subscribe_any([(kind, topic)], callback, watch)

    def subscribe_image(self, topic: str, callback: Callable[[Any], None], transport: str = "auto") -> Input:
        """`auto` takes the raw topic if it is published, then its /compressed one, then video. See `to_frame`."""
        topic, video = self.resolve_topic_name(topic), VideoReceiver()

        def receive(message: Any) -> None:
            packet = is_packet(message)
            if packet:
                source.depth = PACKET_QUEUE
            for image in video.pictures(message, source) if packet else [message]:
                callback(image)
            waiting = f"{source.topic}: waiting for a key frame" if packet and video.is_waiting else ""
            self.report_warning(waiting, f"video on {topic}")

        choices = image_choices(topic, transport) + ([] if transport == "raw" else video_choices(topic))
        source = self.subscribe_any(choices, receive, watch=True)
        source.explain_silence = lambda: "" if source.publishers else missing_package(self, topic)
        return source

    def subscribe_any(self, choices: Sequence[tuple[type, str]], callback: Callable[[Any], None], watch: bool) -> Input:
        """The first of these (type, topic) that has a publisher."""

        def receive(message: Any) -> None:
            self.guarded(lambda: callback(message), key=f"message on {choices[0][1]}")

        self.inputs.append(Input(self, choices, receive, self._depth(choices[0][0])))
        self.watched += self.inputs[-1:] if watch else []
        return self.inputs[-1]

    def unsubscribe(self, subscription: Input) -> None:
        subscription.close()
        self.inputs = [each for each in self.inputs if each is not subscription]
        self.watched = [each for each in self.watched if each is not subscription]

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Call this in the node's executor."""
        self.on_disconnect.callback(self.destroy_timer, self.create_timer(period_s, callback, clock=self.steady_clock))

    def disconnect(self) -> None:
        for each in self.inputs:
            each.close()
        for publisher in self.outputs:
            self.destroy_lifecycle_publisher(publisher)
        self.on_disconnect.close()
        self.inputs, self.watched, self.outputs, self.hold_queues = [], [], [], []

    @staticmethod
    def wanted(*publishers: Any) -> bool:
        """Whether anybody subscribes, and so whether a picture or a cloud is worth making."""
        return any(publisher.get_subscription_count() for publisher in publishers)

    def report_fault(self, text: str, key: str = "fault") -> None:
        """Why the results cannot be trusted; an empty text clears it."""
        self.diagnostics.condition(key, diagnostics.ERROR, text)

    def report_warning(self, text: str, key: str = "warning") -> None:
        self.diagnostics.condition(key, diagnostics.WARN, text)

    def report(self, key: str, value: object) -> None:
        self.diagnostics.value(key, value)

    def guarded(self, action: Callable[[], None], key: str) -> str:
        """No one message may end the node. Gives why the action failed, or ""."""
        refusal = ""
        try:
            action()
        except InputError as error:
            refusal = self.safe_text(f"refused: {error}")
        except Exception as error:
            refusal = self.safe_text(f"refused after an internal error: {error!r}")
            self.get_logger().error(self.safe_text(traceback.format_exc()), throttle_duration_sec=10)
        self.refused += bool(refusal)
        self.report_fault(refusal, key)
        return refusal

    def _depth(self, kind: type) -> int:
        return _IMAGE_QUEUE if kind in IMAGE_KINDS and not self.common.lossless else LOSSLESS_QUEUE
