"""What `bench` has the peer's own Python run, as a script: yolo11n.py OUT.onnx HEIGHT WIDTH EAGER_SIDE THREADS.

Builds YOLO11n with random weights, exports it, and writes its time in eager torch and its layers' ranges beside it.
"""

from __future__ import annotations

import json
import statistics
import sys
import timeit
from pathlib import Path
from typing import Any

import torch


def _build(image: torch.Tensor) -> Any:
    from ultralytics.nn.tasks import DetectionModel

    network = DetectionModel("yolo11n.yaml", verbose=False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    network.train()(image)  # without statistics, the values dwindle to subnormal floats, which are unfairly slow
    return network.eval().fuse(verbose=False)


def _eager_ms(network: Any, image: torch.Tensor, layout: torch.memory_format) -> float:
    network, image = network.to(memory_format=layout), image.contiguous(memory_format=layout)
    return 1000 * statistics.median(timeit.repeat(lambda: network(image), number=1, repeat=12)[1:])


def _ranges(network: Any, image: torch.Tensor) -> dict[str, tuple[float, float, int]]:
    """The least and the most that goes into each convolution, and its channels. `dfl` only decodes the boxes."""
    names = {layer: name for name, layer in network.named_modules() if isinstance(layer, torch.nn.Conv2d)}
    ranges = {}

    def note(layer: Any, inputs: Any) -> None:
        ranges[f"{names[layer]}.weight"] = inputs[0].min().item(), inputs[0].max().item(), layer.in_channels

    hooks = [layer.register_forward_pre_hook(note) for layer, name in names.items() if "dfl" not in name]
    network(image)
    for hook in hooks:
        hook.remove()
    return ranges


def main(path: Path, height: int, width: int, side_px: int, threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    image = torch.rand(1, 3, side_px, side_px)
    network = _build(image)
    eager_ms = min(_eager_ms(network, image, layout) for layout in (torch.channels_last, torch.contiguous_format))
    path.with_suffix(".json").write_text(json.dumps({"eager_ms": eager_ms, "layers": _ranges(network, image)}))
    network.model[-1].export, network.model[-1].format = True, "onnx"
    example = torch.zeros(1, 3, height, width)
    network(example)  # makes the grid of this size, which the export then holds as a constant
    torch.onnx.export(network, (example,), path, dynamo=False, opset_version=17)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
