"""How much arithmetic a network is, and how much the cores can do."""

from __future__ import annotations

import math
import time
from pathlib import Path

import numpy as np

from crowd_nodes.inference.int8 import Int8Layer
from crowd_nodes.inference.open_vino import (
    CONVOLUTIONS,
    compile_graph,
    fold_constants,
    openvino,
    ops,
    read_graph,
    to_integers,
)

_CHANNELS, _SIDE_PX, _LAYERS, _PASSES = 128, 112, 3, 12


def multiply_adds(path: Path, shape: tuple[int, ...]) -> int:
    """Of the convolutions and matrix products in one pass over an input of this shape."""
    graph, total = read_graph(path), 0
    graph.reshape(list(shape))
    fold_constants(graph)
    for node in graph.get_ops():
        if node.get_type_name() in CONVOLUTIONS:
            total += math.prod(node.get_output_shape(0)) * math.prod(list(node.get_input_shape(1))[-3:])
        elif node.get_type_name() == "MatMul":
            total += math.prod(node.get_output_shape(0)) * list(node.get_input_shape(0))[-1]
    return total


def peak_rate(precision: str, threads: int) -> float:
    """Multiply-adds a second in the best pass over wide 3x3 convolutions, where the cores never wait for memory.

    A virtual machine does not tell its clock, so the peak is measured, and is a little under the data sheet's.
    """
    random = np.random.default_rng(0)
    source = features = ops.parameter([1, _CHANNELS, _SIDE_PX, _SIDE_PX], np.float32)
    layers, side_px, total = {}, _SIDE_PX, 0
    for name in map(str, range(_LAYERS)):
        kernel = random.normal(0, 0.04, (_CHANNELS, _CHANNELS, 3, 3)).astype(np.float32)
        features = ops.relu(ops.convolution(features, ops.constant(kernel, name=name), [1, 1], [0, 0], [0, 0], [1, 1]))
        layers[name], side_px = Int8Layer(0, 4, np.zeros(_CHANNELS, np.float32)), side_px - 2
        total += kernel.size * side_px**2
    graph = openvino.Model([features], [source])
    if precision == "int8":
        to_integers(graph, layers)
    request, seconds = compile_graph(graph, threads), []
    request.infer([random.random(tuple(source.shape), np.float32)])
    for _ in range(_PASSES):
        started_s = time.perf_counter()
        request.infer(share_outputs=True)
        seconds.append(time.perf_counter() - started_s)
    return total / min(seconds)
