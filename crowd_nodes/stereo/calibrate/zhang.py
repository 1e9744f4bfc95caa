"""Zhang's method for a stereo rig: each camera from its views of a plane, then both together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.calibration.stereo_pair import Size, StereoCalibration, rigid_transform, unrectified_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.calibrate.chessboard import Board, same_way_up
from crowd_nodes.stereo.pairs.frame import StereoFrame

MIN_VIEWS = 5
MAX_VIEWS = 60
_MIN_TILT_SPREAD_DEG = 15
# The third radial term runs wild in the image's corners, where few boards reach.
_LENS = cv2.CALIB_FIX_K3


@dataclass(frozen=True, eq=False)
class View:
    """The corners of one pair, N x 1 x 2 each."""

    name: str
    left: Array
    right: Array


@dataclass(frozen=True, eq=False)
class CalibrationResult:
    """`row_error_px` is how far a corner's rows differ after rectification, and `dropped` gives a view's cause."""

    calibration: StereoCalibration
    rms_px: float
    row_error_px: float
    views: int
    dropped: list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class _Fit:
    lenses: tuple[Array, ...]
    right_from_left: Array
    rms_px: float
    view_error_px: Array
    board_turns: Sequence[Array]


def calibrate(pairs: Iterable[StereoFrame], board: Board, name: str) -> CalibrationResult:
    """Calibrate from pairs that show the board, leaving out those that disagree with the rest."""
    views, size, dropped = _find_views(pairs, board)
    if len(views) < MIN_VIEWS:
        raise InputError(
            f"{name}: both images show a whole {board.columns}x{board.rows} board in {len(views)} of "
            f"{len(views) + len(dropped)} pairs, and {MIN_VIEWS} are needed; --board counts inner corners, not squares"
        )
    views = [views[index] for index in np.unique(np.linspace(0, len(views) - 1, MAX_VIEWS).round().astype(int))]
    fit = _fit_without_bad_views(views, dropped, board, size, name)
    _check_geometry(fit, name)
    left, right = (unrectified_camera(size, fit.lenses[at], fit.lenses[at + 1].ravel()[:5]) for at in (0, 2))
    calibration = StereoCalibration.from_extrinsics(left, right, fit.right_from_left, name)
    return CalibrationResult(calibration, fit.rms_px, _row_error_px(calibration, views), len(views), dropped)


def _find_views(pairs: Iterable[StereoFrame], board: Board) -> tuple[list[View], Size, list[tuple[str, str]]]:
    views, dropped = [], []
    size = None
    for pair in pairs:
        name = f"frame {pair.index} ({pair.name})"
        size = size or (pair.width, pair.height)
        if pair.right is None:
            dropped.append((name, "the right image is missing"))
        elif {image.shape[1::-1] for image in (pair.image, pair.right)} != {size}:
            dropped.append((name, f"its images are not {size[0]}x{size[1]}, as the first one is"))
        elif (left := board.find(pair.image)) is None or (right := board.find(pair.right)) is None:
            dropped.append((name, f"no whole board in the {'left' if left is None else 'right'} image"))
        else:
            views.append(View(name, left.reshape(-1, 1, 2), same_way_up(right, left).reshape(-1, 1, 2)))
    return views, size or (0, 0), dropped


def _fit_without_bad_views(
    views: list[View], dropped: list[tuple[str, str]], board: Board, size: Size, name: str
) -> _Fit:
    """Move the worst view from `views` to `dropped` until the rest agree: one bad view spoils every error."""
    fewest = max(MIN_VIEWS, len(views) // 2)
    pixel = max(1.0, max(size) / 1280)
    while True:
        fit = _fit(views, board, size, name)
        worst = int(np.argmax(fit.view_error_px))
        tolerated_px = np.clip(2.5 * np.median(fit.view_error_px), 0.4 * pixel, 1.2 * pixel)
        if fit.view_error_px[worst] <= tolerated_px:
            return fit
        if len(views) == fewest:
            raise InputError(
                f"{name}: the views do not agree (error {fit.rms_px:.1f} px): the board must be flat and held still, "
                "the two images of a pair taken together, and the lens no fisheye"
            )
        dropped.append((views.pop(worst).name, f"its error is {fit.view_error_px[worst]:.2f} px"))


def _fit(views: Sequence[View], board: Board, size: Size, name: str) -> _Fit:
    corners_m = [board.corners_m] * len(views)
    lefts, rights = [view.left for view in views], [view.right for view in views]
    try:
        _, left_k, left_d, turns, _ = cv2.calibrateCamera(corners_m, lefts, size, np.eye(3), np.zeros(5), flags=_LENS)
        _, right_k, right_d, _, _ = cv2.calibrateCamera(corners_m, rights, size, np.eye(3), np.zeros(5), flags=_LENS)
        start = (left_k, left_d, right_k, right_d, size, np.eye(3), np.zeros((3, 1)))
        flags = _LENS | cv2.CALIB_USE_INTRINSIC_GUESS
        joint = cv2.stereoCalibrateExtended(corners_m, lefts, rights, *start, flags=flags)
    except cv2.error:
        raise InputError(
            f"{name}: these views fix no calibration: show the board at several places and tilts"
        ) from None
    return _Fit(joint[1:5], rigid_transform(joint[5], joint[6]), joint[0], joint[-1].reshape(-1, 2).max(axis=1), turns)


def _check_geometry(fit: _Fit, name: str) -> None:
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in fit.board_turns])
    spread_deg = np.degrees(np.arccos(np.clip(np.abs(normals @ normals.T).min(), 0, 1)))
    across_m, down_m, _ = fit.right_from_left[:3, 3]
    if spread_deg < _MIN_TILT_SPREAD_DEG:
        raise InputError(
            f"{name}: the board's tilt varies by only {spread_deg:.0f} degrees, which leaves the focal length open: "
            "add views with the board tilted by about 30 degrees each way"
        )
    if np.hypot(across_m, down_m) < 1e-3:
        raise InputError(f"{name}: left and right show the same pictures, or --square is far too small")
    if across_m > abs(down_m):
        raise InputError(f"{name}: the cameras are swapped: exchange --left and --right")


def _row_error_px(calibration: StereoCalibration, views: Sequence[View]) -> float:
    sides = ((calibration.left, [view.left for view in views]), (calibration.right, [view.right for view in views]))
    left, right = (
        cv2.undistortPoints(np.vstack(found), lens.matrix, lens.distortion, R=lens.rectification, P=lens.projection)
        for lens, found in sides
    )
    return float(np.sqrt(np.mean((left - right)[..., 1] ** 2)))
