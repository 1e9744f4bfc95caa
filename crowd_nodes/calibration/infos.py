"""A stereo calibration from two CameraInfo messages, whether rclpy or a bag made them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info
from crowd_nodes.calibration.stereo_pair import StereoCalibration


@dataclass(frozen=True)
class CameraInfos:
    """The left and right messages, unchecked, and the names of their topics."""

    messages: Sequence[Any]
    topics: Sequence[str]


class InfoCalibration:
    """Cameras repeat their calibration with every image; this gives the same object until its numbers change."""

    def __init__(self) -> None:
        self._last: StereoCalibration | None = None

    def of(self, infos: CameraInfos) -> StereoCalibration:
        left, right = map(camera_from_info, infos.messages, infos.topics)
        if self._last is None or not (_equal(left, self._last.left) and _equal(right, self._last.right)):
            self._last = StereoCalibration(left, right, " and ".join(infos.topics))
        return self._last


def _equal(one: Camera, other: Camera) -> bool:
    return all(map(np.array_equal, dataclasses.astuple(one), dataclasses.astuple(other)))
