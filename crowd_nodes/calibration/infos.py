"""A calibration from CameraInfo messages, whether rclpy or a bag made them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info
from crowd_nodes.calibration.stereo_pair import StereoCalibration, check_lens, with_tx_on_the_right


@dataclass(frozen=True)
class CameraInfos:
    """The left and right messages, or a depth camera's one, unchecked, and the names of their topics."""

    messages: Sequence[Any]
    topics: Sequence[str]


class InfoCalibration:
    """Cameras repeat their calibration with every image; this gives the same object until its numbers change."""

    def __init__(self) -> None:
        self._cameras: list[Camera] = []
        self._last: StereoCalibration | Camera | None = None

    def of(self, infos: CameraInfos) -> StereoCalibration | Camera:
        """A pair's calibration from two messages, or a depth camera's from one."""
        cameras = list(map(camera_from_info, infos.messages, infos.topics))
        if self._last is None or len(cameras) != len(self._cameras) or not all(map(_equal, cameras, self._cameras)):
            self._last, self._cameras = _checked(cameras, infos), cameras
        return self._last


def _checked(cameras: list[Camera], infos: CameraInfos) -> StereoCalibration | Camera:
    if len(cameras) == 1:
        check_lens(cameras[0], infos.topics[0])
        return cameras[0]
    # The part of a topic's name just before camera_info names the camera.
    left_name, right_name = ("".join(topic.split("/")[-2:]) for topic in infos.topics)
    left, right = with_tx_on_the_right(cameras[0], cameras[1], left_name, right_name)
    return StereoCalibration(left, right, " and ".join(infos.topics))


def _equal(one: Camera, other: Camera) -> bool:
    return all(map(np.array_equal, dataclasses.astuple(one), dataclasses.astuple(other)))
