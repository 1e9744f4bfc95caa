"""The poses that a node can follow: those of a topic, of a gimbal, or of TF."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from geometry_msgs.msg import PoseStamped, QuaternionStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.base.connected import ConnectedNode
from crowd_nodes.ros.messages.conversions import stamp_ns

POSE_KINDS = (PoseStamped, Odometry)
GIMBAL_KINDS = (QuaternionStamped, Imu, *workspace.mavros_gimbal_kinds())


class NotReceivedError(InputError):
    """What an image needs has not come, and may still."""


class PoseInput(Protocol):
    """`frame_id` is the frame that the poses are in."""

    frame_id: str

    def newest_ns(self, image_frame_id: str) -> int | None: ...

    def at(self, stamp_ns: int, image_frame_id: str) -> Pose:
        """An InputError says why there is none."""


class TopicPoses:
    """`convert` takes a message of any of `kinds`. `on_pose` is called after each."""

    def __init__(
        self,
        node: ConnectedNode[Any],
        topic: str,
        kinds: Sequence[type],
        convert: Callable[[Any], Pose],
        on_pose: Callable[[], None],
    ) -> None:
        self.frame_id = "map"
        self._convert, self._on_pose = convert, on_pose
        self._history = PoseHistory()
        self._input = node.subscribe_any([(kind, topic) for kind in kinds], self._add, watch=False)

    def newest_ns(self, image_frame_id: str) -> int | None:
        return self._history.newest_ns

    def at(self, stamp_ns: int, image_frame_id: str) -> Pose:
        topic, newest_ns = self._input.topic, self._history.newest_ns
        if conflict := self._input.conflict:
            raise InputError(f"{topic}: {conflict}")
        if newest_ns is None:
            raise NotReceivedError(f"no pose on {topic}; for a camera that stands still, give altitude and pitch")
        if (pose := self._history.at(stamp_ns)) is None:
            late = "none as new as the image" if newest_ns < stamp_ns else "none close on both sides of it"
            raise NotReceivedError(f"no pose on {topic} at the image's stamp: {late}; do the clocks agree?")
        return pose

    def _add(self, message: Any) -> None:
        self._history.add(stamp_ns(message.header), self._convert(message))
        self.frame_id = message.header.frame_id or "map"
        self._on_pose()


class TransformPoses:
    """The pose of the images' own frame in `frame_id`."""

    def __init__(self, node: ConnectedNode[Any], frame_id: str) -> None:
        if not workspace.TransformReader.is_available():
            raise InputError("live TF needs tf2_ros, which pip does not have: use a ROS workspace, or a pose topic")
        self.frame_id = frame_id
        self._reader = workspace.TransformReader(node)
        node.on_disconnect.callback(self._reader.close)

    def newest_ns(self, image_frame_id: str) -> int | None:
        return self._reader.newest_ns(self.frame_id, image_frame_id)

    def at(self, stamp_ns: int, image_frame_id: str) -> Pose:
        if not (stamp_ns and image_frame_id):
            raise InputError("the image has no stamp or no frame_id, so TF cannot place it")
        try:
            return self._reader.pose(self.frame_id, image_frame_id, stamp_ns)
        except InputError as error:
            raise NotReceivedError(str(error)) from None

    def forget(self) -> None:
        """tf2 ignores what is older than its newest, so it must be told that the clock went back."""
        self._reader.clear()
