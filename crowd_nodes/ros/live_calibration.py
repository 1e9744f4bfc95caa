"""A stereo calibration from two camera_info topics."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo

from crowd_nodes.common.camera_info import camera_from_info
from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.node import ProcessingNode
from crowd_nodes.stereo.calibration.model import StereoCalibration


class LiveCalibration:
    """Keeps the newest message of each topic whatever its stamp: many drivers send one, once, stamped zero."""

    def __init__(
        self, node: ProcessingNode[Any], topics: Sequence[str], on_info: Callable[[int, CameraInfo], None]
    ) -> None:
        self._topics = [node.resolve_topic_name(topic) for topic in topics]
        self._on_info = on_info
        self._newest: list[CameraInfo | None] = [None, None]
        self._checked: tuple[object, StereoCalibration] | None = None
        for side, topic in enumerate(topics):
            node.subscribe(CameraInfo, topic, functools.partial(self._receive, side), watch=False)

    def missing(self) -> str:
        """Which topics have not been heard yet, or ""."""
        silent = [topic for topic, info in zip(self._topics, self._newest, strict=True) if info is None]
        return f"the calibration is missing: nothing has come on {' or '.join(silent)}" if silent else ""

    def calibration(self, *given: CameraInfo | None) -> StereoCalibration:
        """From the given two messages, or the newest. It is the same object while their numbers are the same."""
        if missing := self.missing():
            raise InputError(missing)
        infos = given if given and all(given) else tuple(self._newest)
        numbers = [_numbers(info) for info in infos]
        if self._checked is None or self._checked[0] != numbers:
            left, right = map(camera_from_info, infos, self._topics)
            self._checked = numbers, StereoCalibration(left, right, " and ".join(self._topics))
        return self._checked[1]

    def _receive(self, side: int, info: CameraInfo) -> None:
        self._newest[side] = info
        self._on_info(side, info)


def _numbers(info: CameraInfo) -> tuple[object, ...]:
    layout = (info.width, info.height, info.distortion_model, info.binning_x, info.binning_y, info.roi)
    return *layout, *(bytes(values) for values in (info.k, info.d, info.r, info.p))
