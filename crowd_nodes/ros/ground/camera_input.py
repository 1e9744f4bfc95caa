"""A stereo or depth camera's topics as pairs. This is the one place where a live pair is synchronised."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.media.bags.topics import beside
from crowd_nodes.media.bit_depth import BitDepth
from crowd_nodes.msg import PairDetails
from crowd_nodes.ros.base.companion import Companion, HoldQueue
from crowd_nodes.ros.base.connected import image_choices
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.base.subscriptions import Input
from crowd_nodes.ros.ground.pair_listener import PairListener
from crowd_nodes.ros.ground.topics import DETAILS_TOPIC, RECTIFIED_TOPICS
from crowd_nodes.ros.messages.conversions import stamp_ns, to_frame
from crowd_nodes.stereo.depth.images import message_to_depth
from crowd_nodes.stereo.depth.sources import misalignment
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.pairing import LEFT, RIGHT

# A camera's first images may overtake its first camera_info.
_INFO_TIMEOUT_S = 2.0


@dataclass(frozen=True)
class CameraTopics:
    """`second` is the right image or the depth. It is the same as `left` for side-by-side images."""

    left: str
    second: str
    has_depth: bool = False
    transport: str = "auto"


@dataclass(frozen=True, eq=False)
class CameraMessages:
    """One pair, not yet decoded, so that one that is dropped costs little. `missing` names a missing calibration."""

    images: tuple[Any, ...]
    details: PairDetails | None = None
    infos: CameraInfos | None = None
    missing: str = ""
    fault: str = ""

    @property
    def header(self) -> Header:
        return self.images[LEFT].header


class CameraInput:
    """Calls `deliver` in the node's executor. The newest camera_info serves: many drivers send one, stamped zero."""

    def __init__(
        self,
        node: ProcessingNode[Any],
        topics: CameraTopics,
        max_skew_s: float,
        deliver: Callable[[CameraMessages], None],
        needs_infos: Callable[[], bool] = lambda: True,
    ) -> None:
        self._node, self._topics, self._deliver, self._needs_infos = node, topics, deliver, needs_infos
        self._names = [_base_name(node.resolve_topic_name(topic)) for topic in (topics.left, topics.second)]
        self.info_topics = [beside(name, "camera_info") for name in self._names[: 2 - topics.has_depth]]
        self._infos: dict[str, CameraInfo] = {}
        self._bit_depths = BitDepth(), BitDepth()
        self._held: HoldQueue[CameraMessages] = HoldQueue(node, self._release)
        # Pairs that have been through stereo_capture before, as in a replayed bag, hide their skew under one stamp.
        prefix, is_ours, _ = self._names[LEFT].rpartition(RECTIFIED_TOPICS[LEFT])
        self._details = Companion(node, PairDetails, prefix + DETAILS_TOPIC, self._hold) if is_ours else None
        self._pairs = PairListener(node, self._names, self._on_images, max_skew_s)
        self._images: list[Input] = []

    def subscribe(self) -> list[Input]:
        """Subscribe to the images and their calibration. Call it again after unsubscribing from what it gives."""
        infos = [
            self._node.subscribe(CameraInfo, topic, functools.partial(self._on_info, topic), watch=False)
            for topic in self.info_topics
        ]
        self._images = self._subscribe_images()
        return [*infos, *self._images]

    def frame(self, messages: CameraMessages, checks_alignment: bool = True) -> StereoFrame:
        """Decode a pair. An InputError refuses it."""
        left = to_frame(messages.images[LEFT], self._names[LEFT], self._bit_depths[LEFT])
        second, fault = messages.images[-1], messages.fault
        if len(messages.images) == 1:
            pair = StereoFrame.side_by_side(left, self._names[LEFT])
        elif self._topics.has_depth:
            depth_m, skew_ns = message_to_depth(second, self._names[RIGHT]), stamp_ns(second.header) - left.stamp_ns
            pair = dataclasses.replace(StereoFrame.of(left, None), depth=depth_m, skew_ns=skew_ns)
            if checks_alignment:
                fault = fault or misalignment(messages.header.frame_id, second.header.frame_id)
        else:
            pair = StereoFrame.of(left, to_frame(second, self._names[RIGHT], self._bit_depths[RIGHT]))
        pair = dataclasses.replace(pair, infos=messages.infos, fault=fault)
        return pair if messages.details is None else pair.with_details(messages.details)

    def _subscribe_images(self) -> list[Input]:
        node, (left, second), transport = self._node, self._names, self._topics.transport
        if left == second:
            return [node.subscribe_image(left, self._on_images, transport)]
        on_left, on_second = (functools.partial(self._pairs.add, side) for side in (LEFT, RIGHT))
        first = node.subscribe_image(left, on_left, transport)
        if not self._topics.has_depth:
            return [first, node.subscribe_image(second, on_second, transport)]
        return [first, node.subscribe_any(image_choices(second, transport, "compressedDepth"), on_second, watch=True)]

    def _on_info(self, topic: str, info: CameraInfo) -> None:
        self._infos[topic] = info
        self._held.poll()

    def _on_images(self, *images: Any) -> None:
        faults = [f"{each.topic}: {each.conflict}" for each in self._images if each.conflict]
        messages = CameraMessages(images, fault="; ".join(faults))
        if self._details:
            self._details.add(messages, self._images[LEFT])
        else:
            self._hold(messages, None)

    def _hold(self, messages: CameraMessages, details: PairDetails | None) -> None:
        fault = messages.fault
        if self._details and self._details.is_lost:
            fault = f"nothing came on {self._details.topic} under the images' stamp"
        self._held.add(dataclasses.replace(messages, details=details, fault=fault), _INFO_TIMEOUT_S)

    def _release(self, messages: CameraMessages, may_wait: bool) -> bool:
        silent = [topic for topic in self.info_topics if topic not in self._infos]
        if not silent:
            infos = CameraInfos([self._infos[topic] for topic in self.info_topics], self.info_topics)
            messages = dataclasses.replace(messages, infos=infos)
        elif self._needs_infos():
            if may_wait:
                return False
            missing = f"the calibration is missing: nothing has come on {' or '.join(silent)}"
            messages = dataclasses.replace(messages, missing=missing)
        self._deliver(messages)
        return True


def _base_name(topic: str) -> str:
    return topic.removesuffix("/compressed").removesuffix("/compressedDepth")
