"""ROS's camera files: the YAML of camera_calibration, a camera of its ost.txt, or an echoed CameraInfo."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.fields import Fields
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.output import write_whole

_MATRIX = ("camera_matrix", "k")
_RECTIFICATION = ("rectification_matrix", "rectification", "r")
_PROJECTION = ("projection_matrix", "projection", "p")


def holds_one_camera(fields: Fields) -> bool:
    return fields.has(*_MATRIX)


def ros_camera(fields: Fields) -> Camera:
    """OpenCV's single-camera files load too: they use the same names, and have no R or P."""
    matrix = fields.numbers(*_MATRIX, shape=(3, 3))
    distortion = fields.numbers("distortion_coefficients", "distortion", "dist_coeffs", "d")
    unshifted = np.column_stack([matrix, np.zeros(3)])
    return Camera(
        width=fields.whole("image_width", "width"),
        height=fields.whole("image_height", "height"),
        matrix=matrix,
        distortion=distortion if distortion.size else np.zeros(5),
        rectification=fields.numbers(*_RECTIFICATION, shape=(3, 3)) if fields.has(*_RECTIFICATION) else np.eye(3),
        projection=fields.numbers(*_PROJECTION, shape=(3, 4)) if fields.has(*_PROJECTION) else unshifted,
        distortion_model=distortion_model(fields, distortion),
    )


def distortion_model(fields: Fields, coefficients: Array) -> str:
    """The model that the file names, or the only one that its coefficients fit."""
    if fields.has("fisheye_model"):
        return "equidistant" if fields.whole("fisheye_model") else "plumb_bob"
    model = fields.text("distortion_model")
    if not model and coefficients.size == 4 and coefficients[2:].any():
        raise InputError(
            f"{fields.name}: four distortion coefficients may be a fisheye's or a plain lens's: "
            "add distortion_model to the file, as equidistant or plumb_bob"
        )
    return {"": "plumb_bob", "fisheye": "equidistant"}.get(model, model)


def write_ros_yaml(camera: Camera, name: str, path: Path) -> None:
    """Write the file that camera_info_manager reads."""
    document = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": name,
        "camera_matrix": _matrix(camera.matrix),
        "distortion_model": camera.distortion_model,
        "distortion_coefficients": _matrix(camera.distortion.reshape(1, -1)),
        "rectification_matrix": _matrix(camera.rectification),
        "projection_matrix": _matrix(camera.projection),
    }
    write_whole(path, yaml.safe_dump(document, default_flow_style=None, sort_keys=False))


def _matrix(values: Array) -> dict[str, Any]:
    return {"rows": values.shape[0], "cols": values.shape[1], "data": values.astype(float).ravel().tolist()}
