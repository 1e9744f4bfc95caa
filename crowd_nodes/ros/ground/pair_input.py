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
    """Takes stereo/pair. While nobody publishes that, it takes the separate images, and synchronises them itself."""

    def __init__(
        self, node: ProcessingNode[Any], deliver: Callable[[Pair], None], max_skew_s: float, left_only: bool = False
    ) -> None:
        self._node, self._deliver = node, deliver
        self._timeline, self._bit_depth = Timeline(), BitDepth()
        self._rectifiers = Rectifiers((), RectificationSettings(rectified=True))
        self._pairs = node.subscribe(StereoPair, PAIR_TOPIC, self._on_pair)
        topics = CameraTopics(*RECTIFIED_TOPICS)
        self._cameras = None if left_only else CameraInput(node, topics, max_skew_s, self._on_images)
        self._separate: list[Input] = []
        self._choose()
        node.every(_CHOICE_PERIOD_S, self._choose)

    def frame(self, pair: Pair) -> StereoFrame:
        """Call it for each pair that is used, in turn. An InputError refuses the pair."""
        if isinstance(pair.message, StereoPair):
            frame = pair_frame(pair.message)
        elif isinstance(pair.message, CameraMessages) and self._cameras:
            frame = self._cameras.frame(pair.message)
        else:
            frame = StereoFrame.of(to_frame(pair.message, RECTIFIED_TOPICS[0], self._bit_depth), None)
        return self._timeline.place(frame, pair.arrival_ns)

    def rig(self, pair: Pair, frame: StereoFrame) -> RectifiedRig:
        if isinstance(pair.message, StereoPair):
            return pair_rig(pair.message)
        if pair.message.missing:
            raise InputError(pair.message.missing)
        return self._rectifiers.for_frame(frame).rig

    def _on_pair(self, message: StereoPair) -> None:
        if self._pairs.conflict:
            message.fault = f"{self._pairs.topic}: {self._pairs.conflict}"
        self._deliver(Pair(message, time.monotonic_ns()))

    def _on_images(self, message: Any) -> None:
        if not self._node.count_publishers(self._pairs.topic):
            self._deliver(Pair(message, time.monotonic_ns()))

    def _choose(self) -> None:
        node, has_pairs = self._node, self._node.count_publishers(self._pairs.topic) > 0
        if has_pairs and self._separate:
            while self._separate:
                node.unsubscribe(self._separate.pop())
            node.watched.append(self._pairs)
        elif not (has_pairs or self._separate):
            node.watched.remove(self._pairs)
            if self._cameras:
                self._separate = self._cameras.subscribe()
            else:
                self._separate = [node.subscribe_image(RECTIFIED_TOPICS[0], self._on_images)]
