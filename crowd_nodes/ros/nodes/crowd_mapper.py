"""The node that puts the localizer's points on the ground, and watches zones."""

from __future__ import annotations

from dataclasses import dataclass

from std_msgs.msg import Header

from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE, ProcessingNode
from crowd_nodes.ros.messages.crowd import to_observation
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.ros.uav.camera_feed import FeedSettings, Placement
from crowd_nodes.ros.uav.camera_topics import ACK_TOPIC
from crowd_nodes.ros.uav.mapper_diagnostics import report_mapping
from crowd_nodes.ros.uav.mapper_topics import MapperTopics
from crowd_nodes.ros.uav.points_input import PointsInput, PointsJob
from crowd_nodes.ros.uav.saved_totals import SavedTotals
from crowd_nodes.ros.uav.scene_topic import SceneTopic
from crowd_nodes.ros.uav.venue_topic import VenueTopic
from crowd_nodes.ros.uav.zone_editor import ZoneEditor


@dataclass(frozen=True)
class CrowdMapperSettings(MapperSettings, FeedSettings):
    pass


class CrowdMapper(ProcessingNode[CrowdMapperSettings]):
    NAME = "crowd_mapper"
    SETTINGS = CrowdMapperSettings
    ACK_TOPIC = ACK_TOPIC
    QUEUE = LOSSLESS_QUEUE  # one pose releases all the images that waited for it
    FIXED = FeedSettings.FIXED
    _mapper: Mapper

    def build(self) -> None:
        placement, mapper = Placement(self), Mapper(self.settings)
        if self.is_configured:
            mapper.continue_from(self._mapper)
        else:
            self._saved = SavedTotals(self)
            mapper.restore(self._saved.load())
        self._placement, self._mapper = placement, mapper

    def connect(self) -> None:
        self._points = PointsInput(self, lambda: self._placement)
        self._topics = MapperTopics(self, self._points.feed)
        self._scene = SceneTopic(self, ZoneEditor(self, lambda: self._mapper).announce)
        self._venue = VenueTopic(self)

    def process(self, job: PointsJob) -> None:
        mapper, observation = self._mapper, to_observation(job.points, job.details)
        if job.view is None:
            result = mapper.unmapped(observation, job.cause)
        else:
            if job.view.origin != mapper.origin:
                mapper.set_origin(job.view.origin)
            result = mapper.process(observation, job.view.camera, job.view.pose)
        self._saved.save(mapper.totals)
        self._topics.publish(job.points.header, result, observation, mapper.placed_zones)
        self._scene.publish(job.points.header, result, job)
        self._venue.add(job.points.header, result, mapper)
        report_mapping(self, mapper, result, self._points.feed.expects_poses(self._placement))

    def refuse(self, header: Header, cause: str) -> None:
        nobody = to_observation(CrowdPoints(header=header), None)
        self._topics.publish(header, result := self._mapper.unmapped(nobody, cause), nobody, self._mapper.placed_zones)
        self._scene.publish(header, result)

    def on_silence(self, header: Header, cause: str) -> None:
        nobody = to_observation(CrowdPoints(header=header), None)
        self._saved.save(self._mapper.totals)
        self._topics.publish_state(header, result := self._mapper.unmapped(nobody, cause), self._mapper.placed_zones)
        self._scene.publish(header, result)


def main() -> None:
    run_node(CrowdMapper)


if __name__ == "__main__":
    main()
