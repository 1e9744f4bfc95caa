"""The mapper's summary for operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from std_msgs.msg import Header

from crowd_nodes.common.zone import Level
from crowd_nodes.crowd.mapping.mapper import GroundResult
from crowd_nodes.msg import CrowdScene
from crowd_nodes.results.live.preview import PreviewPace
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages import scene
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.uav.points_input import PointsJob


class SceneTopic:
    """`announce_plan` is called before each scene, which is read by that plan."""

    def __init__(self, node: ProcessingNode[Any], announce_plan: Callable[[], None]) -> None:
        self._node, self._announce_plan = node, announce_plan
        self._publisher = node.publisher(CrowdScene, "crowd/scene")
        self._pace = PreviewPace()
        self._levels: list[tuple[str, Level]] = []

    def publish(self, header: Header, result: GroundResult, job: PointsJob | None = None) -> None:
        if not self._node.wanted(self._publisher):
            return
        previous, self._levels = self._levels, [(zone.name, zone.level) for zone in result.zones]
        if self._pace.is_due(stamp_ns(header)) or previous != self._levels or not self._node.is_active:
            self._announce_plan()
            size = (job.points.image_width, job.points.image_height) if job else (0, 0)
            message = scene.to_scene(header, result, size)
            if job and job.view:
                scene.add_ground(message, result, job.view.camera, self._node.settings.head_height_m)
            self._publisher.publish(message)
