"""A checkpoint to an ONNX model that takes images of any size."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from crowd_nodes.inference.info import METADATA_KEY
from crowd_nodes.learning.checkpoint import NETWORK, Checkpoint, write_whole
from crowd_nodes.learning.networks import OUTPUTS, Deployed, build_network

OPSET = 17


def export(checkpoint: Checkpoint, path: Path) -> None:
    """Weights keep their torch names and batch norms stay apart, so that the file can be fine-tuned.

    The engine folds both away when it loads the file.
    """
    deployed = Deployed(build_network(checkpoint.info, checkpoint.weights)).eval()
    outputs, traced = OUTPUTS[checkpoint.info.task], io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore"
        )  # the tracing exporter is deprecated, but only it leaves the weights as they are
        torch.onnx.export(
            deployed,
            (torch.zeros(1, 64, 96, 3, dtype=torch.uint8),),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            do_constant_folding=False,
            keep_initializers_as_inputs=True,  # or else equal weights are merged under one name
            input_names=["image"],
            output_names=list(outputs),
            dynamic_axes={"image": {1: "height", 2: "width"}},
        )
    model = onnx.load_from_string(traced.getvalue())
    del model.graph.input[1:]
    for output in model.graph.output:
        for axis, dimension in enumerate(output.type.tensor_type.shape.dim[1:], 1):
            dimension.dim_param = f"{output.name}_{axis}"
    _store_kernels_in_16_bits(model.graph)
    onnx.helper.set_model_props(model, {METADATA_KEY: checkpoint.info.to_json()})
    onnx.checker.check_model(model)
    write_whole(path, model.SerializeToString())


def _store_kernels_in_16_bits(graph: onnx.GraphProto) -> None:
    """Halves the file. Arithmetic stays in 32 bits."""
    widened = {}
    for tensor in graph.initializer:
        if tensor.name.startswith(NETWORK) and len(tensor.dims) == 4:
            widened[tensor.name] = f"{tensor.name}:float32"
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype(np.float16), tensor.name)
            )
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for name, wide in widened.items():
        graph.node.insert(0, onnx.helper.make_node("Cast", [name], [wide], to=onnx.TensorProto.FLOAT))
