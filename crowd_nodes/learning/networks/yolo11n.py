"""What `bench` has the peer's own Python run, as a script: yolo11n.py OUT.onnx HEIGHT WIDTH EAGER_SIDE THREADS.

Builds YOLO11n with random weights, and exports it with its layers' ranges beside it. It prints a line when that is
done. Then, for each line that it reads, it makes a pass in eager torch and prints another.
"""

from __future__ import annotations

import contextlib
import copy
import json
import sys
import timeit
from collections.abc import Callable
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


def _eager(network: Any, image: torch.Tensor, layout: torch.memory_format) -> Callable[[], object]:
    network, image = copy.deepcopy(network).to(memory_format=layout), image.contiguous(memory_format=layout)
    return lambda: network(image)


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


def _prepare(path: Path, height: int, width: int, side_px: int, threads: int) -> Callable[[], object]:
    """Gives the pass in the faster of torch's two memory layouts."""
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    image = torch.rand(1, 3, side_px, side_px)
    network = _build(image)
    passes = [_eager(network, image, layout) for layout in (torch.channels_last, torch.contiguous_format)]
    path.with_suffix(".json").write_text(json.dumps(_ranges(network, image)))
    network.model[-1].export, network.model[-1].format = True, "onnx"
    example = torch.zeros(1, 3, height, width)
    network(example)  # makes the grid of this size, which the export then holds as a constant
    torch.onnx.export(network, (example,), path, dynamo=False, opset_version=17)
    return min(passes, key=lambda one: min(timeit.repeat(one, number=1, repeat=8)))


def main() -> None:
    with contextlib.redirect_stdout(sys.stderr):
        eager_pass = _prepare(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    print(flush=True)
    for _ in sys.stdin:
        eager_pass()
        print(flush=True)


if __name__ == "__main__":
    main()
