"""Resizing that is quick and does not alias."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array


def rescale(image: Array, scale: float) -> tuple[Array, Array]:
    """The image at about `scale`, and the exact (x, y) factors that rounding its size gave."""
    size = np.array(image.shape[1::-1])
    width, height = (max(1, round(side * scale)) for side in size.tolist())
    # Linear steps of two at most average as INTER_AREA does, at a fraction of its cost for uneven factors.
    while image.shape[1] > 2 * width and image.shape[0] > 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height)), (width, height) / size
