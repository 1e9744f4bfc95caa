"""The four attention modules that the CA-YOLOv5s paper compares."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn

from crowd_nodes.learning.networks.layers import conv_block


def _channel_gate(width: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(width, width // 16, 1, bias=False), nn.ReLU(), nn.Conv2d(width // 16, width, 1, bias=False)
    )


class CoordinateAttention(nn.Module):
    """One gate a row and one a column (Hou et al. 2021)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shared = conv_block(width, width // 32, activation=nn.Hardswish)
        self.row_gate, self.column_gate = nn.Conv2d(width // 32, width, 1), nn.Conv2d(width // 32, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        height = features.shape[2]
        pooled = torch.cat([features.mean(3, keepdim=True), features.mean(2, keepdim=True).transpose(2, 3)], 2)
        code = self.shared(pooled)
        rows, columns = code[:, :, :height], code[:, :, height:].transpose(2, 3)
        return features * torch.sigmoid(self.row_gate(rows)) * torch.sigmoid(self.column_gate(columns))


class SqueezeExcitation(nn.Module):
    """One gate a channel, from its mean (Hu et al. 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = _channel_gate(width)

    def forward(self, features: Tensor) -> Tensor:
        return features * torch.sigmoid(self.gate(features.mean((2, 3), keepdim=True)))


class EfficientChannelAttention(nn.Module):
    """One gate a channel, from the means of its neighbouring channels (Wang et al. 2020)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Conv1d(1, 1, 5 if width > 64 else 3, padding="same", bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return features * torch.sigmoid(self.gate(features.mean((2, 3))[:, None]))[:, 0, :, None, None]


class BlockAttention(nn.Module):
    """CBAM: a gate a channel, then a gate a position (Woo et al. 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel_gate, self.position_gate = _channel_gate(width), nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        mean, peak = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        features = features * torch.sigmoid(self.channel_gate(mean) + self.channel_gate(peak))
        summary = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], 1)
        return features * torch.sigmoid(self.position_gate(summary))


ATTENTION: dict[str, Callable[[int], nn.Module]] = {
    "ca": CoordinateAttention,
    "cbam": BlockAttention,
    "se": SqueezeExcitation,
    "eca": EfficientChannelAttention,
}
