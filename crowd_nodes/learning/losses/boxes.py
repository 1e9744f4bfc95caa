"""The detector's loss: CIoU on boxes and binary cross-entropy on objectness, with task-aligned assignment."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, complete_box_iou_loss

from crowd_nodes.learning.data.box_crops import BoxCrop
from crowd_nodes.learning.networks.layers import cell_centres
from crowd_nodes.learning.networks.yolo import ANCHORS_PX, STRIDES

ANCHORS_A_PERSON = 12
MAX_SHAPE_RATIO = 3.5  # a head can stretch its anchor four times at most
MAX_OFFSET_CELLS = 1.6
BOX_WEIGHT = 2.5


@functools.cache
def _anchors(size_px: int, device: torch.device) -> Tensor:
    """Rows of x, y, width, height and stride, in the order of the network's boxes for a square crop."""
    rows = []
    for stride, anchors in zip(STRIDES, ANCHORS_PX, strict=True):
        centres = cell_centres(size_px // stride, size_px // stride, device) * stride
        shapes = torch.tensor([(*anchor, stride) for anchor in anchors], device=device).repeat(len(centres), 1)
        rows.append(torch.cat([centres.repeat_interleave(len(anchors), 0), shapes], 1))
    return torch.cat(rows)


def box_loss(output: tuple[Tensor, Tensor], crops: Sequence[BoxCrop]) -> Tensor:
    boxes, logit = output
    anchors = _anchors(len(crops[0].image), boxes.device)
    targets = [_assign(anchors, *one) for one in zip(boxes.detach(), logit.detach().sigmoid(), crops, strict=True)]
    true_boxes, quality, known = (torch.stack(part) for part in zip(*targets, strict=True))
    chosen = quality > 0
    objectness: Tensor = functional.binary_cross_entropy_with_logits(logit, quality, known, reduction="sum")
    fit: Tensor = (complete_box_iou_loss(boxes[chosen], true_boxes[chosen]) * quality[chosen]).sum()
    return (objectness + BOX_WEIGHT * fit) / quality.sum().clamp(min=len(crops))


def _assign(anchors: Tensor, boxes: Tensor, score: Tensor, crop: BoxCrop) -> tuple[Tensor, Tensor, Tensor]:
    """For each anchor: its person's box, the objectness to learn, and whether it is outside ignored regions."""
    centre, shape, stride = anchors[:, :2], anchors[:, 2:4], anchors[:, 4:]
    people, ignored = torch.from_numpy(crop.boxes).to(boxes), torch.from_numpy(crop.ignored).to(boxes)[:, None]
    known = ~((centre >= ignored[..., :2]) & (centre <= ignored[..., 2:])).all(2).any(0)
    if not len(people):
        return boxes, torch.zeros_like(score), known.float()
    span, middle = (people[:, 2:] - people[:, :2])[:, None], (people[:, 2:] + people[:, :2])[:, None] / 2
    reach = torch.minimum(torch.maximum(span / 2, 0.6 * stride), MAX_OFFSET_CELLS * stride)
    able = (((centre - middle).abs() <= reach) & (torch.maximum(span / shape, shape / span) < MAX_SHAPE_RATIO)).all(2)
    overlap = box_iou(people, boxes) * able
    alignment = overlap**3 * score**0.5
    cut = alignment.topk(min(ANCHORS_A_PERSON, len(boxes)), dim=1).values[:, -1:]
    overlap = overlap * (alignment >= cut)
    person = overlap.argmax(dim=0)
    mine = (torch.arange(len(people), device=boxes.device)[:, None] == person) & (overlap > 0)
    alignment = alignment * mine
    # A person's best anchor learns that person's best IoU, and the others less (Feng et al. 2021).
    quality = alignment / alignment.amax(1, keepdim=True).clamp(min=1e-12) * (overlap * mine).amax(1, keepdim=True)
    return people[person], quality.amax(0), (known | mine.any(0)).float()
