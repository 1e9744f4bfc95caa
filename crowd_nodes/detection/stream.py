"""The detector on the frames of one camera."""

from __future__ import annotations

from dataclasses import dataclass

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Frame
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.media.visibility.health import PictureHealth


@dataclass(frozen=True, eq=False)
class Detections:
    """The boxes in one image. With a fault, having none does not mean that nobody is there."""

    boxes: Boxes
    fault: str = ""


class StreamDetector:
    """Finds the people in one camera's pictures, and notices when that camera is blind."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.model = load_detector(settings)
        self._health = PictureHealth()

    def detect(self, frame: Frame) -> Detections:
        return Detections(self.model.detect(frame.image), self._health.look(frame).fault)
