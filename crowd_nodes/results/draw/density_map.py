"""Ground density in colours that mean the same in every picture. Grids have rows that run north."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import DEFAULT_LEVELS, Level

CLASS_COLOURS = ("#1d2738", "#3569b0", "#45a6d9", "#6fd0b0", "#f6d743", "#f28c28", "#e5303a")
UNKNOWN_COLOUR = "#9aa1ad"
LEVEL_COLOURS = dict(zip(Level, (UNKNOWN_COLOUR, "#a58fd6", "#1fa37a", *CLASS_COLOURS[-3:]), strict=True))
# Class -1 takes the last colour.
_PALETTE_BGR = np.array([list(bytes.fromhex(text[1:]))[::-1] for text in (*CLASS_COLOURS, UNKNOWN_COLOUR)], np.uint8)
_INSET_SHARE = 0.4


def density_classes(per_m2: Array, levels: tuple[float, ...]) -> tuple[Array, list[float]]:
    """Each cell's class (-1 if unknown) and each class's lowest density: four up to the alert levels, then those."""
    floors = [0.0, levels[0] / 20, levels[0] / 4, levels[0] / 2, *levels]
    return np.where(np.isnan(per_m2), -1, np.digitize(per_m2, floors) - 1), floors


def density_picture(per_m2: Array, levels: tuple[float, ...] = DEFAULT_LEVELS) -> Array:
    """One BGR pixel a cell, north up."""
    return np.asarray(_PALETTE_BGR[density_classes(per_m2, levels)[0][::-1]])


def with_density_inset(image: Array, per_m2: Array) -> Array:
    """A copy of the image with the map in its lower right corner."""
    scale = _INSET_SHARE * min(image.shape[0] / per_m2.shape[0], image.shape[1] / per_m2.shape[1])
    height, width = (max(1, round(side * scale)) for side in per_m2.shape)
    canvas = image.copy()
    inset = canvas[-height:, -width:]
    inset[:] = density_picture(cv2.resize(per_m2.astype(np.float32), (width, height)))
    cv2.putText(inset, "persons/m2", (4, height - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas
