"""A `Camera` from a CameraInfo message, whether rclpy or a bag made it."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array


def camera_from_info(info: Any, name: str = "camera_info") -> Camera:
    """The calibration of the images as they arrive: the message's region of interest and binning are applied."""
    # ROS 1 spells the matrices in capitals.
    k, d, r, p = (np.array(getattr(info, key if hasattr(info, key) else key.upper()), np.float64) for key in "kdrp")
    camera = Camera(
        width=int(info.width),
        height=int(info.height),
        matrix=k.reshape(3, 3),
        distortion=d if d.size else np.zeros(5),
        rectification=r.reshape(3, 3) if r.any() else np.eye(3),
        projection=p.reshape(3, 4),
        distortion_model=info.distortion_model.lower() or "plumb_bob",
    )
    check_intrinsics(camera, name)
    roi = info.roi
    if roi.width and roi.height:
        shift = np.array([[1, 0, -int(roi.x_offset)], [0, 1, -int(roi.y_offset)], [0, 0, 1.0]])
        camera = _with_pixels(camera, shift, int(roi.width), int(roi.height))
    bin_x, bin_y = max(int(info.binning_x), 1), max(int(info.binning_y), 1)
    return _with_pixels(camera, _scaling(1 / bin_x, 1 / bin_y), camera.width // bin_x, camera.height // bin_y)


def check_intrinsics(camera: Camera, name: str) -> None:
    """Refuse numbers that describe no camera."""
    arrays = (camera.matrix, camera.distortion, camera.rectification, camera.projection)
    if not all(np.isfinite(array).all() for array in arrays):
        raise InputError(f"{name}: the calibration holds a number that is NaN or infinite")
    fx, fy = camera.matrix.diagonal()[:2]
    if fx == 0 or fy == 0:
        raise InputError(f"{name}: the camera matrix K has zeros for focal lengths: the camera is not calibrated")
    if fx < 0 or fy < 0:
        raise InputError(f"{name}: the focal lengths are negative ({fx:.1f}, {fy:.1f} px): calibrate again")
    if not np.allclose(camera.matrix[2], (0, 0, 1), atol=1e-6):
        raise InputError(f"{name}: the last row of the camera matrix K is not 0 0 1: is it transposed?")
    if min(camera.width, camera.height) < 1:
        raise InputError(f"{name}: the calibration's image size is {camera.width}x{camera.height}")


def resized_camera(camera: Camera, width: int, height: int) -> Camera:
    """The same field of view on another grid of pixels."""
    return _with_pixels(camera, _scaling(width / camera.width, height / camera.height), width, height)


def zoomed_camera(camera: Camera, zoom: float) -> Camera:
    """The middle of the view, so many times larger on the same pixels."""
    x, y = (1 - zoom) * (np.array([camera.width, camera.height]) - 1) / 2
    return _with_pixels(camera, np.array([[zoom, 0, x], [0, zoom, y], [0, 0, 1]]), camera.width, camera.height)


def rectified_camera(camera: Camera) -> Camera:
    """The calibration of the rectified image: P for K, and no distortion."""
    matrix = camera.projection[:, :3] if camera.projection[0, 0] > 0 else camera.matrix
    return dataclasses.replace(
        camera, matrix=matrix.copy(), distortion=np.zeros(5), rectification=np.eye(3), distortion_model="plumb_bob"
    )


def _scaling(x: float, y: float) -> Array:
    # Whole coordinates are pixel centres, so the image's corner is at -0.5.
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1.0]])


def _with_pixels(camera: Camera, new_from_old: Array, width: int, height: int) -> Camera:
    matrix, projection = new_from_old @ camera.matrix, new_from_old @ camera.projection
    return dataclasses.replace(camera, width=width, height=height, matrix=matrix, projection=projection)
