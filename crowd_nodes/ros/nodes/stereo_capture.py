"""The node that turns a stereo or depth camera's images into synchronised, rectified pairs."""

from __future__ import annotations

import dataclasses

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.topics import is_rectified
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.base.playback import Playback
from crowd_nodes.ros.ground.camera_input import CameraInput, CameraMessages
from crowd_nodes.ros.ground.capture_settings import StereoCaptureSettings
from crowd_nodes.ros.ground.capture_topics import CaptureTopics
from crowd_nodes.ros.ground.topics import ACK_TOPIC, INFO_TOPICS, OWN_FRAME_ID
from crowd_nodes.ros.messages.conversions import make_header
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.stereo.depth.sources import open_cameras
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import Rectifiers
from crowd_nodes.stereo.pipeline import rectifiers_for


class StereoCapture(ProcessingNode[StereoCaptureSettings]):
    NAME = "stereo_capture"
    SETTINGS = StereoCaptureSettings
    FIXED = ("left", "right", "depth", "left_topic", "right_topic", "depth_topic", "transport", "max_skew")

    def build(self) -> None:
        settings, files = self.settings, self.settings.calibration_files
        if settings.left:
            source = open_cameras(settings.left, settings.right, settings.depth, settings, settings.fps)
            self._rectifiers = rectifiers_for(source, files, settings)
            self.playback = Playback(
                self, settings, [source], lambda: source, lambda frame: frame.stamp_ns, self._publish, ACK_TOPIC
            )
        else:
            rectified = settings.rectified or is_rectified(self.resolve_topic_name(settings.left_topic))
            self._rectifiers = Rectifiers(files, dataclasses.replace(settings, rectified=rectified))

    def connect(self) -> None:
        self._topics = CaptureTopics(self)
        if not self.settings.left:
            self._cameras = CameraInput(
                self,
                self.settings.camera_topics,
                self.settings.max_skew,
                deliver=lambda messages: self.submit(messages, messages.header),
                needs_infos=lambda: not self.settings.calibration_files,
            )
            self._cameras.subscribe()
            if clashes := set(self._cameras.info_topics) & set(map(self.resolve_topic_name, INFO_TOPICS)):
                raise InputError(
                    f"{min(clashes)} is the camera's topic and this node's too: give the graph a namespace"
                )

    def process(self, messages: CameraMessages) -> None:
        if messages.missing:
            raise InputError(messages.missing)
        raw = self._cameras.frame(messages, checks_alignment=not self.settings.frame_id)
        self._publish(raw, raw.stamp_ns, messages.header.frame_id)

    def _publish(self, raw: StereoFrame, stamp_ns: int, given_frame_id: str = "") -> None:
        rectifier = self._rectifiers.for_frame(raw)
        frame_id = self.settings.frame_id or given_frame_id or f"{self.get_namespace()}/{OWN_FRAME_ID}".lstrip("/")
        self._topics.publish(rectifier.pair(raw), rectifier.rig, make_header(stamp_ns, frame_id))


def main() -> None:
    run_node(StereoCapture)


if __name__ == "__main__":
    main()
