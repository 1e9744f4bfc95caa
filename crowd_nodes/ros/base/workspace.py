"""All that differs between a ROS workspace and a pip install: cv_bridge, message_filters and /tf."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from rclpy.duration import Duration

from crowd_nodes.media.encodings import Bridge, rosbags_bridge
from crowd_nodes.stereo.pairs import pairing


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


cv_bridge = _optional("cv_bridge")
message_filters = _optional("message_filters")
tf2_ros = _optional("tf2_ros")

image_bridge: Bridge = cv_bridge.CvBridge().imgmsg_to_cv2 if cv_bridge else rosbags_bridge


class FilterPairer:
    """message_filters behind the interface of `pairing.StampPairer`."""

    def __init__(self, max_skew_ns: int) -> None:
        self._limit = pairing.SkewLimit(max_skew_ns)
        self._sides = (message_filters.SimpleFilter(), message_filters.SimpleFilter())
        self._filter = message_filters.ApproximateTimeSynchronizer(self._sides, pairing.QUEUE_LENGTH, 0.0)
        self._pairs: list[tuple[Any, Any]] = []
        self._filter.registerCallback(lambda left, right: self._pairs.append((left, right)))

    def add(self, side: int, stamp_ns: int, message: Any) -> list[tuple[Any, Any]]:
        # It evicts the lowest stamp, so after a jump back in time it would evict every newcomer.
        if self._limit.observe(side, stamp_ns):
            self._filter.queues[side].clear()
        # A fixed slop of a frame period or more would pair a lost image's neighbour, and stay one off.
        self._filter.slop = Duration(nanoseconds=self._limit.ns + 1)
        self._sides[side].signalMessage(message)
        pairs, self._pairs = self._pairs, []
        return pairs


class StampPairer:
    """Calls `on_pair(left, right)` for messages whose header stamps are at most `slop_s` apart."""

    def __init__(self, on_pair: Callable[[Any, Any], None], slop_s: float) -> None:
        self._on_pair = on_pair
        self._pairer: Any = (FilterPairer if message_filters else pairing.StampPairer)(round(slop_s * 1e9))

    def add_left(self, message: Any) -> None:
        self._add(pairing.LEFT, message)

    def add_right(self, message: Any) -> None:
        self._add(pairing.RIGHT, message)

    def _add(self, side: int, message: Any) -> None:
        stamp = message.header.stamp
        for left, right in self._pairer.add(side, stamp.sec * 10**9 + stamp.nanosec, message):
            self._on_pair(left, right)


class TransformSender:
    """Broadcasts poses on /tf. The ROS wheels have no tf2, and there it does nothing."""

    def __init__(self, node: Any) -> None:
        self._broadcaster = tf2_ros.TransformBroadcaster(node) if tf2_ros else None

    def send(self, pose: PoseStamped, child_frame_id: str) -> None:
        if self._broadcaster is not None:
            transform = TransformStamped(header=pose.header, child_frame_id=child_frame_id)
            position = pose.pose.position
            transform.transform.translation = Vector3(x=position.x, y=position.y, z=position.z)
            transform.transform.rotation = pose.pose.orientation
            self._broadcaster.sendTransform(transform)
