"""Depth as cameras give it: from a rendered scene's true depth, or matched from a pair; then smoothed and filled."""

import cv2
import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.stereo.depth.images import in_metres
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings


def sensed(rig, true_m, random, noise_px=0.06, grain_px=2.0):
    """Disparities with noise that is alike over `grain_px`, in steps of 1/32, and holes where one camera is blind."""
    disparity = rig.disparity_px(true_m).astype(np.float32)
    ripples = cv2.GaussianBlur(random.standard_normal(true_m.shape, np.float32), (0, 0), grain_px)
    in_right = np.arange(rig.width) - disparity
    hidden = in_right > np.minimum.accumulate(in_right[:, ::-1], axis=1)[:, ::-1] + 0.5
    noisy = np.rint(32 * (disparity + noise_px * ripples / ripples.std())) / 32
    return np.where(hidden | (in_right < 0) | (random.random(true_m.shape) < 0.01), np.nan, noisy).astype(np.float32)


def matched(rig, left, right):
    count = 16 * int(rig.disparity_px(1.8 if rig.baseline_m < 0.2 else 3.5) // 16 + 1)
    matcher = cv2.StereoSGBM.create(
        0, count, 5, P1=200, P2=800, uniquenessRatio=10, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    disparity = matcher.compute(*(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (left, right))) / np.float32(16)
    return np.where(disparity > 0, disparity, np.float32(np.nan))


def smoothed(disparity, sigma_px, edge_px=0.6):
    """Steps of more than `edge_px` are kept, as a camera's spatial filter keeps them."""
    known = np.isfinite(disparity)
    blurred = cv2.bilateralFilter(
        np.where(known, disparity, np.float32(-100)), 2 * round(1.5 * sigma_px) + 1, edge_px, sigma_px
    )
    return np.where(known, blurred, np.float32(np.nan))


def filled(disparity):
    """Each hole takes the value to its left."""
    source = np.maximum.accumulate(np.where(np.isfinite(disparity), np.arange(disparity.shape[1]), 0), axis=1)
    return np.take_along_axis(disparity, source, axis=1)


def millimetres(rig, disparity):
    return np.nan_to_num(np.clip(np.rint(1000 * rig.depth_m(disparity)), 0, 65_535)).astype(np.uint16)


def verify_depth(rig, colour, disparity, xyxy):
    camera = RectifiedRig.of_depth_camera(rig.width, rig.height, rig.focal_px, rig.cx, rig.cy)
    depth_m = in_metres(millimetres(rig, disparity), "depth")
    return Verifier(VerifierSettings(), camera).verify(colour, depth_m, Boxes.of(xyxy))
