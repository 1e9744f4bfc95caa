"""A tiny real ONNX model that finds bright dots, and scenes for it, so that tests can assert exact positions."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from crowd_nodes.inference.info import METADATA_KEY, ModelInfo

SPACING_PX = 4
# Bright in red and in grey, but not in blue: swapped channels lose it.
DOT_BGR = (100, 230, 255)


def write_dot_model(path, busy_layers=0):
    """Each of `busy_layers` makes it slower, and changes nothing else."""

    def pool(name, size):
        return helper.make_node("AveragePool", ["red"], [name], kernel_shape=[size] * 2, strides=[size] * 2)

    nodes = [
        helper.make_node("Gather", ["image", "two"], ["red_bytes"], axis=3),
        helper.make_node("Cast", ["red_bytes"], ["red_floats"], to=TensorProto.FLOAT),
        helper.make_node("Unsqueeze", ["red_floats", "one"], ["busy0"]),
        *(helper.make_node("MaxPool", [f"busy{n}"], [f"busy{n + 1}"], kernel_shape=[1, 1]) for n in range(busy_layers)),
        helper.make_node("Div", [f"busy{busy_layers}", "white"], ["red"]),
        pool("cells", SPACING_PX),
        pool("coarse", 8),
        helper.make_node("Squeeze", ["cells", "one"], ["score"]),
        helper.make_node("Squeeze", ["coarse", "one"], ["density"]),
        helper.make_node("Sub", ["cells", "cells"], ["zeros"]),
        helper.make_node("Concat", ["zeros", "zeros"], ["offset"], axis=1),
    ]
    constants = {"two": np.int64(2), "one": np.array([1]), "white": np.float32(255)}
    graph = helper.make_graph(
        nodes,
        "dots",
        [helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("score", "offset", "density")],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    info = ModelInfo("points", 0.75, {"spacing_px": SPACING_PX, "merge_radius_px": 6, "resolved_spacing_px": 6}, {})
    helper.set_model_props(model, {METADATA_KEY: info.to_json()})
    onnx.save(model, path)
    return str(path)


def dot_scene(width=160, height=120, dots=((22, 30), (102, 62), (142, 102)), seed=0):
    """Sharp, dim ground with a dot centred on each position, which must be 2 more than a multiple of 4."""
    cells = np.random.default_rng(seed).integers(0, 2, (height // 4 + 1, width // 4 + 1), np.uint8) * 75 + 10
    image = np.repeat(cells.repeat(4, 0).repeat(4, 1)[:height, :width, None], 3, axis=2)
    for x, y in dots:
        image[y - 2 : y + 2, x - 2 : x + 2] = DOT_BGR
    return image


def positions(message):
    return sorted(zip(message.x, message.y, strict=True))
