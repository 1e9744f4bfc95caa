"""A stereo calibration that has been found to make sense."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import check_intrinsics, resized_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size

Size = tuple[int, int]

MIN_BASELINE_M = 0.005
MAX_BASELINE_M = 2.0
FISHEYE = "equidistant"
_COEFFICIENT_COUNTS = {"plumb_bob": (4, 5, 8, 12, 14), "rational_polynomial": (8, 12, 14), FISHEYE: (4,)}


@dataclass(frozen=True, eq=False)
class StereoCalibration:
    """Both cameras as ROS describes them, and where the numbers came from. Making one checks it.

    `rectified_size` is given only where the rectified images are not the size of the raw ones.
    """

    left: Camera
    right: Camera
    name: str = "the calibration"
    rectified_size: Size | None = None

    def __post_init__(self) -> None:
        for side, camera in (("left", self.left), ("right", self.right)):
            check_lens(camera, f"{self.name} ({side} camera)")
            _check_rectification(camera, f"{self.name} ({side} camera)")
        if self.size != (self.right.width, self.right.height):
            raise InputError(
                f"{self.name}: the left camera is {self.left.width}x{self.left.height} "
                f"and the right one {self.right.width}x{self.right.height}"
            )
        self._check_baseline()
        left_px, right_px = self.left.projection[0, 0], self.right.projection[0, 0]
        if abs(left_px / right_px - 1) > 0.01:
            raise InputError(
                f"{self.name}: the rectified focal lengths differ ({left_px:.1f} and {right_px:.1f} px): "
                "the two halves are not from one stereo calibration"
            )

    @classmethod
    def from_extrinsics(cls, left: Camera, right: Camera, right_from_left: Array, name: str) -> StereoCalibration:
        """Work out the rectification from the 4x4 transform that takes left-camera points to the right camera."""
        check_lens(left, f"{name} (left camera)")
        check_lens(right, f"{name} (right camera)")
        rotation, shift_m = right_from_left[:3, :3].copy(), right_from_left[:3, 3:].copy()
        if not _is_rotation(rotation):
            raise InputError(f"{name}: R, between the cameras, is not a rotation")
        if not 1e-9 < np.linalg.norm(shift_m) < 1e9:
            raise InputError(f"{name}: T, between the cameras, is {shift_m.ravel().tolist()}: there is no baseline")
        if rotation[2, 2] < np.cos(np.radians(45)) or abs(shift_m[2, 0]) > np.linalg.norm(shift_m[:2]):
            raise InputError(f"{name}: the cameras do not stand side by side and look the same way")
        # A fisheye's whole view fits on no plane. Rectifying it as if it had no distortion keeps the sharpness of
        # its centre and gives up the rim.
        left_d, right_d = (np.zeros(5) if c.distortion_model == FISHEYE else c.distortion for c in (left, right))
        size = (left.width, left.height)
        left_r, right_r, left_p, right_p, *_ = cv2.stereoRectify(
            left.matrix, left_d, right.matrix, right_d, size, rotation, shift_m, alpha=0
        )
        return cls(
            dataclasses.replace(left, rectification=left_r, projection=left_p),
            dataclasses.replace(right, rectification=right_r, projection=right_p),
            name,
        )

    @property
    def size(self) -> Size:
        return self.left.width, self.left.height

    @property
    def baseline_m(self) -> float:
        return float(_centre_m(self.right)[0] - _centre_m(self.left)[0])

    def resized(self, size: Size) -> StereoCalibration:
        """For images that show the same view with more or fewer pixels."""
        return StereoCalibration(resized_camera(self.left, *size), resized_camera(self.right, *size), self.name)

    def after_rectification(self) -> StereoCalibration:
        """For images that were rectified before they came here."""
        size = self.rectified_size or self.size
        return StereoCalibration(
            rectified_camera(self.left.projection, size), rectified_camera(self.right.projection, size), self.name
        )

    def _check_baseline(self) -> None:
        left_m, right_m = _centre_m(self.left), _centre_m(self.right)
        across_m, down_m, _ = right_m - left_m
        tx = f"Tx is {self.left.projection[0, 3]:g} on the left and {self.right.projection[0, 3]:g} on the right"
        if abs(down_m) > max(abs(across_m), MIN_BASELINE_M):
            cause = "one camera is above the other; only side-by-side rigs are supported"
        elif abs(across_m) < 1e-6:
            cause = f"there is no baseline: both cameras have the same Tx ({self.left.projection[0, 3]:g})"
        elif across_m < 0 and abs(right_m[0]) < 1e-9:
            cause = (
                f"left and right are swapped ({tx}): give the left camera's calibration first; "
                "in files saved from OAK-D's driver, move Tx to the right camera"
            )
        elif across_m < 0:
            cause = f"the cameras are swapped ({tx}, where it must be negative): exchange them and calibrate again"
        elif across_m > MAX_BASELINE_M:
            cause = (
                f"the baseline reads {across_m:.4g} m, past the limit of {MAX_BASELINE_M:g} m: "
                "is it in millimetres, centimetres or chessboard squares? It must be in metres"
            )
        elif across_m < MIN_BASELINE_M:
            cause = f"the baseline reads {across_m * 1000:.2g} mm ({tx}): Tx must be -focal length x baseline in metres"
        else:
            return
        raise InputError(f"{self.name}: {cause}")


def with_tx_on_the_right(left: Camera, right: Camera, left_name: str, right_name: str) -> tuple[Camera, Camera]:
    """OAK-D's driver puts the right camera's Tx on the left one.

    Two calibrations in the wrong order look the same, so this is mended only if their topics say which is which.
    """
    is_named = all(
        own in name.lower() and other not in name.lower()
        for name, own, other in ((left_name, "left", "right"), (right_name, "right", "left"))
    )
    if not (is_named and left.projection[0, 3] < 0 and right.projection[0, 3] == 0):
        return left, right
    moved = np.zeros((3, 4))
    moved[0, 3] = left.projection[0, 3]
    return (
        dataclasses.replace(left, projection=left.projection - moved),
        dataclasses.replace(right, projection=right.projection + moved),
    )


def unrectified_camera(size: Size, matrix: Array, distortion: Array, model: str = "plumb_bob") -> Camera:
    return Camera(*size, matrix, distortion, np.eye(3), np.column_stack([matrix, np.zeros(3)]), model)


def rectified_camera(projection: Array, size: Size) -> Camera:
    return Camera(*size, projection[:, :3], np.zeros(5), np.eye(3), projection)


def rigid_transform(rotation: Array, translation: Array) -> Array:
    return np.vstack([np.column_stack([rotation, translation.ravel()]), (0, 0, 0, 1)])


def check_lens(camera: Camera, name: str) -> None:
    """Refuse intrinsics, or a distortion model, that cannot be used."""
    check_intrinsics(camera, name)
    check_image_size(camera.width, camera.height, name)
    counts = _COEFFICIENT_COUNTS.get(camera.distortion_model)
    if counts is None:
        raise InputError(
            f"{name}: the distortion model {camera.distortion_model!r} is none of {', '.join(_COEFFICIENT_COUNTS)}"
        )
    if camera.distortion.size not in counts:
        raise InputError(
            f"{name}: {camera.distortion_model} does not take {camera.distortion.size} distortion coefficients"
        )
    fx, fy = camera.matrix.diagonal()[:2]
    if fx < camera.width / 20 or not 0.4 < fx / fy < 2.5:
        raise InputError(f"{name}: the focal lengths {fx:.4g} and {fy:.4g} are not those of a camera, in pixels")


def _check_rectification(camera: Camera, name: str) -> None:
    if not _is_rotation(camera.rectification):
        raise InputError(f"{name}: the rectification matrix R is not a rotation")
    projection = camera.projection
    if min(projection[0, 0], projection[1, 1]) <= 0 or not np.allclose(
        projection[[1, 2, 2, 2], [0, 0, 1, 2]], (0, 0, 0, 1)
    ):
        raise InputError(f"{name}: the projection matrix P is empty or senseless: the pair is not calibrated")


def _is_rotation(matrix: Array) -> bool:
    return bool(np.allclose(matrix @ matrix.T, np.eye(3), atol=0.01) and np.linalg.det(matrix) > 0)


def _centre_m(camera: Camera) -> Array:
    return np.asarray(-np.linalg.solve(camera.projection[:, :3], camera.projection[:, 3]))
