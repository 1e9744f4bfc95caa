"""Tells a grey cover over part of a depth camera's colour lens from a bare wall."""

from __future__ import annotations

import cv2
import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.features import CellMeasures
from crowd_nodes.stereo.depth.noise import block_means
from crowd_nodes.stereo.pairs.frame import StereoFrame

_BARE_LEVELS = 2
_MIN_BARE_COLUMNS = 0.25
_MAX_ODD_COLUMNS = 1  # most cameras have no depth along one edge
_SAMPLES = 8  # along a cell
_MIN_MEASURED_SHARE, _MAX_BEND = 0.5, 0.04  # the bend is a share of the range


def cover_fault(frame: StereoFrame) -> str:
    """Where the colour image is bare from top to bottom, only a depth that is flat shows that nobody stands there."""
    if frame.depth is None:
        return ""
    is_bare = CellMeasures(frame.small).detail <= _BARE_LEVELS
    if (columns := is_bare.all(axis=0)).mean() < _MIN_BARE_COLUMNS:
        return ""
    size = [_SAMPLES * side for side in is_bare.shape[::-1]]
    depth_m = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST)
    is_flat = [_is_flat(column) for column in block_means(1 / depth_m, (_SAMPLES,) * 2, 0.2).T[columns]]
    if is_flat.count(False) <= _MAX_ODD_COLUMNS:
        return ""
    return "the colour image is partly bare where the depth shows no wall: is its lens covered?"


def _is_flat(inverse: Array) -> bool:
    """Down a plane, the inverse of the depth changes evenly."""
    rows = np.flatnonzero(np.isfinite(inverse))
    if len(rows) < max(_MIN_MEASURED_SHARE * len(inverse), 3):
        return False
    line = np.polynomial.Polynomial.fit(rows, inverse[rows], 1)
    return bool(np.abs(line(rows) / inverse[rows] - 1).max() <= _MAX_BEND)
