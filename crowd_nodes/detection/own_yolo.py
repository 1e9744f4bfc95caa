"""CA-YOLOv5s and its variants, as `crowd-nodes export` writes them."""

from __future__ import annotations

import numpy as np

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Array
from crowd_nodes.detection.suppression import suppress
from crowd_nodes.inference.engine import EngineSettings, Model
from crowd_nodes.media.resizing import rescale

MAX_ENLARGEMENT = 2.0


class OwnYolo:
    """Sees each image at its own aspect ratio: a 1242x375 frame costs 640x224, not 640x640."""

    def __init__(self, model: Model, settings: EngineSettings, image_size: int = 0) -> None:
        self.model = model
        self.threshold = settings.threshold_or(model.info.threshold)
        self._long_side_px = image_size or model.info.decoding["long_side_px"]
        self._short_side_px = image_size or model.info.decoding["short_side_px"]

    def detect(self, image: Array) -> Boxes:
        height, width = image.shape[:2]
        scale = min(self._long_side_px / max(width, height), self._short_side_px / min(width, height), MAX_ENLARGEMENT)
        seen, factors = rescale(image, scale)
        xyxy, score = self.model.run_padded(seen)
        return suppress(xyxy / np.tile(factors, 2), score, self.threshold, width, height)
