"""Weights on disk: safetensors checkpoints, and our ONNX models read back. Neither is a pickle."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import safetensors.torch
import torch
from torch import Tensor

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.output import write_whole
from crowd_nodes.inference.catalog import model_path
from crowd_nodes.inference.engine import EngineSettings, Session
from crowd_nodes.inference.info import METADATA_KEY, ModelInfo

NETWORK, OPTIMIZER = "network.", "optimizer."
# A kernel stored in 8 bits is two tensors, whose names end in these.
WHOLE, SCALE = ":int8", ":scale"


@dataclass(frozen=True)
class Checkpoint:
    """`optimizer` and `progress` are what a run needs to resume."""

    info: ModelInfo
    weights: dict[str, Tensor]
    optimizer: dict[str, Tensor] = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        tensors = {
            prefix + name: tensor.detach().cpu().contiguous()
            for prefix, part in ((NETWORK, self.weights), (OPTIMIZER, self.optimizer))
            for name, tensor in part.items()
        }
        metadata = {METADATA_KEY: self.info.to_json(), "progress": json.dumps(self.progress)}
        write_whole(path, safetensors.torch.save(tensors, metadata), durable=True)


def read_checkpoint(name: str) -> Checkpoint:
    """A shipped model's name, an ONNX model of ours, a checkpoint, or a run's folder (its best checkpoint)."""
    path = Path(name) / "best.safetensors" if (Path(name) / "best.safetensors").is_file() else model_path(name)
    if path.suffix.lower() == ".onnx":
        info = Session(path, EngineSettings(engine="cpu")).info()
        stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
        for kernel in [key.removesuffix(WHOLE) for key in stored if key.endswith(WHOLE) and key.startswith(NETWORK)]:
            stored[kernel] = stored.pop(kernel + WHOLE) * stored.pop(kernel + SCALE)
        return Checkpoint(info, _part({name: torch.tensor(array) for name, array in stored.items()}, NETWORK))
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata, tensors = file.metadata(), {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        info, progress = ModelInfo.from_json(metadata[METADATA_KEY], str(path)), json.loads(metadata["progress"])
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a crowd_nodes checkpoint or model") from error
    return Checkpoint(info, _part(tensors, NETWORK), _part(tensors, OPTIMIZER), progress)


def _part(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
