"""KITTI's calib_cam_to_cam.txt, and the per-frame files of its benchmarks. The pair is the colour one, 2 and 3."""

from __future__ import annotations

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.fields import Fields
from crowd_nodes.calibration.sizes import calibrated_size
from crowd_nodes.calibration.stereo_pair import Size, StereoCalibration, rectified_camera


def is_kitti(fields: Fields) -> bool:
    return fields.has("P_rect_00", "P_rect_02", "P0", "P3")


def kitti_pair(fields: Fields, image_size: Size | None) -> StereoCalibration:
    """KITTI hands out rectified images and raw ones; their size tells which these are."""
    if fields.has("P_rect_00", "P_rect_02"):
        raw = StereoCalibration(_camera(fields, "02"), _camera(fields, "03"), fields.name, fields.size("S_rect_02"))
        return raw if image_size == raw.size else raw.after_rectification()
    left, right = (fields.numbers(key, shape=(3, 4)) for key in ("P2", "P3"))
    size = calibrated_size(fields, left, image_size)
    return StereoCalibration(rectified_camera(left, size), rectified_camera(right, size), fields.name)


def _camera(fields: Fields, number: str) -> Camera:
    return Camera(
        *fields.size(f"S_{number}"),
        matrix=fields.numbers(f"K_{number}", shape=(3, 3)),
        distortion=fields.numbers(f"D_{number}"),
        rectification=fields.numbers(f"R_rect_{number}", shape=(3, 3)),
        projection=fields.numbers(f"P_rect_{number}", shape=(3, 4)),
    )
