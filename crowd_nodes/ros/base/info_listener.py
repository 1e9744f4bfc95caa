"""The newest CameraInfo of a rig's two cameras."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.ros.base.node import ProcessingNode


class InfoListener:
    """Keeps each topic's newest message whatever its stamp: many drivers send one, once, stamped zero."""

    def __init__(
        self, node: ProcessingNode[Any], topics: Sequence[str], on_info: Callable[[int, CameraInfo], None]
    ) -> None:
        self.topics = [node.resolve_topic_name(topic) for topic in topics]
        self._on_info = on_info
        self._newest: list[CameraInfo | None] = [None, None]
        for side, topic in enumerate(topics):
            node.subscribe(CameraInfo, topic, functools.partial(self._receive, side), watch=False)

    @property
    def newest(self) -> CameraInfos | None:
        return None if self.missing else CameraInfos(tuple(self._newest), self.topics)

    @property
    def missing(self) -> str:
        """Which topics have not been heard yet, or ""."""
        silent = [topic for topic, info in zip(self.topics, self._newest, strict=True) if info is None]
        return f"the calibration is missing: nothing has come on {' or '.join(silent)}" if silent else ""

    def _receive(self, side: int, info: CameraInfo) -> None:
        self._newest[side] = info
        self._on_info(side, info)
