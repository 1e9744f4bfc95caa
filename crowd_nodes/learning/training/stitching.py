"""Runs PDNet on a batch of crops as one large picture.

A deep feature sees further than a crop is wide. On crops alone, most of what it sees is padding, and on a whole frame
it then meets sums that it never met in training: fields and trees turn into crowds. Side by side, crops cost the same
and give it a picture all round.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from torch import Tensor

from crowd_nodes.learning.networks.pdnet import PdnetOutput

MOST_A_SIDE = 4


def stitched(crops: Tensor) -> tuple[Tensor, int, int]:
    """Pictures made of (N, H, W, 3) crops, and the rows and columns of crops in each."""
    count, height, width, _ = crops.shape
    columns = math.gcd(count, MOST_A_SIDE)
    rows = math.gcd(count // columns, MOST_A_SIDE)
    pictures = crops.reshape(-1, rows, columns, height, width, 3).transpose(2, 3)
    return pictures.reshape(-1, rows * height, columns * width, 3), rows, columns


def run_stitched(network: Callable[[Tensor], PdnetOutput], crops: Tensor) -> PdnetOutput:
    """The output is cut up again, so it has one entry for each crop."""
    pictures, rows, columns = stitched(crops)
    output = network(pictures)

    def cut(maps: Tensor) -> Tensor:
        parts = maps.reshape(*maps.shape[:-2], rows, maps.shape[-2] // rows, columns, -1)
        return parts.movedim((-4, -2), (1, 2)).flatten(0, 2)

    return PdnetOutput(
        cut(output.logit),
        cut(output.offset_px),
        {stride: cut(density) for stride, density in output.density.items()},
        None if output.log_size is None else cut(output.log_size),
    )
