"""The node that tells real people from pictures of people, and says where each is and how they move."""

from __future__ import annotations

from dataclasses import dataclass

from std_msgs.msg import Header

from crowd_nodes.common.errors import InputError
from crowd_nodes.detection.stream import Detections
from crowd_nodes.media.bags.contents import message_boxes
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.ground import topics
from crowd_nodes.ros.ground.people_topics import PeopleTopics
from crowd_nodes.ros.ground.robot_input import RobotSettings
from crowd_nodes.ros.ground.verifier_input import VerifierInput, VerifierJob
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.stereo.pairs.sources import PairingSettings
from crowd_nodes.stereo.pipeline import StreamVerifier
from crowd_nodes.stereo.verifier import unverified


@dataclass(frozen=True)
class StereoVerifierSettings(RobotSettings, PairingSettings):
    """All that the node takes."""


class StereoVerifier(ProcessingNode[StereoVerifierSettings]):
    NAME = "stereo_verifier"
    SETTINGS = StereoVerifierSettings
    ACK_TOPIC = topics.ACK_TOPIC
    FIXED = ("method", "max_skew", "odom_topic")
    _input: VerifierInput | None = None

    def build(self) -> None:
        self._verifier: StreamVerifier = StreamVerifier(self.settings, self._verifier if self.is_configured else None)

    def connect(self) -> None:
        self._input = VerifierInput(self, self._verifier.needs_right_boxes)
        self._pairs, self._topics = self._input.pairs, PeopleTopics(self)

    def disconnect(self) -> None:
        if self._input:
            self._input.robot.close()
        super().disconnect()

    def process(self, job: VerifierJob) -> None:
        frame = job.robot.added_to(self._pairs.frame(job.pair))
        left = Detections(message_boxes(job.boxes), job.boxes.fault)
        try:
            rig = self._pairs.rig(job.pair, frame)
            found = self._verifier.verify(frame, rig, left, job.right_boxes and message_boxes(job.right_boxes))
        except InputError as error:
            # Whatever is wrong with the stereo, the people were seen and must be reported.
            rig, found = None, unverified(left.boxes, str(error))
        self._topics.publish(found, frame, rig, job.pair.header)

    def refuse(self, header: Header, cause: str) -> None:
        self._topics.publish_refusal(header, cause)

    def on_silence(self, header: Header, cause: str) -> None:
        self._topics.publish_unknown(header, cause)


def main() -> None:
    run_node(StereoVerifier)


if __name__ == "__main__":
    main()
