"""Where stereo_capture takes its images and its calibration from."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import setting
from crowd_nodes.ros.base.node import TRANSPORTS
from crowd_nodes.ros.base.playback import PlaybackSettings
from crowd_nodes.ros.ground.camera_input import CameraTopics
from crowd_nodes.ros.ground.topics import OWN_FRAME_ID
from crowd_nodes.stereo.pairs.rectification import RectificationSettings
from crowd_nodes.stereo.pairs.sources import PairingSettings


@dataclass(frozen=True)
class StereoCaptureSettings(PlaybackSettings, RectificationSettings, PairingSettings):
    left: str = setting(
        "",
        "The left or colour camera: a device, stream, video, folder or BAG#/topic. Alone, a side-by-side source or "
        "a bag of both cameras. Empty to subscribe to the topics.",
    )
    right: str = setting("", "The right camera, of the same kind.")
    depth: str = setting("", "In place of `right`: a folder or bag of depth images that are aligned to `left`.")
    calibration: str = setting("", "The calibration's file or folder. Empty to take the cameras' camera_info.")
    second_calibration: str = setting("", "The right camera's file, or OpenCV's extrinsics.")
    fps: float = setting(math.nan, "Makes folders a sequence at this rate.", 0.001, 1000)
    left_topic: str = setting("left/image_raw", "The left or colour image topic; its camera_info stands beside it.")
    right_topic: str = setting("right/image_raw", "The right one. The same as left_topic for side-by-side images.")
    depth_topic: str = setting("", "In place of right_topic: depth that is aligned to the images of left_topic.")
    transport: str = setting(
        "auto", "Which image topics to take; auto is raw if those are published.", choices=TRANSPORTS
    )
    frame_id: str = setting(
        "", f"The left optical frame. Empty for the images' own, or else {OWN_FRAME_ID} under the namespace."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.right or self.depth) and not self.left:
            raise InputError(f"{'right' if self.right else 'depth'} is given without left")
        if not (self.left or self.calibration_files) and self.left_topic == self.camera_topics.second:
            raise InputError(f"{self.left_topic}: a side-by-side topic needs calibration files")

    @property
    def calibration_files(self) -> list[Path]:
        return [Path(name).expanduser() for name in (self.calibration, self.second_calibration) if name]

    @property
    def camera_topics(self) -> CameraTopics:
        return CameraTopics(
            self.left_topic, self.depth_topic or self.right_topic, bool(self.depth_topic), self.transport
        )
