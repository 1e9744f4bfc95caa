"""Rendered pairs as a folder that `verify`, `eval stereo` and `train svm` read."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from pathlib import Path

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.calibration.ros_yaml import write_ros_yaml
from crowd_nodes.datasets.simulator.render import RenderedPair
from crowd_nodes.datasets.stereo.labels import COLUMNS, LABELS_NAME
from crowd_nodes.media.images import write_image


def write_pairs(folder: Path, rig: RectifiedRig, pairs: Iterable[RenderedPair]) -> int:
    """Write left/, right/, left.yaml, right.yaml and the labels. Gives the pair count."""
    for side, camera in zip(("left", "right"), rig.cameras(), strict=True):
        (folder / side).mkdir(parents=True, exist_ok=True)
        write_ros_yaml(camera, side, folder / f"{side}.yaml")
    count = 0
    with (folder / LABELS_NAME).open("w", newline="", encoding="utf-8") as file:
        labels = csv.writer(file)
        labels.writerow(COLUMNS)
        for pair in pairs:
            name = f"pair{count:06}.png"
            write_image(folder / "left" / name, pair.left)
            write_image(folder / "right" / name, pair.right)
            labels.writerows(pair.targets.rows(name))
            count += 1
    return count
