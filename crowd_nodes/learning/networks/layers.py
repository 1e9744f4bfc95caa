"""Layers that both networks use."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn


class Pixels(nn.Module):
    """(N, H, W, 3) bytes to centred (N, 3, H, W) floats. Inside the model, so that no caller can get it wrong."""

    def __init__(self, mean: float, spread: float) -> None:
        super().__init__()
        self.mean, self.gain = mean, 1 / spread

    def forward(self, images: Tensor) -> Tensor:
        return (images.permute(0, 3, 1, 2).float() - self.mean) * self.gain


def conv_block(
    inputs: int,
    outputs: int,
    size: int = 1,
    stride: int = 1,
    dilation: int = 1,
    activation: Callable[[], nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """Convolution, batch norm and activation."""
    padding = dilation * ((size - 1) // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False), nn.BatchNorm2d(outputs), activation()
    )


def cell_centres(height: int, width: int, device: torch.device) -> Tensor:
    """The (x, y) middle of each cell of a grid, row by row, in cells."""
    rows, columns = torch.meshgrid(
        torch.arange(height, device=device), torch.arange(width, device=device), indexing="ij"
    )
    return torch.stack([columns, rows], -1).reshape(-1, 2).float() + 0.5
