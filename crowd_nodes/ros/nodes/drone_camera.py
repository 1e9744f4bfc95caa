"""The node that publishes a file, folder, device, stream or bag as a camera, with the pose that it knows."""

from __future__ import annotations

import dataclasses
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, NavSatFix, NavSatStatus
from std_msgs.msg import Header

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.files import read_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.mapping.recorded_view import RecordedView, RecordingSettings
from crowd_nodes.media.bags.topics import beside
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import FrameDetails
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.base.image_input import DETAILS_NAME
from crowd_nodes.ros.base.node import TRANSPORTS, ProcessingNode
from crowd_nodes.ros.base.playback import Playback, PlaybackSettings
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.runtime.runner import run_node


@dataclass(frozen=True)
class DroneCameraSettings(RecordingSettings, PlaybackSettings):
    source: str = setting("", "An image, folder, video, bag, V4L2 device, stream URL or SDP file.")
    fps: float = setting(math.nan, "The frame rate that makes a folder of images a sequence.", 0.01, 1000)
    calibration: str = setting("", "The camera's calibration file.")
    frame_id: str = setting("camera_optical", "The images' frame. The node's namespace goes in front of it.")
    transport: str = setting("auto", "Which image topics to offer; auto is both.", choices=TRANSPORTS)
    jpeg_quality: int = setting(90, "The quality of the compressed images.", 1, 100)


class DroneCamera(ProcessingNode[DroneCameraSettings]):
    NAME = "drone_camera"
    SETTINGS = DroneCameraSettings
    FIXED = ("transport",)

    def build(self) -> None:
        settings = self.settings
        if not settings.source:
            self.playback = None
            self.report("source", "none: another node is expected to publish the images")
            return
        source = open_source(settings.source, settings.fps)
        calibration = read_camera(Path(settings.calibration).expanduser()) if settings.calibration else None
        # These two are the mapper's, which may be given the same values.
        own = dataclasses.replace(settings, pose_topic="", ground_z_m=0.0)
        self._source, self._view = source, RecordedView(own, settings.source, source, calibration, must_map=False)
        for note in self._view.notes:
            self.get_logger().warning(note)
        self.playback = Playback(self, settings, [source], self._frames, _stamp_of, self._publish, "camera/ack")

    def apply(self, settings: DroneCameraSettings) -> None:
        if self.is_configured and bool(settings.source) != bool(self.settings.source):
            raise InputError("a source can replace another, but the first must be given before the node is configured")
        super().apply(settings)

    def connect(self) -> None:
        # An idle publisher of raw images would draw the localizer away from a driver's compressed ones.
        if not self.settings.source:
            return
        transport = self.settings.transport
        self._raw = self.publisher(Image, "camera/image_raw") if transport != "compressed" else None
        self._jpeg = self.publisher(CompressedImage, "camera/image_raw/compressed") if transport != "raw" else None
        self._info = self.publisher(CameraInfo, "camera/camera_info")
        self._details = self.publisher(FrameDetails, beside(self.resolve_topic_name("camera/image_raw"), DETAILS_NAME))
        self._pose = self.publisher(PoseStamped, "camera/pose")
        self._fix = self.publisher(NavSatFix, "camera/fix")
        self._transforms = workspace.TransformSender(self)

    def _frames(self) -> Iterator[Frame]:
        """One pass."""
        self._start_ns: int | None = None
        yield from self._source

    def _publish(self, frame: Frame, stamp_ns: int) -> None:
        self._start_ns = frame.stamp_ns if self._start_ns is None else self._start_ns
        elapsed_ns = frame.stamp_ns - self._start_ns
        header = conversions.make_header(stamp_ns, f"{self.get_namespace()}/{self.settings.frame_id}".lstrip("/"))
        if frame.restarts:
            self._sequence = time.time_ns()
        self._details.publish(FrameDetails(header=header, is_still=frame.is_still, sequence=self._sequence))
        # The pose and the lens go first, so that the mapper has them when the image's points arrive.
        self._publish_pose(frame, elapsed_ns, header)
        camera = self._camera(frame, elapsed_ns)
        uncalibrated = CameraInfo(header=header, width=frame.width, height=frame.height)
        self._info.publish(conversions.to_camera_info(camera, header) if camera else uncalibrated)
        if self._raw and self.wanted(self._raw):
            self._raw.publish(conversions.to_image(frame.image, header))
        if self._jpeg and self.wanted(self._jpeg):
            self._jpeg.publish(conversions.to_compressed(frame.image, header, self.settings.jpeg_quality))

    def _publish_pose(self, frame: Frame, elapsed_ns: int, header: Header) -> None:
        pose = self._view.pose_at(frame, elapsed_ns)
        if pose is None:
            return
        message = conversions.to_pose_stamped(pose, Header(stamp=header.stamp, frame_id="map"))
        self._pose.publish(message)
        self._transforms.send(message, header.frame_id)
        if origin := self._view.origin:
            latitude, longitude = origin.to_degrees(pose.position_m[:2])[0].tolist()
            status = NavSatStatus(status=NavSatStatus.STATUS_FIX)
            fix = NavSatFix(header=header, status=status, latitude=latitude, longitude=longitude, altitude=math.nan)
            self._fix.publish(fix)

    def _camera(self, frame: Frame, elapsed_ns: int) -> Camera | None:
        camera, misfit = None, ""
        try:
            camera = self._view.camera_at(frame, elapsed_ns)
        except InputError as error:
            misfit = str(error)
        self.report_fault(misfit)
        return camera


def _stamp_of(frame: Frame) -> int:
    return frame.stamp_ns


def main() -> None:
    run_node(DroneCamera)


if __name__ == "__main__":
    main()
