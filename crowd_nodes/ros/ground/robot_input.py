"""Where the robot is at each pair's stamp, and where the camera sits on it."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.common.settings import setting
from crowd_nodes.media.bags.contents import message_pose
from crowd_nodes.ros.base.companion import HoldQueue
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.base.workspace import TransformReader, TransformSender
from crowd_nodes.ros.ground.topics import OWN_FRAME_ID
from crowd_nodes.ros.messages.conversions import make_header, stamp_ns, to_pose_stamped
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pipeline import StreamVerifierSettings

_ODOMETRY_TIMEOUT_S = 0.25
# Time for another node's transform to arrive, before this one gives its own.
_TF_TIMEOUT_S = 1.0


@dataclass(frozen=True)
class RobotSettings(StreamVerifierSettings):
    odom_topic: str = setting("odom", "The robot's nav_msgs/Odometry, if it has any.")
    base_frame: str = setting("base_link", "The frame of the robot's body.")
    mounts: bool = setting(True, f"Put {OWN_FRAME_ID} on TF from camera_x and the rest, unless TF has it already.")
    mount_any_frame: bool = setting(False, "Do so for a driver's frame too, as for a bag that holds no TF.")


class RobotState(NamedTuple):
    body_pose: Pose | None
    odom_frame_id: str
    mount: Pose | None

    def added_to(self, frame: StereoFrame) -> StereoFrame:
        """What came with the pair, from a bag, goes first."""
        if frame.body_pose is None:
            frame = dataclasses.replace(frame, body_pose=self.body_pose, odom_frame_id=self.odom_frame_id)
        return dataclasses.replace(frame, mount=frame.mount or self.mount)


class RobotInput:
    """Calls `deliver(job, state, header)` in the node's executor, once the odometry at the job's stamp has come."""

    def __init__(self, node: ProcessingNode[Any], deliver: Callable[[Any, RobotState, Header], None]) -> None:
        self._node, self._deliver = node, deliver
        self._poses, self._odometry = PoseHistory(), Odometry()
        self._held: HoldQueue[tuple[Any, Header]] = HoldQueue(node, self._release)
        self._reader, self._sender = TransformReader(node), TransformSender(node)
        self._camera_frame_id, self._seen_since_s = "", 0.0
        self._sent: RobotSettings | None = None
        node.every(_TF_TIMEOUT_S / 4, self._send_mount)
        if node.settings.odom_topic:
            node.subscribe(Odometry, node.settings.odom_topic, self._on_odometry, watch=False)

    def add(self, job: Any, header: Header) -> None:
        if header.frame_id != self._camera_frame_id:
            self._camera_frame_id, self._seen_since_s, self._sent = header.frame_id, time.monotonic(), None
        self._held.add((job, header), _ODOMETRY_TIMEOUT_S)

    def close(self) -> None:
        self._reader.close()

    def _on_odometry(self, message: Odometry) -> None:
        self._poses.add(stamp_ns(message.header), message_pose(message))
        self._odometry = message
        self._held.poll()

    def _release(self, held: tuple[Any, Header], may_wait: bool) -> bool:
        (job, header), newest_ns = held, self._poses.newest_ns
        at_ns = stamp_ns(header)
        if may_wait and newest_ns is not None and 0 < at_ns - newest_ns < PoseHistory.MAX_GAP_NS:
            return False
        pose = self._poses.at(at_ns)
        late = newest_ns is not None and pose is None
        text = f"no odometry on {self._node.settings.odom_topic} at the images' stamp: do the clocks agree?"
        self._node.report_warning(text if late else "", "odometry")
        body_frame_id = self._odometry.child_frame_id or self._node.settings.base_frame
        mount = None if self._sent else self._look_up(body_frame_id, header.frame_id, at_ns)
        self._deliver(job, RobotState(pose, self._odometry.header.frame_id, mount), header)
        return True

    def _look_up(self, body_frame_id: str, camera_frame_id: str, at_ns: int) -> Pose | None:
        """At the stamp, or else the latest: a joint that has not moved may not have been published since."""
        for wanted_ns in dict.fromkeys((at_ns, 0)) if camera_frame_id else ():
            with contextlib.suppress(InputError):
                return self._reader.pose(body_frame_id, camera_frame_id, wanted_ns)
        return None

    def _send_mount(self) -> None:
        settings: RobotSettings = self._node.settings
        frame_id = self._camera_frame_id
        is_ours = settings.mounts and frame_id and (settings.mount_any_frame or frame_id.endswith(OWN_FRAME_ID))
        if not is_ours or settings == self._sent or time.monotonic() - self._seen_since_s < _TF_TIMEOUT_S:
            return
        if self._sent or self._look_up(settings.base_frame, frame_id, 0) is None:
            self._sender.send_static(to_pose_stamped(settings.mount, make_header(0, settings.base_frame)), frame_id)
            self._sent = settings
