"""A user's own ONNX export of YOLOv5, or of YOLOv8 and later."""

from __future__ import annotations

import numpy as np
import yaml

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.detection.classes import person_classes
from crowd_nodes.detection.suppression import suppress
from crowd_nodes.inference.engine import EngineSettings, Session
from crowd_nodes.inference.info import PAD_GREY
from crowd_nodes.media.resizing import rescale

DEFAULT_THRESHOLD = 0.25
DEFAULT_SIZE_PX = 640
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class ForeignYolo:
    """Such files take RGB from 0 to 1, as 1 x 3 x height x width; the output's shape tells the family."""

    def __init__(self, session: Session, settings: EngineSettings, image_size: int = 0) -> None:
        self._session = session
        self.threshold = settings.threshold_or(DEFAULT_THRESHOLD)
        shape = session.input.shape
        if len(shape) != 4 or shape[1] != 3 or session.input.type not in _INPUT_TYPES:
            raise InputError(f"{session.path}: not a YOLO export: it takes {session.input.type} of shape {shape}")
        self._fixed = tuple(shape[2:]) if all(isinstance(side, int) for side in shape[2:]) else None
        self._size_px = image_size or DEFAULT_SIZE_PX
        self._classes = _person_classes(session)
        self.detect(np.zeros((64, 64, 3), np.uint8))  # refuses a file of another kind now, not in mid-flight

    def detect(self, image: Array) -> Boxes:
        height, width = image.shape[:2]
        most_height, most_width = self._fixed or (self._size_px, self._size_px)
        seen, factors = rescale(image, min(most_height / height, most_width / width))
        # 64 also suits the P6 models, which have a fourth, coarser head.
        size = self._fixed or tuple(side + -side % 64 for side in seen.shape[:2])
        canvas = np.full((*size, 3), PAD_GREY, np.uint8)
        canvas[: seen.shape[0], : seen.shape[1]] = seen
        batch = (canvas[None, :, :, ::-1].transpose(0, 3, 1, 2) / np.float32(255)).astype(
            _INPUT_TYPES[self._session.input.type]
        )
        xyxy, score = self._decode(self._session.run(batch)[0].astype(np.float32), size[0] * size[1])
        return suppress(xyxy / np.tile(factors, 2), score, self.threshold, width, height)

    def _decode(self, output: Array, pixels: int) -> tuple[Array, Array]:
        cells = {sum(pixels // stride**2 for stride in strides) for strides in _STRIDE_SETS}
        last_class = max(self._classes)
        if output.ndim == 3 and np.isfinite(output).all():
            rows = output[0]
            if rows.shape[1] in cells and rows.shape[0] > 4 + last_class:  # YOLOv8: no objectness, a column a box
                return _corners(rows[:4].T), rows[4:][self._classes].max(axis=0)
            if len(rows) / 3 in cells and rows.shape[1] > 5 + last_class:  # YOLOv5: three anchors a cell
                return _corners(rows[:, :4]), rows[:, 4] * rows[:, 5:][:, self._classes].max(axis=1)
            if rows.shape[1] == 6:  # suppressed inside the model: corners, score, class
                people = rows[np.isin(rows[:, 5], self._classes)]
                return people[:, :4], people[:, 4]
        raise InputError(f"{self._session.path}: its output, of shape {output.shape}, is not a YOLO detector's")


_STRIDE_SETS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32))


def _corners(centre_size: Array) -> Array:
    centre, half = centre_size[:, :2], centre_size[:, 2:] / 2
    return np.hstack([centre - half, centre + half])


def _person_classes(session: Session) -> list[int]:
    """From the class names that exporters store; without them, class 0, as in COCO."""
    try:
        names = yaml.safe_load(session.metadata.get("names", "[person]"))
        return person_classes(names if isinstance(names, dict) else dict(enumerate(names)), str(session.path))
    except (yaml.YAMLError, TypeError) as error:
        raise InputError(f"{session.path}: its class names cannot be read") from error
