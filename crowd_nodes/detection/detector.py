"""Chooses the person detector that the settings name."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import require_extra
from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import setting
from crowd_nodes.detection.foreign_yolo import ForeignYolo
from crowd_nodes.detection.own_yolo import OwnYolo
from crowd_nodes.inference.catalog import model_path
from crowd_nodes.inference.engine import EngineSettings, Session
from crowd_nodes.inference.info import METADATA_KEY


@dataclass(frozen=True)
class DetectorSettings(EngineSettings):
    model: str = setting(
        "ca-yolov5s",
        "A shipped model's name, an ONNX file (ours, YOLOv5, or YOLOv8 and later), or a Hugging Face owner/name.",
    )
    image_size: int = setting(0, "The long side at which the detector sees an image; 0 is the model's own.", 0, 4096)


class Detector(Protocol):
    threshold: float

    def detect(self, image: Array) -> Boxes:
        """The people in a BGR image, by falling score, in that image's pixels."""


def load_detector(settings: DetectorSettings) -> Detector:
    if _names_hub_model(settings.model):
        require_extra("hf", "torch", "transformers")
        from crowd_nodes.detection.hub import HubDetector

        return HubDetector(settings.model, settings, settings.image_size)
    session = Session(model_path(settings.model), settings)
    if METADATA_KEY in session.metadata:
        return OwnYolo(session.as_model("boxes"), settings, settings.image_size)
    return ForeignYolo(session, settings, settings.image_size)


def _names_hub_model(name: str) -> bool:
    """A saved Hugging Face folder, or owner/name. A mistyped path is not sent to the hub."""
    path = Path(name)
    if (path / "config.json").is_file():
        return True
    looks_local = path.parent.exists() or path.suffix.lower() in (".onnx", ".pt", ".safetensors")
    return re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) is not None and not looks_local
