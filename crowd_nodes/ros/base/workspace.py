"""All that differs between a ROS workspace and a pip install: cv_bridge, message_filters and tf2_ros."""

from __future__ import annotations

import functools
import importlib
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped, TransformStamped, Vector3
from rclpy.time import Time

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose
from crowd_nodes.media.bags.contents import transform_pose
from crowd_nodes.media.bags.topics import VIDEO_TYPES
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


def mavros_gimbal_kinds() -> list[type]:
    """The type of MAVROS's gimbal status, if MAVROS is installed."""
    kind = getattr(_optional("mavros_msgs.msg"), "GimbalDeviceAttitudeStatus", None)
    return [kind] if kind else []


@functools.cache
def video_kinds() -> tuple[type, ...]:
    """The types of video packets whose packages are installed. rclpy cannot subscribe to others, even as bytes."""
    names = (name.replace("/", ".").rpartition(".") for name in VIDEO_TYPES)
    return tuple(kind for module, _, name in names if (kind := getattr(_optional(module), name, None)))


class FilterPairer:
    """message_filters behind the interface of `pairing.StampPairer`."""

    def __init__(self, max_skew_ns: int) -> None:
        self._limit = pairing.SkewLimit(max_skew_ns)
        self._slop_ns = -1
        self._sides: Sequence[Any] = ()
        self._unpaired: list[deque[Any]] = [deque(maxlen=pairing.QUEUE_LENGTH) for _ in range(2)]
        self._pairs: list[tuple[Any, Any]] = []

    def add(self, side: int, stamp_ns: int, message: Any) -> list[tuple[Any, Any]]:
        # A synchronizer evicts its lowest stamp, so after a jump back in time it would evict every newcomer.
        if jumped := self._limit.observe(side, stamp_ns):
            self._unpaired[side].clear()
        # A fixed slop of a frame period or more would pair a lost image's neighbour, and stay one off.
        if jumped or self._limit.ns != self._slop_ns:
            self._start_again()
        self._signal(side, message)
        pairs, self._pairs = self._pairs, []
        return pairs

    def _start_again(self) -> None:
        """A synchronizer has no public way to change its slop or to forget, so a new one takes what waits."""
        self._slop_ns, self._sides = self._limit.ns, [message_filters.SimpleFilter() for _ in range(2)]
        slop_s = (self._slop_ns + 2) / 1e9
        synchronizer = message_filters.ApproximateTimeSynchronizer(self._sides, pairing.QUEUE_LENGTH, slop_s)
        synchronizer.registerCallback(self._on_pair)
        waiting = [(side, queue.popleft()) for side, queue in enumerate(self._unpaired) for _ in range(len(queue))]
        for side, message in waiting:
            self._signal(side, message)

    def _signal(self, side: int, message: Any) -> None:
        self._unpaired[side].append(message)
        self._sides[side].signalMessage(message)

    def _on_pair(self, left: Any, right: Any) -> None:
        self._pairs.append((left, right))
        for queue, paired in zip(self._unpaired, (left, right), strict=True):
            while any(message is paired for message in queue):
                queue.popleft()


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
    """Broadcasts poses on /tf and /tf_static. The ROS wheels have no tf2, and there it does nothing."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._moving = tf2_ros.TransformBroadcaster(node) if tf2_ros else None
        self._static: Any = None

    def send(self, pose: PoseStamped, child_frame_id: str) -> None:
        if self._moving is not None:
            self._moving.sendTransform(_transform(pose, child_frame_id))

    def send_static(self, pose: PoseStamped, child_frame_id: str) -> None:
        """It replaces the one before."""
        if tf2_ros:
            # A broadcaster keeps the first transform that it was given for a frame.
            if self._static is not None:
                self._node.destroy_publisher(self._static.pub_tf)
            self._static = tf2_ros.StaticTransformBroadcaster(self._node)
            self._static.sendTransform(_transform(pose, child_frame_id))


class TransformReader:
    """Looks poses up in the TF tree. Without tf2, as on the ROS wheels, every look-up is refused with that cause."""

    def __init__(self, node: Any) -> None:
        self._buffer = tf2_ros.Buffer() if tf2_ros else None
        self._listener = tf2_ros.TransformListener(self._buffer, node) if tf2_ros else None

    @staticmethod
    def is_available() -> bool:
        return tf2_ros is not None

    def pose(self, parent_frame_id: str, child_frame_id: str, stamp_ns: int) -> Pose:
        """The child's pose in the parent at a stamp, or an InputError. It does not wait, and stamp 0 is the latest."""
        if self._buffer is None:
            raise InputError("TF needs tf2_ros, which pip does not have: use a ROS workspace")
        try:
            found = self._buffer.lookup_transform(parent_frame_id, child_frame_id, Time(nanoseconds=stamp_ns))
        except tf2_ros.TransformException as error:
            raise InputError(f"no transform from {parent_frame_id} to {child_frame_id}: {error}") from None
        return transform_pose(found.transform)

    def newest_ns(self, parent_frame_id: str, child_frame_id: str) -> int | None:
        """The latest stamp at which the two frames are joined. It is 0 if only static transforms join them."""
        if self._buffer is None:
            return None
        try:
            stamp = self._buffer.lookup_transform(parent_frame_id, child_frame_id, Time()).header.stamp
        except tf2_ros.TransformException:
            return None
        return int(Time.from_msg(stamp).nanoseconds)

    def clear(self) -> None:
        """Forget all but the static transforms."""
        if self._buffer is not None:
            self._buffer.clear()

    def close(self) -> None:
        if self._listener is not None:
            self._listener.unregister()


def _transform(pose: PoseStamped, child_frame_id: str) -> TransformStamped:
    transform = TransformStamped(header=pose.header, child_frame_id=child_frame_id)
    position = pose.pose.position
    transform.transform.translation = Vector3(x=position.x, y=position.y, z=position.z)
    transform.transform.rotation = pose.pose.orientation
    return transform
