"""Zones that are given in pixels, drawn on the picture with their counts."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Zone, ZoneState
from crowd_nodes.results.draw.text import draw_label


def draw_image_zones(canvas: Array, zones: Sequence[Zone], states: Sequence[ZoneState]) -> None:
    """`states` has one for each zone. Zones on the ground are shown on the map, not here."""
    thickness = max(1, round(canvas.shape[1] / 800))
    for zone, state in zip(zones, states, strict=True):
        if zone.in_pixels:
            strokes = [
                shapely.get_coordinates(part).round().astype(np.int32) for part in shapely.get_parts(zone.outline)
            ]
            cv2.polylines(canvas, strokes, False, (0, 0, 0), thickness + 2, cv2.LINE_AA)
            cv2.polylines(canvas, strokes, False, (255, 255, 255), thickness, cv2.LINE_AA)
            left, top, right, _ = zone.shape.bounds
            draw_label(canvas, f"{zone.name}: {_reading(state)}", (left + right) / 2, top)


def _reading(state: ZoneState) -> str:
    if state.is_line:
        return f"{state.crossings_in} in, {state.crossings_out} out"
    return "unknown" if state.count < 0 else str(state.count)
