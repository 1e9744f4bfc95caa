"""Verdicts drawn over an image."""

from __future__ import annotations

import math

import cv2
import numpy as np

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import NO_TRACK
from crowd_nodes.results.draw.crowd import draw_banner

# Green, amber and violet differ in lightness too, and a label spells its verdict out.
VERDICT_BGR = {Verdict.REAL: (90, 220, 70), Verdict.UNKNOWN: (30, 190, 255), Verdict.PSEUDO: (255, 120, 200)}
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def verdict_counts(boxes: Boxes) -> dict[str, int]:
    order = (Verdict.REAL, Verdict.PSEUDO, Verdict.UNKNOWN)
    return {verdict.name.lower(): int(np.sum(boxes.verdict == verdict)) for verdict in order}


def box_labels(boxes: Boxes) -> list[str]:
    """Such as "real 4.2 m #7"."""
    return [
        Verdict(verdict).name.lower()
        + ("" if math.isnan(distance_m) else f" {distance_m:.1f} m")
        + ("" if track_id == NO_TRACK else f" #{track_id}")
        for verdict, distance_m, track_id in zip(boxes.verdict, boxes.distance_m, boxes.track_id, strict=True)
    ]


def draw_boxes(image: Array, boxes: Boxes, fault: str = "") -> Array:
    """A copy of the image with each box in its verdict's colour, and a banner with the counts or the fault."""
    counts = ", ".join(f"{count} {name}" for name, count in verdict_counts(boxes).items() if count)
    return _draw(image, boxes, box_labels(boxes), counts, fault and f"cannot verify: {fault}")


def draw_detections(image: Array, boxes: Boxes, fault: str = "") -> Array:
    """The same for boxes that have no verdict, with their scores."""
    labels = [f"{score:.2f}" for score in boxes.score]
    return _draw(image, boxes, labels, f"{len(boxes)} found" if labels else "", fault and f"cannot see: {fault}")


def _draw(image: Array, boxes: Boxes, labels: list[str], counts: str, fault: str) -> Array:
    canvas = image.copy()
    scale = max(0.42, canvas.shape[1] / 2400)
    corners = np.clip(np.nan_to_num(boxes.xyxy), 0, canvas.shape[1::-1] * 2).round().astype(int).tolist()
    colours = [VERDICT_BGR[verdict] for verdict in boxes.verdict]
    for (x1, y1, x2, y2), colour in zip(corners, colours, strict=True):
        cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, round(4 * scale))
    taken: list[tuple[int, int, int]] = []
    for row in np.argsort(boxes.xyxy[:, 1] - boxes.xyxy[:, 3], kind="stable"):
        _draw_label(canvas, labels[row], corners[row][:2], colours[row], scale, taken)
    if fault:
        draw_banner(canvas, fault, (30, 30, 190))
    else:
        draw_banner(canvas, counts or "nobody", (30, 30, 30))
    return canvas


def _draw_label(
    canvas: Array,
    text: str,
    corner: list[int],
    colour: tuple[int, int, int],
    scale: float,
    taken: list[tuple[int, int, int]],
) -> None:
    """Above the corner, unless it would hide a taller box's label. `taken` holds those as left, right, bottom."""
    thickness = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    line = height + 6
    left, bottom = max(0, min(corner[0], canvas.shape[1] - width - 4)), max(corner[1], line)
    right = left + width + 4
    if any(left < other[1] and other[0] < right and abs(bottom - other[2]) < line for other in taken):
        return
    taken.append((left, right, bottom))
    cv2.rectangle(canvas, (left, bottom - line), (right, bottom), colour, cv2.FILLED)
    cv2.putText(canvas, text, (left + 2, bottom - 4), _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)
