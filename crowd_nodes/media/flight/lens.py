"""The lens, from the focal length and the zoom in a drone's records."""

from __future__ import annotations

import math

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.frame import Array

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
# Sensors are 3:2 or squarer. A wider picture is usually a band across one of 4:3.
_WIDEST_SENSOR = 1.55
_SHORTEST_LENS_MM = 19.0


def camera_from_35mm(width: int, height: int, focal_35mm: float) -> Camera:
    """An equivalent focal length gives the same angle across the diagonal of the whole sensor."""
    long, short = max(width, height), min(width, height)
    diagonal_px = math.hypot(long, short if long < _WIDEST_SENSOR * short else 0.75 * long)
    return Camera.pinhole(width, height, focal_35mm * diagonal_px / _FULL_FRAME_DIAGONAL_MM)


def zoomed_lens(focal_35mm: Array, digital_zoom: Array) -> tuple[Array, Array]:
    """For each record, the focal length with all zoom, and the magnification over the widest view.

    Some models count the digital zoom into the focal length, and some do not. The records tell which when the zoom
    changes. If it never does, the focal length is known only where counting it in would leave too short a lens.
    """
    digital = np.where(digital_zoom >= 1, digital_zoom, 1.0)
    known = focal_35mm > 0
    if not known.any():
        return np.full_like(digital, np.nan), digital
    focal = np.where(known, focal_35mm, np.nan)
    zoom_steps, focal_steps = np.diff(np.log(digital[known])), np.diff(np.log(focal[known]))
    is_counted = np.dot(zoom_steps, focal_steps) > 0.5 * np.dot(zoom_steps, zoom_steps)
    optical = focal / digital if is_counted else focal
    is_clear = zoom_steps.any() | (digital == 1) | (focal / digital < _SHORTEST_LENS_MM)
    return np.where(is_clear, optical * digital, np.nan), digital * np.where(known, optical / np.nanmin(optical), 1)
