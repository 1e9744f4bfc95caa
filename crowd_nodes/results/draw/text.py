"""Words on a picture."""

from __future__ import annotations

import cv2

from crowd_nodes.common.frame import Array


def draw_label(canvas: Array, text: str, middle_x: float, middle_y: float) -> None:
    """White on a dark plate, moved as far as is needed to stay inside the picture."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(canvas.shape[1] / 1800, 0.45)
    thickness = max(1, round(1.6 * scale))
    (width, height), margin = cv2.getTextSize(text, font, scale, thickness)
    x = max(min(round(middle_x - width / 2), canvas.shape[1] - width - margin), margin)
    y = max(min(round(middle_y + height / 2), canvas.shape[0] - margin), height + margin)
    cv2.rectangle(canvas, (x - margin, y - height - margin), (x + width + margin, y + margin), (30, 30, 30), cv2.FILLED)
    cv2.putText(canvas, text, (x, y), font, scale, (255, 255, 255), thickness, cv2.LINE_AA)
