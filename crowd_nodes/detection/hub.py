"""An object detector from Hugging Face, through `transformers`."""

from __future__ import annotations

from typing import Any

import numpy as np
import transformers
from PIL import Image

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.detection.classes import Role, person_classes, role_of
from crowd_nodes.inference.engine import EngineSettings

DEFAULT_THRESHOLD = 0.5


class HubDetector:
    """Loads safetensors weights only, and runs no code from the hub."""

    def __init__(self, name: str, settings: EngineSettings, image_size: int = 0) -> None:
        self.threshold = settings.threshold_or(DEFAULT_THRESHOLD)
        chatter: Any = transformers.logging
        chatter.set_verbosity_error()
        chatter.disable_progress_bar()
        try:
            self._pipeline: Any = transformers.pipeline(
                "object-detection",
                model=name,
                device="cpu" if settings.engine in ("cpu", "openvino") else None,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True},
            )
        except (OSError, ValueError) as error:
            raise InputError(f"model {name}: not a Hugging Face detector: {str(error).splitlines()[0]}") from error
        model: Any = self._pipeline.model
        person_classes(model.config.id2label, f"model {name}")
        if image_size:
            processor: Any = self._pipeline.image_processor
            if not dict(processor.size).get("longest_edge"):
                raise InputError(f"model {name}: it sees every image at a size of its own; leave image_size at 0")
            processor.size = type(processor.size)(shortest_edge=image_size, longest_edge=image_size)

    def detect(self, image: Array) -> Boxes:
        found = self._pipeline(Image.fromarray(np.ascontiguousarray(image[:, :, ::-1])), threshold=self.threshold)
        people = [one for one in sorted(found, key=lambda one: -one["score"]) if role_of(one["label"]) is Role.PERSON]
        corners = np.array([[one["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for one in people])
        height, width = image.shape[:2]
        return Boxes.of(np.clip(corners.reshape(-1, 4), 0, (width, height) * 2), [one["score"] for one in people])
