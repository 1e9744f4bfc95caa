"""The node that puts a box on every person, and on every picture of one, in the rectified images."""

from __future__ import annotations

from dataclasses import dataclass

from std_msgs.msg import Header

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.settings import setting
from crowd_nodes.detection.detector import DetectorSettings
from crowd_nodes.detection.stream import StreamDetector
from crowd_nodes.msg import LabeledBoxes
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.ground import topics
from crowd_nodes.ros.ground.pair_input import Pair, PairInput
from crowd_nodes.ros.messages.boxes import to_labeled_boxes
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.stereo.pairs.sources import PairingSettings
from crowd_nodes.stereo.verifier import VerifierSettings


@dataclass(frozen=True)
class PersonDetectorSettings(DetectorSettings, PairingSettings):
    method: str = setting(
        "relief",
        "The verifier's method. The paper's needs boxes in the right image too.",
        choices=VerifierSettings.rules()["method"].choices,
    )


class PersonDetector(ProcessingNode[PersonDetectorSettings]):
    NAME = "person_detector"
    SETTINGS = PersonDetectorSettings
    ACK_TOPIC = topics.ACK_TOPIC
    FIXED = ("method", "max_skew")

    def build(self) -> None:
        self._detector = StreamDetector(self.settings)

    def connect(self) -> None:
        sides = 2 if self.settings.method == "paper" else 1
        self._pairs = PairInput(self, lambda pair: self.submit(pair, pair.header), self.settings.max_skew, sides == 1)
        self._detections = [self.publisher(LabeledBoxes, topic) for topic in topics.DETECTION_TOPICS[:sides]]

    def process(self, pair: Pair) -> None:
        frame = self._pairs.frame(pair)
        found = self._detector.detect(frame)
        for right in self._detections[1:]:
            boxes = Boxes.of() if frame.right is None else self._detector.model.detect(frame.right)
            right.publish(to_labeled_boxes(boxes, pair.header))
        self._detections[0].publish(to_labeled_boxes(found.boxes, pair.header, found.fault))
        self.report_fault(found.fault and f"left camera: {found.fault}")
        self.report("boxes", len(found.boxes))

    def refuse(self, header: Header, cause: str) -> None:
        for publisher in self._detections:
            publisher.publish(LabeledBoxes(header=header, fault=cause))


def main() -> None:
    run_node(PersonDetector)


if __name__ == "__main__":
    main()
