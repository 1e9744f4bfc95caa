"""Runs an ONNX file on the best engine that is installed."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.inference.info import METADATA_KEY, PAD_GREY, SIDE_MULTIPLE_PX, ModelInfo

_PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}


@dataclass(frozen=True)
class EngineSettings(Settings):
    threshold: float = setting(math.nan, "The score from which a person counts. Default: the model's own.", 0.0, 1.0)
    engine: str = setting(
        "auto", "What runs the model; auto takes CUDA where it works, else the CPU.", choices=("auto", *_PROVIDERS)
    )
    threads: int = setting(0, "CPU threads for the model; 0 takes every core that this process may use.", 0, 256)

    def threshold_or(self, default: float) -> float:
        return default if math.isnan(self.threshold) else self.threshold


@dataclass(frozen=True)
class Model:
    """A network of ours, ready to run on a batch in `info.input`'s convention."""

    info: ModelInfo
    run: Callable[[Array], list[Array]]

    def run_padded(self, image: Array) -> list[Array]:
        """The outputs for one image of any size. Padding goes right and below, so pixels keep their place."""
        bottom, right = (-side % SIDE_MULTIPLE_PX for side in image.shape[:2])
        padded = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(PAD_GREY,) * 3)
        outputs = [output[0] for output in self.run(padded[None])]
        if not all(math.isfinite(output.sum()) for output in outputs):
            raise InputError("the model gives numbers that are not finite: its weights are damaged")
        return outputs


class Session:
    """Any ONNX file with one input."""

    def __init__(self, path: Path, settings: EngineSettings) -> None:
        self.path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = settings.threads or usable_cores()
        options.log_severity_level = 4
        # Idle threads that spin would take the cores from the decoder and from the other nodes.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = _providers(settings.engine)
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, providers, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path}: not a usable ONNX model: {str(error).rpartition(' : ')[2]}") from error
        self.provider: str = self._session.get_providers()[0]
        if settings.engine != "auto" and self.provider != providers[0]:
            raise InputError(f"engine {settings.engine} did not start: check its driver and libraries")
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise InputError(f"{path}: takes {len(inputs)} inputs, not one image")
        self.input = inputs[0]

    def run(self, batch: Array) -> list[Array]:
        try:
            return list(self._session.run(None, {self.input.name: np.ascontiguousarray(batch)}))
        except Exception as error:
            raise InputError(f"{self.path}: failed on an input of shape {batch.shape}: {error}") from error

    def info(self) -> ModelInfo:
        if METADATA_KEY not in self.metadata:
            raise InputError(f"{self.path}: not a crowd_nodes model; `crowd-nodes export` makes one")
        return ModelInfo.from_json(self.metadata[METADATA_KEY], str(self.path))

    def as_model(self, task: str) -> Model:
        info = self.info()
        info.require(task, str(self.path))
        return Model(info, self.run)


def usable_cores() -> int:
    """Unlike ONNX Runtime's own count, this respects taskset and a container's CPU set."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _providers(engine: str) -> list[str]:
    installed = onnxruntime.get_available_providers()
    if engine != "auto" and _PROVIDERS[engine] not in installed:
        raise InputError(f"engine {engine} is not installed: it needs onnxruntime-gpu in place of onnxruntime")
    # TensorRT builds for minutes at each new image size, so it runs only when asked for.
    names = list(_PROVIDERS)
    wanted = names[names.index("cuda" if engine == "auto" else engine) :]
    return [_PROVIDERS[name] for name in wanted if _PROVIDERS[name] in installed]
