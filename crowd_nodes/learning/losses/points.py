"""PDNet's losses. Equations are the paper's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor
from torch.nn import functional

from crowd_nodes.learning.data.mistakes import Aim
from crowd_nodes.learning.data.point_crops import FINEST_STRIDE, PointCrop
from crowd_nodes.learning.losses.matching import REACH_PX, point_targets
from crowd_nodes.learning.networks.layers import cell_centres
from crowd_nodes.learning.networks.pdnet import DENSITY_GAIN, POINT_STRIDE, PdnetOutput
from crowd_nodes.learning.settings import PointLossSettings

FOCAL_ALPHA, FOCAL_GAMMA = 0.65, 2.0
LEAST_FALSE_SCORE, MOST_MISTAKE = 0.25, 1.5
COUNT_BLOCK_PX, LEAST_COUNT_VARIANCE = 32, 0.25
SSIM_WINDOW, SSIM_SIGMA, SSIM_C1, SSIM_C2 = 11, 1.5, 0.01**2, 0.03**2


def point_loss(output: PdnetOutput, crops: Sequence[PointCrop], settings: PointLossSettings) -> Tensor:
    """Equation 10."""
    height, width = output.logit.shape[1:]
    device, spacing = output.logit.device, crops[0].image.shape[1] // width
    reference = cell_centres(height, width, device) * spacing
    logit, proposed = output.logit.flatten(1), output.offset_px.flatten(2).transpose(1, 2) + reference
    confidence = logit.sigmoid()
    found = zip(*(each.detach().nan_to_num().cpu().numpy() for each in (proposed, confidence)), crops, strict=True)
    grid = reference.cpu().numpy()
    each_crop = [point_targets(grid, xy, score, crop, spacing, settings) for xy, score, crop in found]
    matched, background, pull, head_xy, log_size = (
        torch.from_numpy(np.stack(field)).to(device) for field in zip(*each_crop, strict=True)
    )
    losses = (
        -FOCAL_ALPHA * matched * (1 - confidence) ** FOCAL_GAMMA * functional.logsigmoid(logit)
        - (1 - FOCAL_ALPHA) * background * confidence**FOCAL_GAMMA * functional.logsigmoid(-logit)
        + settings.location_weight * matched * (proposed - head_xy).square().sum(dim=2)  # equation 8
        + pull * functional.smooth_l1_loss(proposed, head_xy, reduction="none").sum(dim=2)
    )
    if output.log_size is not None:
        estimate = functional.interpolate(output.log_size[:, None], (height, width)).flatten(1)
        miss = functional.smooth_l1_loss(estimate, log_size.nan_to_num(), reduction="none", beta=0.2)
        losses = losses + settings.size_weight * matched * log_size.isfinite() * miss
    # A few packed street crops would otherwise outweigh all the sparse aerial ones.
    full = settings.full_weight_people or math.inf
    weights = torch.tensor([min(1.0, math.sqrt(full / max(len(crop.points), 1))) for crop in crops], device=device)
    loss: Tensor = (losses.sum(dim=1) * weights).mean()
    if output.density:
        finest = torch.from_numpy(np.stack([crop.density for crop in crops])[:, None]).to(device) * DENSITY_GAIN
        for stride, predicted in output.density.items():  # equation 7
            truth = functional.avg_pool2d(finest, stride // FINEST_STRIDE, divisor_override=1)
            loss = loss + settings.density_weight * (1 - ssim(predicted, truth))
            if stride == POINT_STRIDE:
                loss = loss + settings.count_weight * (_count_loss(predicted, truth, crops) * weights).mean()
    return loss


def _count_loss(predicted: Tensor, truth: Tensor, crops: Sequence[PointCrop]) -> Tensor:
    """SSIM alone is nearly content with a blank map. This makes each block of the map sum to its people."""
    # The model's file cuts the map at zero. The gradient goes through, so that a map below zero can rise.
    shown = predicted + (predicted.relu() - predicted).detach()
    counted, people = (
        functional.avg_pool2d(each[:, 0], COUNT_BLOCK_PX // POINT_STRIDE, divisor_override=1) / DENSITY_GAIN
        for each in (shown, truth)
    )
    unknown = torch.from_numpy(np.stack([crop.known == 0 for crop in crops])).to(predicted)
    known = 1 - functional.max_pool2d(unknown, COUNT_BLOCK_PX)
    # A count's variance grows with its mean. Dividing by the true count instead would favour counting too few.
    return (known * (counted - people).square() / (counted.detach() + LEAST_COUNT_VARIANCE)).sum((1, 2))


def false_points(output: PdnetOutput, crops: Sequence[PointCrop]) -> Iterator[tuple[float, Aim]]:
    """Each crop's surest point that is far from every head, and how bad that crop is.

    One false point gives its own score. A false crowd gives more, though none of its points may be sure.

    The place that a crop was aimed at is left out: an unlabelled person would otherwise come back for ever.
    """
    height, width = output.logit.shape[1:]
    reference = cell_centres(height, width, torch.device("cpu")).numpy() * (crops[0].image.shape[1] // width)
    for score, crop in zip(output.logit.detach().flatten(1).sigmoid().cpu().numpy(), crops, strict=True):
        if crop.origin is None:
            continue
        aim, window = crop.origin
        rows = np.flatnonzero(score >= LEAST_FALSE_SCORE)
        excused = np.vstack([crop.points, window.points(np.array([aim.x, aim.y]))])
        column, row = reference[rows].astype(int).T
        rows = rows[(cdist(reference[rows], excused).min(axis=1) > 1.5 * REACH_PX) & (crop.known[row, column] > 0)]
        if len(rows):
            surest = rows[score[rows].argmax()]
            x, y = window.source_of(reference[surest]).tolist()
            yield min(float(np.cbrt((score[rows] ** 3).sum())), MOST_MISTAKE), aim._replace(x=x, y=y)


def ssim(first: Tensor, second: Tensor) -> Tensor:
    """Equation 6, averaged over two batches of one-channel maps."""
    taps = torch.exp(-0.5 * ((torch.arange(SSIM_WINDOW, device=first.device) - SSIM_WINDOW // 2) / SSIM_SIGMA) ** 2)
    window = (taps / taps.sum()).expand(5, 1, 1, SSIM_WINDOW)
    moments = torch.cat([first, second, first * first, second * second, first * second], 1)
    moments = functional.conv2d(moments, window, padding=(0, SSIM_WINDOW // 2), groups=5)
    moments = functional.conv2d(moments, window.transpose(2, 3), padding=(SSIM_WINDOW // 2, 0), groups=5)
    mean_first, mean_second, square_first, square_second, product = moments.unbind(1)
    cross, power = mean_first * mean_second, mean_first**2 + mean_second**2
    brightness = (2 * cross + SSIM_C1) / (power + SSIM_C1)
    structure = (2 * (product - cross) + SSIM_C2) / (square_first + square_second - power + SSIM_C2)
    # Both factors are -1 for a map's negative, which would otherwise score as well as the map.
    return torch.minimum(brightness * structure, brightness).mean()
