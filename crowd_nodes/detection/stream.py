"""The detector on the frames of one camera."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Frame
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.media.visibility.health import PictureHealth
from crowd_nodes.media.visibility.regions import Blindness, commonest

# Bare walls and floors look like a veil or a blur, so those must take most of the picture.
_MAX_BLIND_SHARE = 0.7
_MAX_BLURRED_SHARE = 0.9
_SOFT_SHARE = 1 / 3  # of the blind cells. The rest of a bare wall reads as veiled, while smoke seldom reads as blurred
# Black, glare and blanks are no walls. From top to bottom, they hide whoever stands in that direction.
_PLAINLY_BLIND = (Blindness.DARK, Blindness.GLARE, Blindness.BLANK)
_BLACK = 30
_MAX_BLIND_COLUMNS = 0.25


@dataclass(frozen=True, eq=False)
class Detections:
    """The boxes in one image. With a fault, having none does not mean that nobody is there."""

    boxes: Boxes
    fault: str = ""


class BlindnessWatch:
    """Tells when a camera on the ground could miss a person. Keep one for each stream."""

    def __init__(self) -> None:
        self._health = PictureHealth(on_the_ground=True)

    def fault(self, frame: Frame) -> str:
        visibility = self._health.look(frame)
        cells = visibility.cells
        brightest = cv2.resize(frame.image[::8, ::8], cells.shape[::-1], interpolation=cv2.INTER_AREA).max(axis=-1)
        is_black = (cells != Blindness.NONE) & (brightest < _BLACK)
        hidden = (np.isin(cells, _PLAINLY_BLIND) | is_black).mean(axis=0) >= 0.9
        blind = 1 - visibility.seen
        is_soft = np.mean(cells == Blindness.BLURRED) > _SOFT_SHARE * blind and blind < _MAX_BLURRED_SHARE
        fault = "" if is_soft else visibility.fault_past(_MAX_BLIND_SHARE)
        if not fault and hidden.mean() >= _MAX_BLIND_COLUMNS:
            return f"the picture is partly {commonest(cells[:, hidden]).words}"
        return fault


class StreamDetector:
    """Finds the people in one camera's pictures, and notices when that camera is blind."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.model = load_detector(settings)
        self._watch = BlindnessWatch()

    def detect(self, frame: Frame) -> Detections:
        return Detections(self.model.detect(frame.image), self._watch.fault(frame))
