"""Raw pairs to pairs whose rows line up, through maps that are computed once."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import resized_camera
from crowd_nodes.calibration.files import check_calibration, files_by_frame, read_calibration, read_depth_camera
from crowd_nodes.calibration.infos import InfoCalibration
from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.calibration.stereo_pair import FISHEYE, Size, StereoCalibration, rectified_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.stereo.pairs.frame import StereoFrame

_MIN_SHARE_SEEN = 0.2
_SQUARE_ENOUGH = 0.005


@dataclass(frozen=True)
class RectificationSettings(Settings):
    rectified: bool = setting(
        False, "The images are rectified already. Topics whose names say image_rect are taken to be."
    )
    scale_calibration: bool = setting(
        False, "The images are a scaled copy, not a crop, of the view that was calibrated at another resolution."
    )


def rectified_rig(calibration: StereoCalibration) -> RectifiedRig:
    """The geometry that rectifying with this calibration gives."""
    left, right = calibration.left.projection, calibration.right.projection
    return RectifiedRig(
        *(calibration.rectified_size or calibration.size),
        focal_px=float(left[0, 0]),
        cx=float(left[0, 2]),
        cy=float(left[1, 2]),
        baseline_m=calibration.baseline_m,
        disparity_offset_px=float(right[0, 2] - left[0, 2]),
    )


class Rectifier:
    """Rectifies images of the calibration's size. Those that need nothing are passed on untouched."""

    def __init__(self, calibration: StereoCalibration) -> None:
        self.rig = rectified_rig(calibration)
        left, right = self.rig.cameras()
        self._left_maps = _maps(calibration.left, left, f"{calibration.name} (left camera)")
        self._right_maps = _maps(calibration.right, right, f"{calibration.name} (right camera)")

    def left(self, image: Array) -> Array:
        return _remap(image, self._left_maps)

    def right(self, image: Array) -> Array:
        return _remap(image, self._right_maps)

    def pair(self, frame: StereoFrame) -> StereoFrame:
        left = self.left(frame.image)
        if frame.right is None:
            return dataclasses.replace(frame, image=left)
        if frame.right.shape != frame.image.shape:
            raise InputError(
                f"{frame.name or 'the pair'}: the left image is {frame.width}x{frame.height} "
                f"and the right one {frame.right.shape[1]}x{frame.right.shape[0]}"
            )
        # Two different maps would turn one picture, sent on both sides, into a perfectly flat scene.
        # Passed on as a copy, it is seen for what it is.
        copied = self._right_maps is not None and _same_picture(frame.image, frame.right)
        return dataclasses.replace(frame, image=left, right=left if copied else self.right(frame.right))


class DepthRectifier:
    """Takes the lens's distortion out of a colour image and of the depth that is aligned to it."""

    def __init__(self, camera: Camera, name: str) -> None:
        (fx, _, cx), (_, fy, cy), _ = camera.matrix.tolist()
        self.rig = RectifiedRig.of_depth_camera(camera.width, camera.height, fx, cx, cy)
        ideal = self.rig.cameras()[0]
        # Depth lies along the camera's own axis, so the view is not turned.
        raw = dataclasses.replace(camera, rectification=np.eye(3))
        is_square = abs(fy / fx - 1) < _SQUARE_ENOUGH
        self._maps = _maps(dataclasses.replace(raw, matrix=ideal.matrix) if is_square else raw, ideal, name)

    def left(self, image: Array) -> Array:
        return _remap(image, self._maps)

    def pair(self, frame: StereoFrame) -> StereoFrame:
        depth_m = frame.depth
        if depth_m is None or depth_m.shape != frame.image.shape[:2]:
            size = "missing" if depth_m is None else f"{depth_m.shape[1]}x{depth_m.shape[0]}"
            raise InputError(
                f"{frame.name or 'the pair'}: the colour image is {frame.width}x{frame.height} and the depth {size}: "
                "take the driver's depth that is aligned to the colour image"
            )
        if self._maps is not None:
            # A blend of a person's depth and the wall's would be neither.
            depth_m = cv2.remap(depth_m, *self._maps, cv2.INTER_NEAREST, borderValue=(np.nan,))
        return dataclasses.replace(frame, image=self.left(frame.image), depth=depth_m)


