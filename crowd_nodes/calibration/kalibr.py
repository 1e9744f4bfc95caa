"""Kalibr's camchain files, also as OpenVINS keeps them. cam0 is the left camera and cam1 the right."""

from __future__ import annotations

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.fields import Fields
from crowd_nodes.calibration.stereo_pair import FISHEYE, StereoCalibration, unrectified_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

_MODELS = {"radtan": "plumb_bob", "none": "plumb_bob", "equi": FISHEYE}


def is_kalibr(fields: Fields) -> bool:
    return fields.has("cam0")


def kalibr_camera(camera: Fields) -> Camera:
    projection = camera.text("camera_model", default="pinhole")
    if projection != "pinhole":
        raise InputError(
            f"{camera.name}: the camera model {projection!r} is not supported: "
            "calibrate as pinhole-radtan or pinhole-equi"
        )
    fx, fy, cx, cy = camera.numbers("intrinsics", shape=(4,))
    model = camera.text("distortion_model")
    distortion = np.zeros(5) if model == "none" else camera.numbers("distortion_coeffs")
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return unrectified_camera(camera.size("resolution"), matrix, distortion, _MODELS.get(model, model))


def kalibr_pair(fields: Fields) -> StereoCalibration:
    if not fields.has("cam1"):
        raise InputError(f"{fields.name}: this calibrates one camera (cam0), and stereo needs cam1 too")
    left, right = fields.section("cam0"), fields.section("cam1")
    transform = _right_from_left(left, right)
    return StereoCalibration.from_extrinsics(kalibr_camera(left), kalibr_camera(right), transform, fields.name)


def _right_from_left(left: Fields, right: Fields) -> Array:
    if right.has("T_cn_cnm1"):
        return right.numbers("T_cn_cnm1", shape=(4, 4))
    if right.has("T_cam_imu"):
        left_from_imu, right_from_imu = (side.numbers("T_cam_imu", shape=(4, 4)) for side in (left, right))
        return np.asarray(right_from_imu @ np.linalg.pinv(left_from_imu))
    if right.has("T_imu_cam"):
        imu_from_left, imu_from_right = (side.numbers("T_imu_cam", shape=(4, 4)) for side in (left, right))
        return np.asarray(np.linalg.pinv(imu_from_right) @ imu_from_left)
    raise InputError(f"{right.name}: nothing says where this camera is: T_cn_cnm1, T_cam_imu or T_imu_cam is missing")
