"""How the background moved in the image between two frames."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.regions import Blindness, Visibility

_WORK_SIDE_PX = 480
_MIN_CORNERS = 15
_TOLERANCE_PX = 0.5
_BACKGROUND_SHARE = 0.3
_CLEARANCE_RANGE_PX = (12, 40)


class CameraMotion:
    """Follows corners away from the people on a small copy of each frame, and fits the ground's homography."""

    def __init__(self) -> None:
        self._grey: Array | None = None
        self._corners: Array | None = None
        self._shape: tuple[int, ...] = ()

    def update(self, image: Array, people_xy: Array, visibility: Visibility | None = None) -> Array | None:
        """The 3x3 map from the last frame's pixels to this one's, or None if the background does not tell."""
        grey, shrink = _shrunk(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        motion = None
        if self._grey is not None and self._corners is not None and image.shape == self._shape:
            motion = _fit(self._grey, grey, self._corners)
        self._grey, self._shape = grey, image.shape
        self._corners = _background_corners(grey, people_xy / shrink, visibility)
        return _enlarged(motion, shrink)


def background_homography(first: Array, second: Array, people_xy: Array) -> Array | None:
    """The 3x3 map from one grey picture's pixels to another's. `people_xy` are the people in the first."""
    (before, shrink), (after, _) = _shrunk(first), _shrunk(second)
    corners = _background_corners(before, people_xy / shrink, None)
    return None if corners is None else _enlarged(_fit(before, after, corners), shrink)


def _enlarged(homography: Array | None, shrink: int) -> Array | None:
    small_from_full = np.array([[1, 0, (1 - shrink) / 2], [0, 1, (1 - shrink) / 2], [0, 0, shrink]]) / shrink
    return None if homography is None else np.linalg.inv(small_from_full) @ homography @ small_from_full


def _shrunk(grey: Array) -> tuple[Array, int]:
    shrink = 1
    # Halving is OpenCV's fast path, and keeps the scale exact.
    while max(grey.shape) > 1.4 * _WORK_SIDE_PX and min(grey.shape) >= 2:
        height, width = grey.shape[0] // 2, grey.shape[1] // 2
        grey = cv2.resize(grey[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        shrink *= 2
    return grey, shrink


def _background_corners(grey: Array, people_xy: Array, visibility: Visibility | None) -> Array | None:
    # A crowd that walks one way would otherwise pass for a camera that pans the other.
    mask = np.full(grey.shape, 255, np.uint8)
    columns, rows = np.clip(people_xy, 0, (grey.shape[1] - 1, grey.shape[0] - 1)).astype(int).T
    mask[rows, columns] = 0
    # Bodies and people who were missed lie round the points, so keep as far off as leaves enough of the picture.
    distance_px = cv2.distanceTransform(mask, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    clearance_px = np.clip(np.quantile(distance_px[::8, ::8], 1 - _BACKGROUND_SHARE), *_CLEARANCE_RANGE_PX)
    background = (distance_px >= clearance_px).astype(np.uint8)
    if visibility and visibility.seen < 1:
        # Dirt on the lens and text over a dark picture move with the camera.
        seen = (visibility.cells == Blindness.NONE).astype(np.uint8)
        background &= cv2.erode(cv2.resize(seen, grey.shape[::-1], interpolation=cv2.INTER_NEAREST), np.ones((13, 13)))
    return cv2.goodFeaturesToTrack(grey, 150, 0.01, 12, mask=background)


def _fit(before: Array, after: Array, corners: Array) -> Array | None:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(13, 13), maxLevel=4)
    kept = found.ravel() == 1
    if kept.sum() < _MIN_CORNERS:
        return None
    homography, inliers = cv2.findHomography(corners[kept], moved[kept], cv2.RANSAC, _TOLERANCE_PX, maxIters=200)
    if homography is None or inliers.sum() < max(_MIN_CORNERS, kept.sum() / 4):
        return None
    # Walkers whom the model missed move less than the tolerance in one frame. The median leaves them out.
    near = np.flatnonzero(kept)[inliers.ravel() == 1]
    refined, _ = cv2.findHomography(corners[near], moved[near], cv2.LMEDS)
    return np.asarray(homography if refined is None else refined)
