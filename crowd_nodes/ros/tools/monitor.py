"""A node that listens to a running graph, for the terminal and for the demo's videos."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import Image

from crowd_nodes.results.draw.annotated import VideoWriter
from crowd_nodes.results.draw.density_map import with_density_inset
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE
from crowd_nodes.ros.messages.conversions import to_frame
from crowd_nodes.ros.messages.ground import grid_density
from crowd_nodes.ros.runtime.graphs import GraphPlan

_PRINT_PERIOD_S = 1.0


class Monitor(Node):
    """Says, about once a second, the latest result and the frame rate."""

    def __init__(self, plan: GraphPlan, say: Callable[[str], None], namespace: str = "") -> None:
        super().__init__("monitor", namespace=namespace or None, start_parameter_services=False)
        self.results = 0
        self._plan, self._say = plan, say
        self._first_s = self._last_s = self._said_s = 0.0
        self._said_results = 0
        self._videos = contextlib.ExitStack()
        self.listen(*plan.result, self._on_result)

    @property
    def summary(self) -> str:
        rate = f" at {(self.results - 1) / (self._last_s - self._first_s):.1f} fps" if self.results > 1 else ""
        return f"{self._plan.name}: {self.results} frames{rate}"

    def listen(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self.create_subscription(kind, topic, callback, LOSSLESS_QUEUE)

    def film(self, topic: str, path: Path, fps: float, map_topic: str = "") -> None:
        """Write an image topic to a video until the node is destroyed, with the latest density map in a corner."""
        video = self._videos.enter_context(contextlib.closing(VideoWriter(path, fps)))
        grids: deque[OccupancyGrid] = deque(maxlen=1)

        def write(message: Image) -> None:
            frame = to_frame(message, topic)
            image = with_density_inset(frame.image, grid_density(grids[0])) if grids else frame.image
            video.write(dataclasses.replace(frame, image=image))

        if map_topic:
            self.listen(OccupancyGrid, map_topic, lambda grid: grids.append(grid))
        self.listen(Image, topic, write)

    def destroy_node(self) -> None:
        with self._videos:
            super().destroy_node()

    def _on_result(self, message: Any) -> None:
        self.results += 1
        self._last_s = time.monotonic()
        self._first_s = self._first_s or self._last_s
        if (elapsed_s := self._last_s - self._said_s) >= _PRINT_PERIOD_S:
            rate = f", {(self.results - self._said_results) / elapsed_s:.1f} fps" if self._said_results else ""
            self._say(f"frame {self.results}: {self._plan.describe(message)}{rate}")
            self._said_s, self._said_results = self._last_s, self.results
