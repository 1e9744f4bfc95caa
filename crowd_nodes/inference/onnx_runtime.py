"""ONNX Runtime: it checks every file, and runs it in floats on a CPU or a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnxruntime

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}

onnxruntime.disable_telemetry_events()  # for a program that loaded it before this package


@dataclass(frozen=True)
class Signature:
    """A file's metadata and its one input. A side of `shape` that is no number is free."""

    metadata: dict[str, str]
    type: str
    shape: list[Any]


def read_signature(path: Path) -> Signature:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = _open(path, options, ["cpu"])
    inputs = session.get_inputs()
    if len(inputs) != 1:
        raise InputError(f"{path}: takes {len(inputs)} inputs, not one image")
    return Signature(dict(session.get_modelmeta().custom_metadata_map), inputs[0].type, inputs[0].shape)


def is_installed(engine: str) -> bool:
    return PROVIDERS[engine] in onnxruntime.get_available_providers()


class OnnxRuntime:
    """What `engine` cannot run goes to the providers after it."""

    precision = "fp32"

    def __init__(self, path: Path, engine: str, threads: int) -> None:
        if not is_installed(engine):
            raise InputError(f"engine {engine} is not installed: it needs onnxruntime-gpu in place of onnxruntime")
        self.name = engine
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads that spin would take the cores from the decoder and from the other nodes.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        names = list(PROVIDERS)
        self._session = _open(path, options, list(filter(is_installed, names[names.index(engine) :])))
        if self._session.get_providers()[0] != PROVIDERS[engine]:
            raise InputError(f"engine {engine} did not start: check its driver and libraries")
        self._input = self._session.get_inputs()[0].name

    def run(self, batch: Array) -> list[Array]:
        return list(self._session.run(None, {self._input: batch}))


def _open(path: Path, options: Any, engines: Sequence[str]) -> Any:
    options.log_severity_level = 4
    providers = [PROVIDERS[engine] for engine in engines]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path}: not a usable ONNX model: {str(error).rpartition(' : ')[2]}") from error
