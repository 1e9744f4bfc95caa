"""Rectified pairs for the detector and the verifier: from stereo_capture, or else from another rectifier."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.timeline import Timeline
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.msg import StereoPair
from crowd_nodes.ros.base.connected import image_choices
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.base.subscriptions import Input
from crowd_nodes.ros.ground.camera_input import CameraInput, CameraMessages, CameraTopics
from crowd_nodes.ros.ground.topics import PAIR_TOPIC, RECTIFIED_TOPICS
from crowd_nodes.ros.messages.conversions import to_frame
from crowd_nodes.ros.messages.pairs import pair_frame, pair_rig
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers

_CHOICE_PERIOD_S = 0.2


class Pair(NamedTuple):
    """A StereoPair, another rectifier's `CameraMessages`, or one left image."""

    message: Any
    arrival_ns: int

    @property
    def header(self) -> Any:
        return self.message.header

    @property
    def size_bytes(self) -> int:
        if isinstance(self.message, StereoPair):
            return len(self.message.left) + len(self.message.right) + 4 * len(self.message.depth)
        return sum(len(image.data) for image in getattr(self.message, "images", [self.message]))


class PairInput:
    """Takes stereo/pair. While only the separate images are published, as by a bag, it synchronises those itself."""

    def __init__(
        self, node: ProcessingNode[Any], deliver: Callable[[Pair], None], max_skew_s: float, left_only: bool = False
    ) -> None:
        self._node, self._deliver, self._max_skew_s = node, deliver, max_skew_s
        self._timeline, self._bit_depth = Timeline(), BitDepth()
        self._rectifiers = Rectifiers((), RectificationSettings(rectified=True))
        self._left_choices = image_choices(node.resolve_topic_name(RECTIFIED_TOPICS[0]))
        choices = [(StereoPair, PAIR_TOPIC), *(self._left_choices if left_only else ())]
        self._pairs = node.subscribe_any(choices, self._receive, watch=True)
        self._cameras: CameraInput | None = None
        self._camera_inputs: list[Input] = []
        if not left_only:
            node.every(_CHOICE_PERIOD_S, self._choose)

    def frame(self, pair: Pair) -> StereoFrame:
        """Call it for each pair that is used, in turn. An InputError refuses the pair."""
        if isinstance(pair.message, StereoPair):
            frame = pair_frame(pair.message)
        elif isinstance(pair.message, CameraMessages) and self._cameras:
            frame = self._cameras.frame(pair.message)
        else:
            frame = StereoFrame.of(to_frame(pair.message, self._pairs.topic, self._bit_depth), None)
        return self._timeline.place(frame, pair.arrival_ns)

    def rig(self, pair: Pair, frame: StereoFrame) -> RectifiedRig:
        if isinstance(pair.message, StereoPair):
            return pair_rig(pair.message)
        if pair.message.missing:
            raise InputError(pair.message.missing)
        return self._rectifiers.for_frame(frame).rig

    def _receive(self, message: Any) -> None:
        if isinstance(message, StereoPair) and self._pairs.conflict:
            message.fault = f"{self._pairs.topic}: {self._pairs.conflict}"
        self._deliver(Pair(message, time.monotonic_ns()))

    def _choose(self) -> None:
        node = self._node
        has_images = any(node.count_publishers(topic) for _, topic in self._left_choices)
        if node.count_publishers(self._pairs.topic):
            while self._camera_inputs:
                node.unsubscribe(self._camera_inputs.pop())
            node.watched += [] if self._pairs in node.watched else [self._pairs]
        elif has_images and not self._camera_inputs:
            known = len(node.inputs)
            self._cameras = CameraInput(node, CameraTopics(*RECTIFIED_TOPICS), self._max_skew_s, self._receive)
            self._camera_inputs = node.inputs[known:]
            node.watched.remove(self._pairs)
