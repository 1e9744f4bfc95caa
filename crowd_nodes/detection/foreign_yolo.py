"""A user's own ONNX export of YOLOv5, of YOLOv8 and later, or of Ultralytics' RT-DETR."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.detection.foreign_outputs import Decoded, ExportInfo, UnknownOutput, decode
from crowd_nodes.detection.suppression import suppress
from crowd_nodes.inference.engine import EngineSettings, Session
from crowd_nodes.inference.info import PAD_GREY
from crowd_nodes.media.resizing import rescale

DEFAULT_THRESHOLD = 0.25
DEFAULT_SIZE_PX = 640
MAX_BATCH = 64
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class ForeignYolo:
    """Such files take RGB from 0 to 1, as batch x 3 x height x width."""

    def __init__(self, session: Session, settings: EngineSettings, image_size: int = 0) -> None:
        self._session = session
        self.threshold = settings.threshold_or(DEFAULT_THRESHOLD)
        shape = session.input.shape
        if len(shape) != 4 or shape[1] != 3 or session.input.type not in _INPUT_TYPES:
            raise InputError(f"{session.path}: not a YOLO export: it takes {session.input.type} of shape {shape}")
        self._batch = shape[0] if isinstance(shape[0], int) else 1
        if self._batch > MAX_BATCH:
            raise InputError(f"{session.path}: its batch of {self._batch} is past the limit of {MAX_BATCH}; export 1")
        self._info = ExportInfo.of(session.metadata, session.path)
        self._fixed = tuple(shape[2:]) if all(isinstance(side, int) for side in shape[2:]) else None
        self._size_px = image_size or self._info.size_px or DEFAULT_SIZE_PX
        self._stretches = self._info.is_detr
        self.detect(np.zeros((64, 64, 3), np.uint8))  # refuses a file of another kind now, not in mid-flight

    def detect(self, image: Array) -> Boxes:
        canvas, factors = self._stretched(image) if self._stretches else self._padded(image)
        found = self._run(canvas)
        if found.is_detr and not self._stretches:  # a file with no metadata shows its family only in its output
            self._stretches = True
            return self.detect(image)
        return suppress(found.xyxy / np.tile(factors, 2), found.score, self.threshold, *image.shape[1::-1])

    def _padded(self, image: Array) -> tuple[Array, Array]:
        most_height, most_width = self._fixed or (self._size_px, self._size_px)
        seen, factors = rescale(image, min(most_height / image.shape[0], most_width / image.shape[1]))
        # 64 also suits the P6 models, which have a fourth, coarser head.
        size = self._fixed or tuple(side + -side % 64 for side in seen.shape[:2])
        canvas = np.full((*size, 3), PAD_GREY, np.uint8)
        canvas[: seen.shape[0], : seen.shape[1]] = seen
        return canvas, factors

    def _stretched(self, image: Array) -> tuple[Array, Array]:
        """RT-DETR is trained on images that fill its input."""
        height, width = self._fixed or (self._size_px + -self._size_px % 32,) * 2
        return cv2.resize(image, (width, height)), np.array([width / image.shape[1], height / image.shape[0]])

    def _run(self, canvas: Array) -> Decoded:
        batch = np.zeros((self._batch, 3, *canvas.shape[:2]), _INPUT_TYPES[self._session.input.type])
        batch[0] = canvas[:, :, ::-1].transpose(2, 0, 1) / np.float32(255)
        output = self._session.run(batch)[0].astype(np.float32)
        try:
            return decode(output, canvas.shape[1], canvas.shape[0], self._info)
        except UnknownOutput as error:
            cause = f"its output, of shape {output.shape}, is not a YOLO detector's or RT-DETR's: {error}"
            raise InputError(f"{self._session.path}: {cause}") from None
