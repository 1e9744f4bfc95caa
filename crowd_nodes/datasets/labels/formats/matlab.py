"""MATLAB files: ShanghaiTech, DroneCrowd, UCF-QNRF and NWPU-Crowd."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import scipy.io

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.formats.parsing import parsing
from crowd_nodes.datasets.labels.marks import Marked, heads
from crowd_nodes.datasets.labels.table import within_limit


def read_heads(path: Path, image: Path) -> Marked:
    """DroneCrowd's `GT_*.mat` adds columns after x and y."""
    with parsing(path, "ShanghaiTech, UCF-QNRF or NWPU-Crowd"):
        stored = scipy.io.loadmat(within_limit(path))
        points = stored["annPoints"] if "annPoints" in stored else stored["image_info"][0, 0][0, 0][0]
        return Marked(image, heads(np.asarray(points, float)[:, :2]), path)


def read_dronecrowd_clip(path: Path) -> Array:
    """Rows of frame (from 0), identity, x and y."""
    with parsing(path, "DroneCrowd"):
        rows = np.asarray(scipy.io.loadmat(within_limit(path))["anno"][:, :6], float).reshape(-1, 6)
        if not np.isfinite(rows).all():
            raise ValueError("a coordinate is no number")
    return np.hstack([rows[:, :2], (rows[:, 2:4] + rows[:, 4:6]) / 2])
