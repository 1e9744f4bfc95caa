"""The node that publishes a file, folder, device, stream or bag as a camera, with the pose that it knows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, NavSatFix
from std_msgs.msg import Header

from crowd_nodes.common.camera import Camera
from crowd_nodes.common.camera_info import resized_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.settings import setting
from crowd_nodes.media.bags.address import is_bag
from crowd_nodes.media.flight import FlightSettings, open_flight
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.ros import conversions, workspace
from crowd_nodes.ros.node import TRANSPORTS, ProcessingNode
from crowd_nodes.ros.playback import Playback, PlaybackSettings
from crowd_nodes.ros.runner import run_node
from crowd_nodes.stereo.calibration.files import read_camera


@dataclass(frozen=True)
class DroneCameraSettings(FlightSettings, PlaybackSettings):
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
            raise InputError("source is not set: name an image, folder, video, bag, device or stream")
        source: Any = open_source(settings.source, settings.fps)
        flight = open_flight(settings, settings.source)
        from_bag = is_bag(settings.source)
        calibration = source.camera() if from_bag and not (settings.calibration or flight.has_lens) else None
        if settings.calibration:
            calibration = read_camera(Path(settings.calibration).expanduser())
        self._source, self._flight, self._calibration = source, flight, calibration
        self._poses_from_bag = from_bag and not flight.has_pose
        for note in flight.notes:
            self.get_logger().warning(note)
        result = (CrowdPoints, "crowd/points")
        self.playback = Playback(self, settings, [source], self._frames, _stamp_of, self._publish, result)

    def connect(self) -> None:
        transport = self.settings.transport
        self._raw = self.publisher(Image, "camera/image_raw") if transport != "compressed" else None
        self._jpeg = self.publisher(CompressedImage, "camera/image_raw/compressed") if transport != "raw" else None
        self._info = self.publisher(CameraInfo, "camera/camera_info")
        self._pose = self.publisher(PoseStamped, "camera/pose")
        self._fix = self.publisher(NavSatFix, "camera/fix")
        self._transforms = workspace.TransformSender(self)

    def _frames(self) -> Any:
        self._start_ns: int | None = None
        self._bag_poses = self._source.poses() if self._poses_from_bag else None
        return self._source

    def _publish(self, frame: Frame, stamp_ns: int) -> None:
        self._start_ns = frame.stamp_ns if self._start_ns is None else self._start_ns
        elapsed_ns = frame.stamp_ns - self._start_ns
        header = conversions.make_header(stamp_ns, f"{self.get_namespace()}/{self.settings.frame_id}".lstrip("/"))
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
        pose = self._bag_poses.at(frame.stamp_ns) if self._bag_poses else self._flight.pose_at(elapsed_ns)
        if pose is None:
            return
        message = conversions.to_pose_stamped(pose, Header(stamp=header.stamp, frame_id="map"))
        self._pose.publish(message)
        self._transforms.send(message, header.frame_id)
        if fix := self._flight.fix_at(elapsed_ns):
            self._fix.publish(NavSatFix(header=header, latitude=fix[0], longitude=fix[1], altitude=math.nan))

    def _camera(self, frame: Frame, elapsed_ns: int) -> Camera | None:
        camera = self._calibration
        if camera is None:
            return self._flight.camera_at(elapsed_ns, frame.width, frame.height)
        # Another shape means a crop, and nothing tells where it was taken.
        fits = math.isclose(camera.width / camera.height, frame.width / frame.height, rel_tol=0.01)
        sizes = (
            f"the calibration is for {camera.width}x{camera.height}, and the images are {frame.width}x{frame.height}"
        )
        self.report_fault("" if fits else sizes)
        return resized_camera(camera, frame.width, frame.height) if fits else None


def _stamp_of(frame: Frame) -> int:
    return frame.stamp_ns


def main() -> None:
    run_node(DroneCamera)


if __name__ == "__main__":
    main()
