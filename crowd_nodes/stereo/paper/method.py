"""The published chain: keypoint matches, triangulation, the one-sigma filter, RANSAC and a linear SVM."""

from __future__ import annotations

import math

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.cloud import Cloud
from crowd_nodes.stereo.paper.svm import LinearSvm
from crowd_nodes.stereo.plane import ransac_plane
from crowd_nodes.stereo.sighting import Sighting

# Three points always lie in a plane.
_MIN_POINTS = 4
_MAX_KEYPOINTS = 2000
_RATIO = 0.75
_MAX_ROW_OFFSET_PX = 2.0


def pair_boxes(rig: RectifiedRig, left_xyxy: Array, right_xyxy: Array) -> list[Array | None]:
    """For each left box, the right one in the same rows, of like size, and where a person of that size would be."""
    first, second = left_xyxy[:, None], right_xyxy[None]
    height = np.maximum(first[..., 3] - first[..., 1], 1)
    rows = np.abs(first - second)[..., 1::2].sum(axis=-1) / height
    shift_px = (first - second)[..., ::2].mean(axis=-1) + rig.disparity_offset_px
    stray = np.abs(shift_px / height - rig.baseline_m / 1.7)
    possible = (rows < 0.5) & (shift_px > -0.1 * height) & (stray < 0.3 + rig.baseline_m)
    paired: list[Array | None] = [None] * len(left_xyxy)
    for row, column in zip(*linear_sum_assignment(np.where(possible, rows + stray, 1e3)), strict=True):
        if possible[row, column]:
            paired[row] = right_xyxy[column]
    return paired


def search_strip(rig: RectifiedRig, box: Array) -> Array:
    """Stands in for the right box when no detector ran there: every place where a figure over 1 m tall can be."""
    most_px = rig.baseline_m * (box[3] - box[1])
    return np.asarray(box + rig.disparity_offset_px * np.array([1, 0, 1, 0]) - (most_px, 0, 0, 0))


def _keypoints(image: Array, box: Array) -> tuple[Array, Array | None]:
    x1, y1, x2, y2 = np.clip(np.rint(box), 0, image.shape[1::-1] * 2).astype(int)
    if min(x2 - x1, y2 - y1) < 8:
        return np.empty((0, 2)), None
    # The paper's SURF is not in OpenCV's standard builds.
    points, descriptors = cv2.SIFT.create(_MAX_KEYPOINTS).detectAndCompute(image[y1:y2, x1:x2], None)
    return np.array([point.pt for point in points]).reshape(-1, 2) + np.array([x1, y1]), descriptors


def match_cloud(rig: RectifiedRig, left: Array, right: Array, left_box: Array, right_box: Array) -> Cloud:
    """The matched keypoints in space (equation 17), less those over one sigma from the mean range (18 to 21)."""
    (left_xy, left_descriptors), (right_xy, right_descriptors) = (
        _keypoints(left, left_box),
        _keypoints(right, right_box),
    )
    if left_descriptors is None or right_descriptors is None or len(right_xy) < 2:
        return Cloud()
    matches = cv2.BFMatcher(cv2.NORM_L2).knnMatch(left_descriptors, right_descriptors, 2)
    rows = [(best.queryIdx, best.trainIdx) for best, second in matches if best.distance < _RATIO * second.distance]
    first, second = np.array(rows, np.intp).reshape(-1, 2).T
    # SIFT repeats a keypoint for each of its orientations.
    pairs = np.unique(np.hstack([left_xy[first], right_xy[second]]), axis=0)
    pairs = pairs[np.abs(pairs[:, 1] - pairs[:, 3]) <= _MAX_ROW_OFFSET_PX]
    cloud = Cloud.from_disparity(rig, left, pairs[:, :2], pairs[:, 0] - pairs[:, 2])
    if not len(cloud):
        return cloud
    kept = within_one_sigma(cloud.xyz_m)
    return Cloud(cloud.xyz_m[kept], cloud.bgr[kept])


def within_one_sigma(xyz_m: Array) -> Array:
    distance_m = np.linalg.norm(xyz_m.astype(np.float64), axis=1)
    return np.asarray(np.abs(distance_m - distance_m.mean()) <= distance_m.std())


def svm_features(xyz_m: Array, threshold_m: float) -> tuple[float, float]:
    """The centroid's range in metres (equations 22, 23) and the spread about the plane in millimetres (24 to 26).

    NaN if there are too few points.
    """
    plane = ransac_plane(xyz_m.astype(np.float64), threshold_m) if len(xyz_m) >= _MIN_POINTS else None
    if plane is None:
        return math.nan, math.nan
    return float(np.linalg.norm(xyz_m.mean(axis=0))), 1e3 * float(np.abs(xyz_m @ plane[:3] + plane[3]).std())


def classify_cloud(cloud: Cloud, svm: LinearSvm) -> Sighting:
    distance_m, sigma_mm = svm_features(cloud.xyz_m, svm.ransac_threshold_m)
    if math.isnan(sigma_mm):
        return Sighting("too few keypoint matches", cloud=cloud)
    real = svm.is_real(distance_m, sigma_mm)
    verdict, reason = (Verdict.REAL, "above the SVM's line") if real else (Verdict.PSEUDO, "below the SVM's line")
    return Sighting(reason, verdict, cloud.xyz_m.mean(axis=0), sigma_mm / 1e3, cloud)
