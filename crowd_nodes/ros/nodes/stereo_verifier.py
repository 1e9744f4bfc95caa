"""The node that tells real people from pictures of people, and says where each is."""

from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from crowd_nodes.calibration.infos import CameraInfos, InfoCalibration
from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.common.settings import setting
from crowd_nodes.detection.stream import Detections
from crowd_nodes.media.bags.contents import message_boxes, message_pose
from crowd_nodes.msg import LabeledBoxes, PairDetails
from crowd_nodes.results.draw.boxes import draw_boxes, verdict_counts
from crowd_nodes.ros.base.info_listener import InfoListener
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE, ProcessingNode
from crowd_nodes.ros.base.pair_listener import DETAILS_TOPIC, INFO_TOPICS, RECTIFIED_TOPICS, PairListener
from crowd_nodes.ros.base.stamp_join import StampJoin
from crowd_nodes.ros.messages import boxes as box_messages
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import rectified_rig
from crowd_nodes.stereo.pairs.sources import PairingSettings
from crowd_nodes.stereo.pipeline import StreamVerifier, StreamVerifierSettings
from crowd_nodes.stereo.verifier import Verification, unverified

# Pairs wait here while the detector works: two seconds of them at 30 fps.
_HELD_STAMPS = 64
_INFO_PARTS = ("left info", "right info")


@dataclass(frozen=True)
class StereoVerifierSettings(StreamVerifierSettings, PairingSettings):
    odom_topic: str = setting("odom", "The robot's nav_msgs/Odometry, if it has any.")


class StereoVerifier(ProcessingNode[StereoVerifierSettings]):
    NAME = "stereo_verifier"
    SETTINGS = StereoVerifierSettings
    ACK_TOPIC = "stereo/ack"
    FIXED = ("method", "max_skew", "odom_topic")

    def build(self) -> None:
        self._verifier = StreamVerifier(self.settings)

    def connect(self) -> None:
        self._cloud = self.publisher(PointCloud2, "people/cloud")
        self._markers = self.publisher(MarkerArray, "people/markers")
        self._annotated = self.publisher(Image, "people/annotated")
        self._join = StampJoin(2 * LOSSLESS_QUEUE if self.common.lossless else _HELD_STAMPS)
        self._odometry = PoseHistory()
        self._pairs = PairListener(self, RECTIFIED_TOPICS, self._on_pair, self.settings.max_skew)
        self._calibration = InfoCalibration()
        self._infos = InfoListener(self, INFO_TOPICS, lambda side, info: self._collect(_INFO_PARTS[side], info))
        self._details = self.subscribe(PairDetails, DETAILS_TOPIC, functools.partial(self._collect, "details"), False)
        self.subscribe(LabeledBoxes, "people/detections", functools.partial(self._collect, "boxes"))
        if self._verifier.needs_right_boxes:
            self.subscribe(LabeledBoxes, "people/detections_right", functools.partial(self._collect, "right boxes"))
        if self.settings.odom_topic:
            self.subscribe(Odometry, self.settings.odom_topic, self._on_odometry, watch=False)
        self._verified = self.publisher(LabeledBoxes, "people/verified")

    def process(self, job: tuple[dict[str, Any], Pose | None]) -> None:
        parts, odometry = job
        (left, right), details = parts["pair"], parts.get("details", PairDetails())
        found = Detections(message_boxes(parts["boxes"]), parts["boxes"].fault)
        frame = StereoFrame.of(conversions.to_frame(left, self._pairs.left.topic), None)
        rig = None
        try:
            frame = StereoFrame.of(frame, conversions.to_frame(right, self._pairs.right.topic))
            frame = dataclasses.replace(frame, body_pose=odometry).with_details(details)
            rig = self._rig(parts)
            right_boxes = message_boxes(parts["right boxes"]) if "right boxes" in parts else None
            verification = self._verifier.verify(frame, rig, found, right_boxes)
        except InputError as error:
            # Whatever is wrong with the stereo, the people were seen and must be reported.
            verification = unverified(found.boxes, str(error))
        self._verified.publish(box_messages.to_labeled_boxes(verification.boxes, left.header, verification.fault))
        self.report_fault(verification.fault)
        for name, count in verdict_counts(verification.boxes).items():
            self.report(name, count)
        self._publish_views(frame, verification, rig, left.header)

    def refuse(self, header: Header, cause: str) -> None:
        self._verified.publish(LabeledBoxes(header=header, fault=cause))

    def _rig(self, parts: dict[str, Any]) -> RectifiedRig:
        stamped = [parts[name] for name in _INFO_PARTS if name in parts]
        infos = CameraInfos(stamped, self._infos.topics) if len(stamped) == 2 else self._infos.newest
        if infos is None:
            raise InputError(self._infos.missing)
        return rectified_rig(self._calibration.of(infos))

    def _publish_views(self, frame: StereoFrame, found: Verification, rig: RectifiedRig | None, header: Header) -> None:
        # A costmap would read a blind frame's empty cloud as free space. Silence trips its time-out instead.
        if self.wanted(self._cloud) and not found.fault:
            self._cloud.publish(box_messages.to_people_cloud(found, header))
        if self.wanted(self._markers):
            self._markers.publish(box_messages.to_markers(found, rig, header))
        if self.wanted(self._annotated):
            self._annotated.publish(conversions.to_image(draw_boxes(frame.image, found.boxes, found.fault), header))

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry.add(conversions.stamp_ns(message.header), message_pose(message))

    def _on_pair(self, left: Any, right: Any) -> None:
        self._add(left.header, "pair", (left, right), len(left.data) + len(right.data))

    def _collect(self, name: str, message: Any) -> None:
        self._add(message.header, name, message)

    def _add(self, header: Header, name: str, part: Any, size_bytes: int = 0) -> None:
        needed = ["pair", "boxes", *["right boxes"] * self._verifier.needs_right_boxes]
        # Only stereo_capture is known to send its infos with every pair. Other rectifiers' newest ones serve.
        if self.count_publishers(self._details.topic):
            needed += ["details", *_INFO_PARTS]
        stamp_ns = conversions.stamp_ns(header)
        if parts := self._join.add(stamp_ns, name, part, needed, size_bytes):
            self.submit((parts, self._odometry.at(stamp_ns)), header)
        lost = [name for name in needed if name not in self._join.overflowed] if self._join.overflowed else []
        self.report_fault(
            f"nothing is verified: no {' or '.join(lost)} came in time under the same stamp" if lost else "", "join"
        )


def main() -> None:
    run_node(StereoVerifier)


if __name__ == "__main__":
    main()
