"""Measures on training crops what each convolution needs to run in 8 bits, and how much that would hurt the scores."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from crowd_nodes.inference.int8 import Int8Layer, round_kernel
from crowd_nodes.learning.networks.build import Deployed

# Reading or writing a value takes about as long as this many multiply-adds.
_MULTIPLY_ADDS_A_VALUE = 16


@dataclass(frozen=True)
class Trade:
    """Of one layer: the variance that rounding it adds to the scores, and the work that it is."""

    harm: float
    work: float


def measure_inputs(network: Deployed, batches: Sequence[Tensor]) -> dict[str, Int8Layer]:
    """By kernel name. A range is the mean of the batches' extremes, so that one freak value cannot coarsen it."""
    seen: dict[str, list[tuple[float, float, Tensor]]] = defaultdict(list)

    def note(name: str, layer: nn.Conv2d, features: Tensor, output: Tensor) -> None:
        if min(features.shape[2:]) > 1:  # an attention gate works on a few pooled values: there is nothing to gain
            seen[name].append((features.min().item(), features.max().item(), features.mean((0, 2, 3))))

    with _watching(network, note), torch.no_grad():
        for batch in batches:
            # Black and white are in every batch, so that the first layer never clips a picture.
            spanning = batch.clone()
            spanning[0, 0, 0], spanning[0, -1, -1] = 0, 255
            network(spanning)
    layers = {}
    for name, rows in seen.items():
        lows, highs, means = zip(*rows, strict=True)
        layers[name] = Int8Layer(float(np.mean(lows)), float(np.mean(highs)), torch.stack(means).mean(0).numpy())
    return layers


def measure_trades(
    network: Deployed, layers: Mapping[str, Int8Layer], batches: Sequence[Tensor], score_output: int
) -> dict[str, Trade]:
    """To first order, from one backward pass: a layer's rounding error, times the scores' slope against its output."""
    twins = {name: _rounded_twin(layer) for name, layer in _convolutions(network) if name in layers}
    harm, work = dict.fromkeys(layers, 0.0), dict.fromkeys(layers, 0.0)

    def note(name: str, layer: nn.Conv2d, features: Tensor, output: Tensor) -> None:
        if name not in layers:
            return
        low, high = layers[name].grid
        step = (high - low) / 255
        with torch.no_grad():
            error = twins[name]((features.clamp(low, high) / step).round() * step) - output
            error -= error.mean((0, 2, 3), keepdim=True)  # the engine corrects the mean
        work[name] += output.numel() * layer.weight[0].numel()
        work[name] += _MULTIPLY_ADDS_A_VALUE * (features.numel() + output.numel())

        def add_harm(slope: Tensor) -> None:
            harm[name] += (slope * error).square().sum().item()

        output.register_hook(add_harm)  # type: ignore[no-untyped-call]

    # Only the first kernel asks for a gradient: that reaches every layer, and spares the others' own.
    network.requires_grad_(False)
    next(_convolutions(network))[1].requires_grad_(True)
    random = torch.Generator().manual_seed(0)
    with _watching(network, note), torch.enable_grad():
        for batch in batches:
            score = network(batch)[score_output]
            score.backward(torch.randn(score.shape, generator=random))
    return {name: Trade(harm[name], work[name]) for name in layers}


def worth_floats(trades: Mapping[str, Trade], share: float) -> set[str]:
    """The layers that spare the most harm for this share of the work."""
    budget, chosen = share * sum(trade.work for trade in trades.values()), set()
    total_harm = sum(trade.harm for trade in trades.values())
    for name, trade in sorted(trades.items(), key=lambda item: -item[1].harm / item[1].work):
        # Switching to floats and back has a price of its own, which a harmless layer does not repay.
        if trade.work <= budget and trade.harm > total_harm / len(trades) / 4:
            budget -= trade.work
            chosen.add(name)
    return chosen


def _convolutions(network: nn.Module) -> Iterator[tuple[str, nn.Conv2d]]:
    return ((f"{name}.weight", layer) for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d))


def _rounded_twin(layer: nn.Conv2d) -> nn.Conv2d:
    twin = copy.deepcopy(layer)
    whole, scale = round_kernel(layer.weight.detach().numpy())
    twin.weight.data = torch.from_numpy(whole * scale)
    return twin


@contextlib.contextmanager
def _watching(network: nn.Module, note: Callable[[str, nn.Conv2d, Tensor, Tensor], None]) -> Iterator[None]:
    def hook(name: str, layer: nn.Conv2d, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        note(name, layer, inputs[0], output)

    with contextlib.ExitStack() as hooks:
        for name, layer in _convolutions(network):
            hooks.enter_context(layer.register_forward_hook(functools.partial(hook, name)))
        yield
