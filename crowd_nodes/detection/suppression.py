"""From a detector's many overlapping boxes to one a person."""

from __future__ import annotations

import numpy as np

from crowd_nodes.common.boxes import Boxes, box_area, box_iou
from crowd_nodes.common.frame import Array

MAX_CANDIDATES = 5000
MAX_PEOPLE = 300
SAME_PERSON_IOU = 0.5
VOTING_IOU = 0.6
VOTING_SHARE = 0.5  # of the threshold: weaker boxes have no say


def suppress(xyxy: Array, score: Array, threshold: float, width: int, height: int) -> Boxes:
    """Greedy non-maximum suppression inside the image. Each kept box is the mean of its near twins, by score."""
    rows = np.flatnonzero(score >= VOTING_SHARE * threshold)
    rows = rows[np.argsort(-score[rows], kind="stable")[:MAX_CANDIDATES]]
    xyxy, score = np.clip(xyxy[rows], 0, (width, height, width, height)), score[rows]
    alive = np.flatnonzero(box_area(xyxy) >= 1)
    corners: list[Array] = []
    scores: list[float] = []
    while len(alive) and score[alive[0]] >= threshold and len(scores) < MAX_PEOPLE:
        overlap = box_iou(xyxy[alive[:1]], xyxy[alive])[0]
        voters = alive[overlap >= VOTING_IOU]
        corners.append(np.average(xyxy[voters], axis=0, weights=score[voters] + 1e-9))
        scores.append(score[alive[0]])
        alive = alive[overlap < SAME_PERSON_IOU]
    return Boxes.of(corners, scores)
