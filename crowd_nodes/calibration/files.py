"""Calibration files of any kind: which kind each is, and which files of a folder are meant."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.fields import Fields, read_fields
from crowd_nodes.calibration.kalibr import is_kalibr, kalibr_camera, kalibr_pair
from crowd_nodes.calibration.kitti import is_kitti, kitti_pair
from crowd_nodes.calibration.opencv import is_opencv, opencv_pair
from crowd_nodes.calibration.ros_yaml import holds_one_camera, ros_camera
from crowd_nodes.calibration.stereo_pair import Size, StereoCalibration, check_lens
from crowd_nodes.common.errors import InputError

_SUFFIXES = (".yaml", ".yml", ".txt", ".xml", ".json", ".ini")
_USUAL_NAMES = (("left", "right"), ("intrinsics", "extrinsics"), ("ost",), ("calib_cam_to_cam",))


def read_calibration(paths: Sequence[Path], image_size: Size | None = None) -> StereoCalibration:
    """A checked calibration from one file or two, left first, or from the folder that holds them.

    `image_size` is that of the images at hand. It serves files that state no size, and KITTI's, which state two.
    """
    if len(paths) == 1 and paths[0].is_dir():
        paths = _files_in(paths[0])
    if not paths:
        raise InputError("the calibration is missing: give the rig's calibration files")
    name = " and ".join(map(str, paths))
    parts = [fields for path in paths for fields in read_fields(path)]
    if all(holds_one_camera(fields) for fields in parts):
        if len(parts) != 2:
            raise InputError(f"{name}: stereo needs two cameras, left and right, and this calibrates {len(parts)}")
        return StereoCalibration(ros_camera(parts[0]), ros_camera(parts[1]), name)
    fields = _merged(parts, name)
    if is_kalibr(fields):
        return kalibr_pair(fields)
    if is_kitti(fields):
        return kitti_pair(fields, image_size)
    if is_opencv(fields):
        return opencv_pair(fields, image_size)
    raise InputError(f"{name}: this is no ROS, Kalibr, OpenCV or KITTI stereo calibration")


def read_camera(path: Path) -> Camera:
    """One camera, from a ROS, OpenCV or Kalibr file. Of several, the first."""
    fields = read_fields(path)[0]
    if not (is_kalibr(fields) or holds_one_camera(fields)):
        raise InputError(f"{path}: this is no ROS, Kalibr or OpenCV calibration of one camera")
    camera = kalibr_camera(fields.section("cam0")) if is_kalibr(fields) else ros_camera(fields)
    check_lens(camera, str(path))
    return camera


def read_depth_camera(paths: Sequence[Path]) -> Camera:
    """The colour camera of a depth camera, from its file or that file's folder. Of two cameras, the first."""
    return read_camera(_files_in(paths[0])[0] if paths[0].is_dir() else paths[0])


def check_calibration(paths: Sequence[Path]) -> None:
    """Refuse files that can serve neither a pair nor a depth camera."""
    files = _files_in(paths[0]) if len(paths) == 1 and paths[0].is_dir() else paths
    parts = [fields for path in files for fields in read_fields(path)]
    if len(parts) == 1 and (holds_one_camera(parts[0]) or (is_kalibr(parts[0]) and not parts[0].has("cam1"))):
        read_camera(files[0])
    else:
        read_calibration(files)


def files_by_frame(paths: Sequence[Path]) -> dict[str, Path]:
    """By image name, the files of a folder that has one for each frame, as KITTI's does. Otherwise nothing."""
    if len(paths) != 1 or not paths[0].is_dir():
        return {}
    files = _candidates(paths[0])
    numbered = {stem: path for stem, path in files.items() if stem.replace("_", "").isdigit()}
    return numbered if 2 * len(numbered) > len(files) else {}


def _candidates(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return {path.stem.lower(): path for path in paths if path.suffix.lower() in _SUFFIXES}


def _files_in(folder: Path) -> list[Path]:
    files = _candidates(folder)
    for stems in _USUAL_NAMES:
        if all(stem in files for stem in stems):
            return [files[stem] for stem in stems]
    if len(files) != 1:
        raise InputError(f"{folder}: no left.yaml and right.yaml are here: name the calibration files themselves")
    return list(files.values())


def _merged(parts: Sequence[Fields], name: str) -> Fields:
    values = dict(parts[0].values)
    for part in parts[1:]:
        for key in part.values:
            if key in ("m1", "k1", "t", "p2", "prect02", "cam0", "cameramatrix") and key in values:
                raise InputError(f"{name}: these are two calibrations, not two halves of one")
        values.update(part.values)
    return Fields(values, name)
