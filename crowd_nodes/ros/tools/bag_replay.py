"""Plays a bag through a graph's real nodes, each frame waiting for the answer to the one before."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rclpy.node import Node

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.progress import with_progress
from crowd_nodes.datasets.bags.footage import Footage
from crowd_nodes.datasets.bags.pictures import pictures_of
from crowd_nodes.evaluation.bag_scores import Output
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE
from crowd_nodes.ros.base.subscriptions import qos
from crowd_nodes.ros.ground.capture_settings import StereoCaptureSettings
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.ros.runtime.runner import Graph


class Replay:
    """`values` are node parameters, on top of the parameter file."""

    def __init__(self, footage: Footage, values: Mapping[str, Any], config: Path | None) -> None:
        if not footage.address:
            raise InputError(f"{footage.bag.path}: the bag has no images; --recorded scores the results that it holds")
        self._footage, self._config = footage, config
        self._plan = plan_of(footage.graph)
        source = {"source": footage.address}
        if footage.graph == "ground":
            source = {"left": footage.address, "right": footage.right_address}
        self._values = {**source, **values, "lossless": True, "rate": 0, "loop": False}
        # Of each node in the last run, from the camera downstream.
        self.settings: list[Any] = []

    def run(self) -> dict[int, Output]:
        """The results by frame number."""
        # A robot on the same network must not receive a replay, nor add to it.
        dds.keep_on_this_machine()
        namespace = f"eval_{os.getpid()}"
        results: list[tuple[int, Output]] = []
        with self._plan.graph(self._values, self._config, namespace) as graph:
            self.settings = [node.settings for node in graph.nodes.values()]
            scorer = Node("scorer", namespace=namespace)
            scorer.create_subscription(
                *self._plan.result,
                lambda message: results.append((stamp_ns(message.header), Output.of(message))),
                qos(LOSSLESS_QUEUE),
            )
            graph.add(scorer)
            graph.activate()
            for done in with_progress(range(len(self._footage.stamps_ns)), "replaying"):
                _wait_past(graph, results, done)
            graph.wait()
        return self._footage.replayed_by_frame(results)

    def pictures(self) -> Iterator[Frame]:
        """The frames as the nodes of the last run saw them."""
        if isinstance(camera := self.settings[0], StereoCaptureSettings):
            return pictures_of(self._footage, camera.calibration_files, camera)
        return pictures_of(self._footage)


def _wait_past(graph: Graph, results: list[Any], count: int) -> None:
    """Until there are more results than `count`, or the bag has ended."""
    playback = next(iter(graph.nodes.values())).playback
    if len(results) <= count and not playback.finished.is_set():
        graph.wait(lambda: len(results) > count or playback.finished.is_set())