class Rectifiers:
    """Gives each frame its rectifier: from the calibration files or, with none, from the frame's own camera_info."""

    def __init__(self, files: Sequence[Path], settings: RectificationSettings) -> None:
        self._files = tuple(files)
        self._settings = settings
        self._by_frame = files_by_frame(files)
        self._from_infos = InfoCalibration()
        self._cached = functools.lru_cache(maxsize=2)(self._build)
        if files:
            # A bad file is refused now, before any camera or model is opened.
            check_calibration(list(self._by_frame.values())[:1] or files)

    def for_frame(self, frame: StereoFrame) -> Rectifier | DepthRectifier:
        size, has_depth = (frame.width, frame.height), frame.depth is not None
        if frame.infos and not self._files:
            return self._cached(self._from_infos.of(frame.infos), size, has_depth)
        return self._cached((self._file_for(frame),) if self._by_frame else self._files, size, has_depth)

    def _file_for(self, frame: Frame) -> Path:
        stem = Path(frame.name).stem.lower()
        # In KITTI's stereo benchmark, 000007.txt calibrates 000007_10.png and 000007_11.png.
        path = self._by_frame.get(stem) or self._by_frame.get(stem.partition("_")[0])
        if path is None:
            folder = next(iter(self._by_frame.values())).parent
            raise InputError(f"{folder}: the calibration of {frame.name or f'frame {frame.index}'} is missing")
        return path

    def _build(
        self, given: tuple[Path, ...] | StereoCalibration | Camera, size: Size, has_depth: bool
    ) -> Rectifier | DepthRectifier:
        if isinstance(given, Camera):
            return self._for_depth(given, "camera_info", size)
        if has_depth and isinstance(given, tuple) and given:
            return self._for_depth(read_depth_camera(given), str(given[0]), size)
        calibration = given if isinstance(given, StereoCalibration) else read_calibration(given, size)
        if self._settings.rectified:
            calibration = calibration.after_rectification()
        if calibration.size != size:
            self._check_scalable(calibration.name, calibration.size, size)
            calibration = calibration.resized(size)
        return Rectifier(calibration)

    def _for_depth(self, camera: Camera, name: str, size: Size) -> DepthRectifier:
        calibrated = camera.width, camera.height
        if self._settings.rectified and camera.projection.any():
            camera = rectified_camera(camera.projection, calibrated)
        if calibrated != size:
            self._check_scalable(name, calibrated, size)
            camera = resized_camera(camera, *size)
        return DepthRectifier(camera, name)

    def _check_scalable(self, name: str, calibrated: Size, size: Size) -> None:
        """Cameras reach a smaller size by scaling or by cropping, and a wrong guess would falsify every distance."""
        (width, height), (image_width, image_height) = calibrated, size
        mismatch = (
            f"{name}: the calibration is for another resolution, {width}x{height}, "
            f"and the images are {image_width}x{image_height}: calibrate at that size"
        )
        if abs(height * image_width / width - image_height) > 1:
            raise InputError(mismatch)
        if not self._settings.scale_calibration:
            raise InputError(f"{mismatch} or, if they are scaled and not cropped, turn on scale_calibration")


def _maps(raw: Camera, ideal: Camera, name: str) -> tuple[Array, Array] | None:
    size = (ideal.width, ideal.height)
    fisheye = raw.distortion_model == FISHEYE
    same_view = np.allclose(raw.matrix, ideal.matrix, rtol=0, atol=1e-3) and np.allclose(raw.rectification, np.eye(3))
    if same_view and size == (raw.width, raw.height) and not (fisheye or raw.distortion.any()):
        return None
    build = cv2.fisheye.initUndistortRectifyMap if fisheye else cv2.initUndistortRectifyMap
    whole, fraction = build(raw.matrix, raw.distortion, raw.rectification, ideal.matrix, size, cv2.CV_16SC2)
    sample = whole[::8, ::8]
    seen = ((sample >= 0) & (sample < (raw.width, raw.height))).all(axis=-1).mean()
    if seen < _MIN_SHARE_SEEN:
        raise InputError(f"{name}: the calibration is senseless: only {seen:.0%} of the rectified view is in the image")
    return whole, fraction


def _remap(image: Array, maps: tuple[Array, Array] | None) -> Array:
    return image if maps is None else cv2.remap(image, *maps, cv2.INTER_LINEAR)


def _same_picture(left: Array, right: Array) -> bool:
    """No two real cameras agree to within a pixel; two compressions of one picture do."""
    left, right = left[::8].astype(np.int16), right[::8]
    return bool(np.abs(left - right).mean() <= 0.8 * np.abs(np.diff(left, axis=1)).mean())
