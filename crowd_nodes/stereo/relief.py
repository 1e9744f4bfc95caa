"""The default method: measure a figure's relief in disparity, and call it a picture only on positive evidence."""

from __future__ import annotations

import math

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.stereo.cloud import Cloud
from crowd_nodes.stereo.coverage import Coverage
from crowd_nodes.stereo.figure import LAYER_HALF_DEPTH_M, MIN_BOX_PX, Figure, cut_out, find_figure
from crowd_nodes.stereo.flatness import profile_relief
from crowd_nodes.stereo.patches import MIN_PATCHES, Patches, match_patches
from crowd_nodes.stereo.plane import with_ones
from crowd_nodes.stereo.rig import RectifiedRig
from crowd_nodes.stereo.sighting import Evidence, Sighting

STATURE_M = 1.7
# Root-mean-square distances from the best plane. A print that sags by 3 cm has 0.9 cm; a slim adult who stands
# straight has about 2 cm; and nobody's outline comes nearer to a wall than half the depth of their chest.
PRINT_RELIEF_M = 0.011
BODY_RELIEF_M = 0.018
STANDOFF_RELIEF_M = 0.04
# Compression, resampling and lens errors bend the disparities of a true plane by up to this much.
SYSTEMATIC_ERROR_PX = 0.06
_LEAST_DISPARITY_PX = 1.0
_LARGEST_PICTURE_M = 4.0


def usable_range_m(rig: RectifiedRig) -> tuple[float, float]:
    """From where both cameras see an adult from head to knees, to where a body's relief sinks into the errors."""
    near_m = max(0.7 * STATURE_M * rig.focal_px / rig.height, (0.6 + rig.baseline_m) * rig.focal_px / rig.width)
    resolved_m = math.sqrt(BODY_RELIEF_M * rig.focal_px * rig.baseline_m / SYSTEMATIC_ERROR_PX)
    return near_m, min(resolved_m, STATURE_M * rig.focal_px / 80)


def _weigh(rig: RectifiedRig, figure: Figure, patches: Patches, depth_m: float) -> tuple[Evidence, float]:
    """The evidence of a figure's patches, and its relief."""
    crop = figure.crop
    image_px_m = rig.focal_px * rig.baseline_m / depth_m**2
    px_m = image_px_m / crop.step_px[0]
    residual_m = (patches.disparity - with_ones(patches.xy) @ patches.plane) / px_m
    error_m = np.hypot(patches.error, 0.01) / px_m
    own = (patches.error < 0.3) & (patches.prior > 0.1) & (np.abs(residual_m) < LAYER_HALF_DEPTH_M + 3 * error_m)
    if own.sum() < MIN_PATCHES:
        return Evidence(doubt="too little texture on the figure"), math.nan
    strays = 1 - 0.95 * patches.prior[own]
    profile = profile_relief(patches.xy[own], residual_m[own], error_m[own], strays, np.zeros(3))
    # A turned sheet's bend is seen at a slant, and so reaches further in depth.
    slant = min(math.hypot(1, patches.plane[0] * depth_m / rig.baseline_m), 2.0)
    print_m = math.hypot(PRINT_RELIEF_M * slant, SYSTEMATIC_ERROR_PX / image_px_m)
    width_m, height_m = (crop.box[2:] - crop.box[:2]) * depth_m / rig.focal_px
    # A child has less relief, and so has everything if the calibration's baseline is too short.
    size = min(max(height_m, 2 * width_m) / STATURE_M, 1.0)
    off_plane_m = residual_m - with_ones(patches.xy) @ profile.plane_under(PRINT_RELIEF_M)
    coverage = Coverage(patches, off_plane_m, error_m, size * slant)
    body_m = size * (STANDOFF_RELIEF_M if coverage.backdrop_in_plane else BODY_RELIEF_M * math.sqrt(slant))
    doubt = coverage.doubt()
    if height_m > _LARGEST_PICTURE_M:
        doubt = "what matches lies far behind a person of this size"
    elif body_m * image_px_m < SYSTEMATIC_ERROR_PX / 2:
        doubt = "too far for this rig to resolve a body's relief"
    for_flat = -profile.odds_over(min(print_m, 0.7 * body_m), body_m)
    return Evidence(profile.odds_over(print_m, 1.2 * print_m), for_flat, doubt), profile.relief_m


def sight_relief(rig: RectifiedRig, left: Array, right: Array, box: Array, row_offset_px: float = 0.0) -> Sighting:
    """Measure one box, which lies inside the image. The right image shows it `row_offset_px` lower."""
    if (box[2:] - box[:2] < MIN_BOX_PX).any():
        return Sighting("the box is too small")
    figure = find_figure(rig, cut_out(rig, left, right, box, row_offset_px))
    if figure is None:
        return Sighting("not found in the right image")
    crop = figure.crop
    shift_px = float(crop.image_disparity_px(figure.centre_disparity)) + rig.disparity_offset_px
    if shift_px < _LEAST_DISPARITY_PX:
        return Sighting("no disparity: too far to range")
    depth_m = rig.focal_px * rig.baseline_m / shift_px
    patches = match_patches(figure, max(LAYER_HALF_DEPTH_M * shift_px / depth_m / crop.step_px[0], 0.7))
    if patches is None:
        evidence, relief_m = Evidence(doubt="too little texture on the figure"), math.nan
    else:
        evidence, relief_m = _weigh(rig, figure, patches, depth_m)
    verdict, reason = evidence.decide()
    position_m = rig.triangulate((box[:2] + box[2:]) / 2 - 0.5, shift_px - rig.disparity_offset_px)
    cloud = Cloud.from_disparity(
        rig, left, crop.image_xy(figure.layer_xy), crop.image_disparity_px(figure.layer_disparity)
    )
    return Sighting(reason, verdict, position_m, relief_m, cloud, evidence)
