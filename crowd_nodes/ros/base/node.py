"""The base of every node: lifecycle, inputs, the worker and diagnostics."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import TransitionCallbackReturn
from sensor_msgs.msg import CompressedImage, Image

from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.base import diagnostics
from crowd_nodes.ros.base.configured import ConfiguredNode, OwnSettings
from crowd_nodes.ros.base.playback import Playback
from crowd_nodes.ros.base.subscriptions import Input, qos
from crowd_nodes.ros.base.worker import Worker

TRANSPORTS = ("auto", "raw", "compressed")
LOSSLESS_QUEUE = 100
_IMAGE_QUEUE = 2
_MESSAGE_QUEUE = 20
_REFIT_PERIOD_S = 0.2
_STATUS_PERIOD_S = 1.0


class ProcessingNode(ConfiguredNode[OwnSettings]):
    """A node gives `connect`, `build` and `process`. A camera's `build` also sets `playback`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.diagnostics = diagnostics.Diagnostics(self)
        self.playback: Playback[Any] | None = None
        self.outputs: list[Any] = []
        self.processed = self.refused = 0
        self._inputs: dict[Input, bool] = {}
        self._worker: Worker | None = None
        self.is_configured = False
        self._failure: Exception | None = None
        self._pipeline_lock = threading.Lock()
        self._last_status = time.monotonic(), 0
        self.create_subscription(DiagnosticArray, diagnostics.TOPIC, self.diagnostics.hear, _MESSAGE_QUEUE)
        # Simulated time stops with its bag, which is when a stale input must be reported.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_REFIT_PERIOD_S, self._refit_inputs, clock=steady)
        self.create_timer(_STATUS_PERIOD_S, self._publish_status, clock=steady)

    def build(self) -> None:
        """Make the pipeline from `settings`: at configure, before `connect`, and after each change of them."""

    def connect(self) -> None:
        """Make the publishers and subscriptions."""

    def process(self, job: Any) -> None:
        """Do one submitted job, in the worker's thread. An InputError refuses that job alone."""

    def publisher(self, kind: type, topic: str, latched: bool = False) -> Any:
        """Reliable, which serves reliable and best-effort subscribers alike."""
        depth = 1 if latched else self._depth(kind)
        self.outputs.append(self.create_lifecycle_publisher(kind, topic, qos(depth, latched=latched)))
        return self.outputs[-1]

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], watch: bool = True) -> Input:
        """`watch` reports the topic when it falls silent."""
        return self._listen([(kind, topic)], callback, watch)

    def subscribe_image(self, topic: str, callback: Callable[[Any], None], transport: str = "auto") -> Input:
        """`auto` takes the raw topic if it is published, and otherwise its /compressed one."""
        raw, compressed = (Image, topic), (CompressedImage, f"{self.resolve_topic_name(topic)}/compressed")
        choices = {"auto": [raw, compressed], "raw": [raw], "compressed": [compressed]}
        return self._listen(choices[transport], callback, watch=True)

    def submit(self, job: Any) -> None:
        """Hand a job to `process`. An inactive node ignores it."""
        if (worker := self._worker) is not None:
            overflowed = not worker.submit((job, time.monotonic())) and self.common.lossless
            text = f"frames are lost: more than {LOSSLESS_QUEUE} wait to be processed; replay more slowly"
            self.diagnostics.condition("queue", diagnostics.ERROR, text if overflowed else "")

    @staticmethod
    def wanted(*publishers: Any) -> bool:
        """Whether anybody subscribes, and so whether the message is worth making."""
        return any(publisher.get_subscription_count() for publisher in publishers)

    def report_fault(self, text: str, key: str = "fault") -> None:
        """Why the results cannot be trusted; an empty text clears it."""
        self.diagnostics.condition(key, diagnostics.ERROR, text)

    def report_warning(self, text: str, key: str = "warning") -> None:
        self.diagnostics.condition(key, diagnostics.WARN, text)

    def report(self, key: str, value: object) -> None:
        self.diagnostics.value(key, value)

    @property
    def idle(self) -> bool:
        return self._worker is None or self._worker.idle

    @property
    def dropped(self) -> int:
        return self._worker.dropped if self._worker else 0

    def configure(self) -> None:
        """Like `trigger_configure`, which swallows the cause of a failure; this raises it."""
        if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            raise self._failure or RuntimeError(f"{self.NAME} cannot be configured from its present state")

    def on_configure(self, state: Any) -> Any:
        try:
            self.build()
            self.connect()
        except Exception as error:
            self._failure = error
            self._disconnect()
            return TransitionCallbackReturn.FAILURE
        self.is_configured, self._failure = True, None
        return super().on_configure(state)

    def on_activate(self, state: Any) -> Any:
        outcome = super().on_activate(state)
        for each in self._inputs:
            each.heard_s = time.monotonic()
        self._worker = Worker(self._work, LOSSLESS_QUEUE if self.common.lossless else 1)
        if self.playback:
            self.playback.start()
        return outcome

    def on_deactivate(self, state: Any) -> Any:
        self.halt()
        return super().on_deactivate(state)

    def on_cleanup(self, state: Any) -> Any:
        self.halt()
        self._disconnect()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        return self.on_cleanup(state)

    def halt(self) -> None:
        """End the node's threads."""
        if self.playback:
            self.playback.stop()
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()

    def destroy_node(self) -> None:
        self.halt()
        super().destroy_node()

    def apply(self, settings: OwnSettings) -> None:
        previous = self.settings
        if self.playback:
            self.playback.stop()
        try:
            with self._pipeline_lock:
                self.settings = settings
                try:
                    if self.is_configured:
                        self.build()
                except (InputError, OSError):
                    self.settings = previous
                    raise
        finally:
            if self.playback and self._worker:
                self.playback.start()

    def _depth(self, kind: type) -> int:
        if self.common.lossless:
            return LOSSLESS_QUEUE
        return _IMAGE_QUEUE if kind in (Image, CompressedImage) else _MESSAGE_QUEUE

    def _listen(self, choices: Sequence[tuple[type, str]], callback: Callable[[Any], None], watch: bool) -> Input:
        def receive(message: Any) -> None:
            self._guarded(callback, message, key=f"message on {choices[0][1]}")

        listener = Input(self, choices, receive, self._depth(choices[0][0]))
        self._inputs[listener] = watch
        return listener

    def _disconnect(self) -> None:
        self.is_configured = False
        for each in self._inputs:
            each.close()
        for publisher in self.outputs:
            self.destroy_lifecycle_publisher(publisher)
        self._inputs, self.outputs = {}, []

    def _work(self, entry: tuple[Any, float]) -> None:
        job, submitted_s = entry
        with self._pipeline_lock:
            self.processed += self._guarded(self.process, job, key="job")
        self.report("latency_ms", 1000 * (time.monotonic() - submitted_s))

    def _guarded(self, action: Callable[[Any], None], subject: Any, key: str) -> bool:
        """No one message may end the node."""
        refusal = ""
        try:
            action(subject)
        except InputError as error:
            refusal = f"refused: {error}"
        except Exception as error:
            refusal = f"refused after an internal error: {error!r}"
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=10)
        self.refused += bool(refusal)
        self.report_fault(refusal, key)
        return not refusal

    def _refit_inputs(self) -> None:
        for each in self._inputs:
            each.refit()

    def _publish_status(self) -> None:
        timeout_s = self.common.stale_timeout_s
        silences = [each.silence(timeout_s) for each, watched in self._inputs.items() if watched and self._worker]
        self.diagnostics.condition("inputs", diagnostics.STALE, "; ".join(filter(None, silences)))
        self.report_fault(f"cannot be configured: {self._failure}" if self._failure else "", "configure")
        if self.playback:
            self.playback.report()
        (then_s, processed_then), now_s = self._last_status, time.monotonic()
        self._last_status = now_s, self.processed
        self.report("rate_hz", (self.processed - processed_then) / (now_s - then_s))
        self.report("lossless", self.common.lossless)
        for counter in ("processed", "dropped", "refused"):
            self.report(counter, getattr(self, counter))
        self.diagnostics.publish(diagnostics.ACTIVE if self._worker else "not active")
