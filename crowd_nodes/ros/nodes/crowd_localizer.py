"""The node that puts a point on every person in a drone's images."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from std_msgs.msg import Header

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.crowd.points.expected_size import ExpectedSize
from crowd_nodes.media.bags.topics import is_rectified
from crowd_nodes.ros.base.image_input import ImageInput, ImageJob
from crowd_nodes.ros.base.node import TRANSPORTS, ProcessingNode
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.ros.uav.camera_feed import CameraFeed, FeedSettings, Placement
from crowd_nodes.ros.uav.camera_topics import ACK_TOPIC, IMAGE_TOPIC
from crowd_nodes.ros.uav.localizer_topics import LocalizerTopics

_BURST_PASSES = 6  # a turn brings a few in a row; after more, quick frames may never come


@dataclass(frozen=True)
class CrowdLocalizerSettings(CrowdSettings, FeedSettings):
    transport: str = setting("auto", "Which image topic to take; auto is raw if that is published.", choices=TRANSPORTS)


class CrowdLocalizer(ProcessingNode[CrowdLocalizerSettings]):
    NAME = "crowd_localizer"
    SETTINGS = CrowdLocalizerSettings
    ACK_TOPIC = ACK_TOPIC
    FIXED = ("transport", *FeedSettings.FIXED)
    _pipeline: CrowdPipeline
    _passes_in_a_row = 0

    def build(self) -> None:
        placement, pipeline = Placement(self), CrowdPipeline(self.settings)
        if self.is_configured:
            pipeline.continue_from(self._pipeline)
        self._placement, self._pipeline = placement, pipeline

    def connect(self) -> None:
        # With its own poses, drone_camera tells people's size.
        self._feed = CameraFeed(self, self._placement) if self.settings.pose_topic else None
        self._images = ImageInput(self, IMAGE_TOPIC, self.settings.transport, self._pose_of)
        self._topics = LocalizerTopics(self, is_rectified(self._images.topic))

    def _pose_of(self, image: Header) -> Pose | None:
        return self._feed.recent_pose(self._placement, image) if self._feed else None

    def process(self, job: ImageJob) -> None:
        frame = self._images.frame(job)
        result = self._pipeline.process(frame, lambda: self._expected_size(job, frame))
        self._passes_in_a_row = 0 if result.is_carried else self._passes_in_a_row + 1
        self.allow_catching_up(self._passes_in_a_row <= _BURST_PASSES)
        self._topics.publish(result, frame, job.header)
        self.report_fault(result.fault and f"{self._images.topic}: {result.fault}")
        self.report_warning(result.warning, "scale")
        self.report("count", result.count)

    def _expected_size(self, job: ImageJob, frame: Frame) -> ExpectedSize:
        if self._feed and job.pose:
            with contextlib.suppress(InputError):  # the mapper reports a lens that is missing
                size, rectified = (frame.width, frame.height), is_rectified(self._images.topic)
                return ExpectedSize.of(self._feed.camera(job.header, size, rectified, self.settings.hfov), job.pose)
        return job.size

    def refuse(self, header: Header, cause: str) -> None:
        self._topics.publish_refusal(header, cause)

    def on_silence(self, header: Header, cause: str) -> None:
        self._topics.publish_unknown(header, cause)
        self.report("count", -1)


def main() -> None:
    run_node(CrowdLocalizer)


if __name__ == "__main__":
    main()
