"""What OpenCV's stereoCalibrate and stereoRectify give, saved in one file or as intrinsics and extrinsics."""

from __future__ import annotations

import dataclasses

import cv2

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.fields import Fields
from crowd_nodes.calibration.ros_yaml import distortion_model
from crowd_nodes.calibration.sizes import calibrated_size
from crowd_nodes.calibration.stereo_pair import (
    Size,
    StereoCalibration,
    check_lens,
    rectified_camera,
    rigid_transform,
    unrectified_camera,
)
from crowd_nodes.common.errors import InputError

_SIDES = ("left", "right")
_SPELLINGS = {
    "M": ("M", "K", "camera_matrix", "mtx"),
    "D": ("D", "dist_coeffs", "dist", "distortion", "distortion_coefficients"),
    "R": ("R",),
    "P": ("P",),
}


def is_opencv(fields: Fields) -> bool:
    return fields.has(*_names("M", "left"), *_names("P", "left"), "T")


def opencv_pair(fields: Fields, image_size: Size | None) -> StereoCalibration:
    if not fields.has(*_names("M", "left")):
        return _already_rectified(fields, image_size)
    size = calibrated_size(fields, fields.numbers(*_names("M", "left"), shape=(3, 3)), image_size)
    left, right = (_camera(fields, side, size) for side in _SIDES)
    if fields.has(*_names("P", "left")) and fields.has(*_names("R", "left")):
        return StereoCalibration(_rectifying(left, fields, "left"), _rectifying(right, fields, "right"), fields.name)
    if not fields.has("T"):
        raise InputError(f"{fields.name}: these are the intrinsics alone: give the file with R and T as well")
    rotation = fields.numbers("R")
    rotation = cv2.Rodrigues(rotation)[0] if rotation.size == 3 else fields.numbers("R", shape=(3, 3))
    right_from_left = rigid_transform(rotation, fields.numbers("T", shape=(3,)))
    return StereoCalibration.from_extrinsics(left, right, right_from_left, fields.name)


def _names(symbol: str, side: str) -> list[str]:
    """M1, cameraMatrixL, K_left, LEFT.K and so on: OpenCV leaves the names to each program."""
    number = _SIDES.index(side) + 1
    return [
        name
        for word in _SPELLINGS[symbol]
        for name in (f"{word}{number}", f"{word}{side[0]}", f"{word}{side}", f"{side}{word}")
    ]


def _camera(fields: Fields, side: str, size: Size) -> Camera:
    matrix, distortion = fields.numbers(*_names("M", side), shape=(3, 3)), fields.numbers(*_names("D", side))
    camera = unrectified_camera(size, matrix, distortion, distortion_model(fields, distortion))
    check_lens(camera, f"{fields.name} ({side} camera)")
    return camera


def _rectifying(camera: Camera, fields: Fields, side: str) -> Camera:
    return dataclasses.replace(
        camera,
        rectification=fields.numbers(*_names("R", side), shape=(3, 3)),
        projection=fields.numbers(*_names("P", side), shape=(3, 4)),
    )


def _already_rectified(fields: Fields, image_size: Size | None) -> StereoCalibration:
    if fields.has("T", *_names("R", "left")):
        raise InputError(f"{fields.name}: these are the extrinsics alone: give the file with M1 and D1 as well")
    left, right = (fields.numbers(*_names("P", side), shape=(3, 4)) for side in _SIDES)
    size = calibrated_size(fields, left, image_size)
    return StereoCalibration(rectified_camera(left, size), rectified_camera(right, size), fields.name)
