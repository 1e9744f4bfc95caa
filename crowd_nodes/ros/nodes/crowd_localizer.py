"""The node that puts a point on every person in a drone's images."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from crowd_nodes.common.frame import Frame
from crowd_nodes.common.points import Points
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdResult, CrowdSettings
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.results.draw.crowd import CrowdPainter, draw_density
from crowd_nodes.ros.base.image_input import ImageInput, ImageJob
from crowd_nodes.ros.base.node import TRANSPORTS, ProcessingNode
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.runtime.runner import run_node

# An optical frame that the launch file stands upright in the map, so that the cloud shows without a pose.
_PLANE_FRAME = "image_plane"
_PLANE_WIDTH_M = 20.0


@dataclass(frozen=True)
class CrowdLocalizerSettings(CrowdSettings):
    transport: str = setting("auto", "Which image topic to take; auto is raw if that is published.", choices=TRANSPORTS)


class CrowdLocalizer(ProcessingNode[CrowdLocalizerSettings]):
    NAME = "crowd_localizer"
    SETTINGS = CrowdLocalizerSettings
    ACK_TOPIC = "camera/ack"
    FIXED = ("transport",)

    def build(self) -> None:
        self._pipeline = CrowdPipeline(self.settings, sequence=True)
        self._is_still = False
        self._painter = CrowdPainter()

    def connect(self) -> None:
        self._tracks = self.publisher(CrowdPoints, "crowd/tracks")
        self._annotated = self.publisher(Image, "crowd/annotated")
        self._density = self.publisher(Image, "crowd/density_image")
        self._cloud = self.publisher(PointCloud2, "crowd/image_cloud")
        self._images = ImageInput(self, "camera/image_raw", self.settings.transport)
        self._points = self.publisher(CrowdPoints, "crowd/points")

    def process(self, job: ImageJob) -> None:
        frame, header = self._images.frame(job), job.image.header
        if frame.is_still != self._is_still:
            self._is_still = frame.is_still
            self._pipeline = CrowdPipeline(self.settings, sequence=not frame.is_still)
        result = self._pipeline.process(frame)
        message = conversions.to_crowd_points(result.points, frame, header, result.fault)
        message.velocity_x, message.velocity_y = (conversions.to_array("f", axis) for axis in result.velocity_px_s.T)
        self._points.publish(message)
        self.report_fault(result.fault and f"{self._images.topic}: {result.fault}")
        self.report("count", message.count)
        self._publish_views(frame, result, header)

    def refuse(self, header: Header, cause: str) -> None:
        self._points.publish(CrowdPoints(header=header, count=CrowdPoints.COUNT_UNKNOWN, fault=cause))

    def _publish_views(self, frame: Frame, result: CrowdResult, header: Header) -> None:
        if self.wanted(self._tracks):
            self._tracks.publish(conversions.to_crowd_points(result.tracks, frame, header, result.fault))
        if self.wanted(self._annotated):
            drawing = self._painter.draw(frame.image, result.points, result.fault, frame.stamp_ns, result.motion)
            self._annotated.publish(conversions.to_image(drawing, header))
        if self.wanted(self._density):
            heat = draw_density(frame.image, result.density, result.points)
            self._density.publish(conversions.to_image(heat, header))
        if self.wanted(self._cloud):
            self._cloud.publish(_image_plane_cloud(result.points, frame))


def _image_plane_cloud(points: Points, frame: Frame) -> PointCloud2:
    centred = (points.xy - (frame.width / 2, frame.height / 2)) * (_PLANE_WIDTH_M / frame.width)
    xyz = np.column_stack([centred, np.zeros(len(points))])
    header = conversions.make_header(frame.stamp_ns, _PLANE_FRAME)
    return conversions.to_cloud(header, xyz, score=points.score, track_id=points.track_id)


def main() -> None:
    run_node(CrowdLocalizer)


if __name__ == "__main__":
    main()
