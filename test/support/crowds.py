"""A drawn crush."""

import cv2
import numpy as np


def crush(width, height, spacing_px):
    """Dark heads on shirts of all colours, and where they are."""
    random, image = np.random.default_rng(0), np.full((4 * height, 4 * width, 3), 50, np.uint8)
    xy = np.mgrid[0:width:spacing_px, 0:height:spacing_px].reshape(2, -1).T
    xy = xy + random.uniform(0, spacing_px, xy.shape)
    for place in (4 * xy).astype(int).tolist():
        shirt = random.uniform(30, 220) + random.normal(0, 25, 3)
        cv2.circle(image, place, 3 * spacing_px, shirt.tolist(), cv2.FILLED)
        cv2.circle(image, place, spacing_px, (40, 50, 70), cv2.FILLED)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), xy
