"""What every evaluation against labels leaves: its figures as JSON, and frames with the labels drawn in."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.frame import Array
from crowd_nodes.common.output import write_whole
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.point_metrics import HEADLINE_RADIUS_PX
from crowd_nodes.results.draw.boxes import draw_boxes
from crowd_nodes.results.draw.crowd import CrowdPainter

WORST_FRAMES = 6
LABEL_COLOUR = (255, 255, 255)


def write_scores(path: Path, figures: Mapping[str, Any]) -> None:
    """Figures, or groups of them. JSON has no NaN, so an undefined one is null."""

    def known(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: known(inner) for name, inner in value.items()}
        return None if math.isnan(value) else value

    write_whole(path, json.dumps(known(figures), indent=2) + "\n")


def draw_against_labels(image: Array, found: Points | Boxes, truth: Sample, fault: str = "") -> Array:
    canvas, line_px = image.copy(), max(1, round(image.shape[1] / 1280))
    if isinstance(found, Points):
        for xy in truth.points.round().astype(int).tolist():
            cv2.circle(canvas, xy, HEADLINE_RADIUS_PX, LABEL_COLOUR, line_px, cv2.LINE_AA)
        return CrowdPainter().draw(canvas, found, fault)
    for box in [] if truth.boxes is None else truth.boxes.round().astype(int).tolist():
        cv2.rectangle(canvas, box[:2], box[2:], LABEL_COLOUR, line_px)
    return draw_boxes(canvas, found, fault)
