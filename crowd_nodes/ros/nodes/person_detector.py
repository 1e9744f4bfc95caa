"""The node that puts a box on every person, and on every picture of one, in the rectified images."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from std_msgs.msg import Header

from crowd_nodes.common.settings import setting
from crowd_nodes.detection.detector import DetectorSettings
from crowd_nodes.detection.stream import StreamDetector
from crowd_nodes.msg import LabeledBoxes
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.base.pair_listener import RECTIFIED_TOPICS, PairListener
from crowd_nodes.ros.messages import conversions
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
    ACK_TOPIC = "stereo/ack"
    FIXED = ("method", "max_skew")

    def build(self) -> None:
        self._detector = StreamDetector(self.settings)

    def connect(self) -> None:
        if self.settings.method == "paper":
            listener = PairListener(
                self, RECTIFIED_TOPICS, lambda *pair: self.submit(pair, pair[0].header), self.settings.max_skew
            )
            self._left, self._right = listener.left, listener.right
            self._right_detections = self.publisher(LabeledBoxes, "people/detections_right")
        else:
            self._left = self.subscribe_image(
                RECTIFIED_TOPICS[0], lambda image: self.submit((image, None), image.header)
            )
        self._detections = self.publisher(LabeledBoxes, "people/detections")

    def process(self, job: tuple[Any, Any]) -> None:
        left, right = job
        found = self._detector.detect(conversions.to_frame(left, self._left.topic))
        if right is not None:
            boxes = self._detector.model.detect(conversions.to_frame(right, self._right.topic).image)
            header = Header(stamp=left.header.stamp, frame_id=right.header.frame_id)
            self._right_detections.publish(to_labeled_boxes(boxes, header))
        self._detections.publish(to_labeled_boxes(found.boxes, left.header, found.fault))
        self.report_fault(found.fault and f"{self._left.topic}: {found.fault}")
        self.report("boxes", len(found.boxes))

    def refuse(self, header: Header, cause: str) -> None:
        if self.settings.method == "paper":
            self._right_detections.publish(LabeledBoxes(header=header, fault=cause))
        self._detections.publish(LabeledBoxes(header=header, fault=cause))


def main() -> None:
    run_node(PersonDetector)


if __name__ == "__main__":
    main()
