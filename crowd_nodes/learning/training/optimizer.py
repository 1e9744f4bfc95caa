"""AdamW, and Muon for the convolutions when a run has little time."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.92
ITERATIONS = 3  # the usual five cost a quarter of a step of the detector on a CPU
# A quintic whose iteration drives every singular value to about 1 (Jordan et al. 2024).
_QUINTIC = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal. Steps are sized like AdamW's. torch's own Muon takes no convolution kernels."""

    def __init__(self, groups: list[dict[str, Any]], precision: torch.dtype) -> None:
        super().__init__(groups, {})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(MOMENTUM).add_(weight.grad)
                ahead = weight.grad.add(velocity, alpha=MOMENTUM).flatten(1)
                step = _orthogonal(ahead.to(self._precision)).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(step, alpha=-group["lr"] * 0.2 * math.sqrt(max(ahead.shape)))


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    gram = matrix @ matrix.T
    # This bounds the largest singular value more tightly than the matrix's own norm, which saves iterations.
    bound = 1.01 * gram.norm() + 1e-7
    matrix, gram = matrix / bound.sqrt(), gram / bound
    for iteration in range(ITERATIONS):
        gram = matrix @ matrix.T if iteration else gram
        blend = torch.addmm(gram, gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2])
        matrix = torch.addmm(matrix, blend, matrix, beta=_QUINTIC[0])
    return matrix


def make_optimizers(
    network: nn.Module, kind: str, weight_decay: float, backbone_share: float, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Each group carries its `share` of the learning rate, which the training loop sets at every step."""
    groups: dict[tuple[bool, float, float], list[Tensor]] = {}
    for name, weight in network.named_parameters():
        mixes_channels = kind == "muon" and weight.ndim == 4 and min(weight.shape[:2]) >= 16
        share = backbone_share if name.startswith("backbone.") else 1.0
        groups.setdefault((mixes_channels, share, weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
    adam, muon = (
        [
            {"params": weights, "share": share, "lr": 0.0, "weight_decay": decay}
            for (mixes_channels, share, decay), weights in groups.items()
            if mixes_channels == wanted
        ]
        for wanted in (False, True)
    )
    return [torch.optim.AdamW(adam, betas=(0.9, 0.99), fused=True), *([Muon(muon, precision)] if muon else [])]


def rate_at(step: int, steps: int) -> float:
    """The share of the peak learning rate: a warm-up, then half a cosine."""
    return min((step + 1) / min(0.05 * steps + 1, 200), 0.01 + 0.99 * 0.5 * (1 + math.cos(math.pi * step / steps)))
