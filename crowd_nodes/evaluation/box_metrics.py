"""COCO's detection metrics, for one class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.boxes import Boxes, box_area, box_intersection, box_iou
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.evaluation.ranking import Curve

OVERLAPS = np.linspace(0.5, 0.95, 10)
MAX_DETECTIONS = 100
SCORE_FLOOR = 0.01
NEAR_M = 15.0


@dataclass(frozen=True, eq=False)
class BoxScore:
    """`curves` go by IoU, from 0.5. `errors` (missed plus false) has one value a frame.

    `near_found` has a row for each person whom the labels place within 15 m: found at IoU 0.5, and found at all.
    """

    curves: list[Curve]
    threshold: float
    errors: Array
    near_found: Array
    people: int

    @property
    def curve(self) -> Curve:
        return self.curves[0]

    def summary(self) -> dict[str, float]:
        precision, recall = self.curve.at(self.threshold)
        average = [curve.sampled_average_precision() if self.people else np.nan for curve in self.curves]
        figures = {
            "AP50": average[0],
            "AP50-95": float(np.mean(average)),
            "precision": precision,
            "recall": recall if self.people else np.nan,
        }
        if len(self.near_found):
            figures["near recall"], figures["near recall, riders"] = (100 * self.near_found.mean(axis=0)).tolist()
        return figures


def true_boxes(sample: Sample) -> Array:
    if sample.boxes is None:
        raise InputError(f"{sample.image}: its labels are points, and a detector needs boxes")
    return sample.boxes


def _match(predicted: Boxes, sample: Sample) -> tuple[Array, Array]:
    """For each prediction and overlap: the person that it claims or -1, and whether it is counted at all."""
    overlap = box_iou(predicted.xyxy, true_boxes(sample))
    person = np.full((len(predicted), len(OVERLAPS)), -1)
    claimed = np.zeros((overlap.shape[1], len(OVERLAPS)), bool)
    for row in np.flatnonzero(overlap.max(axis=1, initial=0) >= OVERLAPS[0]):
        open_overlap = np.where((overlap[row, :, None] >= OVERLAPS) & ~claimed, overlap[row, :, None], 0)
        found = open_overlap.max(axis=0) > 0
        person[row, found] = open_overlap.argmax(axis=0)[found]
        claimed[person[row, found], found] = True
    covered = box_intersection(predicted.xyxy, sample.ignored).max(axis=1, initial=0)
    ignored = (covered / np.maximum(box_area(predicted.xyxy), 1e-9))[:, None] >= OVERLAPS
    return person, (person >= 0) | ~ignored


def _holds_a_rider(labels: Array, found: Array) -> Array:
    """KITTI's box round a cyclist includes the bicycle, so a right box round the rider may miss IoU 0.5."""
    inside = box_intersection(labels, found) >= 0.8 * box_area(found)
    tall = (found[:, 3] - found[:, 1]) >= 0.5 * (labels[:, 3:] - labels[:, 1:2])
    return np.asarray((inside & tall).any(axis=1))


def score_boxes(predicted: Sequence[Boxes], truth: Sequence[Sample], threshold: float) -> BoxScore:
    """Average precision uses every prediction; precision and recall, at IoU 0.5, use those from `threshold` on."""
    scores, correct, counted, errors = [], [], [], []
    near_found: list[Array] = []
    for boxes, sample in zip(predicted, truth, strict=True):
        strongest = boxes[np.argsort(-boxes.score, kind="stable")[:MAX_DETECTIONS]]
        person, counts = _match(strongest, sample)
        scores.append(strongest.score)
        correct.append(person >= 0)
        counted.append(counts)
        claims = person[(strongest.score >= threshold) & counts[:, 0], 0]
        errors.append(len(claims) + len(sample.points) - 2 * np.count_nonzero(claims >= 0))
        if sample.distance_m is not None:
            near = np.flatnonzero(sample.distance_m <= NEAR_M)
            spare = strongest.xyxy[(strongest.score >= threshold) & (person[:, 0] < 0)]
            strict = np.isin(near, claims)
            near_found += list(np.column_stack([strict, strict | _holds_a_rider(true_boxes(sample)[near], spare)]))
    score, people = np.concatenate(scores), sum(len(sample.points) for sample in truth)
    curves = [
        Curve.of(score[counts], right[counts], people)
        for right, counts in zip(np.concatenate(correct).T, np.concatenate(counted).T, strict=True)
    ]
    return BoxScore(curves, threshold, np.array(errors), np.array(near_found), people)
