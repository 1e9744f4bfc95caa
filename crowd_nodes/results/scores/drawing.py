"""Frames with what was found and what is labelled drawn in."""

from __future__ import annotations

import cv2

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.point_metrics import HEADLINE_RADIUS_PX
from crowd_nodes.results.draw.boxes import draw_boxes
from crowd_nodes.results.draw.crowd import CrowdPainter

WORST_FRAMES = 6
LABEL_COLOUR = (255, 255, 255)


def draw_against_labels(image: Array, found: Points | Boxes, truth: Sample, fault: str = "") -> Array:
    canvas, line_px = image.copy(), max(1, round(image.shape[1] / 1280))
    if isinstance(found, Points):
        for xy in truth.points.round().astype(int).tolist():
            cv2.circle(canvas, xy, HEADLINE_RADIUS_PX, LABEL_COLOUR, line_px, cv2.LINE_AA)
        return CrowdPainter().draw(canvas, found, fault)
    for box in [] if truth.boxes is None else truth.boxes.round().astype(int).tolist():
        cv2.rectangle(canvas, box[:2], box[2:], LABEL_COLOUR, line_px)
    return draw_boxes(canvas, found, fault)
