"""The node that turns a stereo camera's images into rectified pairs under one stamp."""

from __future__ import annotations

import dataclasses
import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import setting
from crowd_nodes.media.bags.topics import beside, is_rectified
from crowd_nodes.msg import PairDetails
from crowd_nodes.ros.base.info_listener import InfoListener
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE, TRANSPORTS, ProcessingNode
from crowd_nodes.ros.base.pair_listener import DETAILS_TOPIC, INFO_TOPICS, RECTIFIED_TOPICS, PairListener
from crowd_nodes.ros.base.playback import Playback, PlaybackSettings
from crowd_nodes.ros.base.stamp_join import StampJoin
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.messages.boxes import to_pair_details
from crowd_nodes.ros.runtime.runner import run_node
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers
from crowd_nodes.stereo.pairs.sources import PairingSettings, open_pairs
from crowd_nodes.stereo.pipeline import rectifiers_for

OWN_FRAME_ID = "stereo_left_optical"
_HELD_PAIRS = 4


@dataclass(frozen=True)
class StereoCaptureSettings(PlaybackSettings, RectificationSettings, PairingSettings):
    left: str = setting(
        "",
        "The left camera: a device, stream, video, folder or BAG#/topic. Without `right`, a side-by-side source or "
        "a bag of both cameras. Empty to listen on the topics.",
    )
    right: str = setting("", "The right camera, of the same kind.")
    calibration: str = setting("", "The calibration's file or folder. Empty to take the cameras' camera_info.")
    second_calibration: str = setting("", "The right camera's file, or OpenCV's extrinsics.")
    fps: float = setting(math.nan, "Makes folders a sequence at this rate.", 0.001, 1000)
    left_topic: str = setting("left/image_raw", "The left camera's image topic; its camera_info stands beside it.")
    right_topic: str = setting("right/image_raw", "The right one's. The same as left_topic for side-by-side images.")
    transport: str = setting(
        "auto", "Which image topics to take; auto is raw if those are published.", choices=TRANSPORTS
    )
    frame_id: str = setting(
        "", f"The left optical frame. Empty for the images' own, or else {OWN_FRAME_ID} under the namespace."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.right and not self.left:
            raise InputError("right is given without left")

    @property
    def calibration_files(self) -> list[Path]:
        return [Path(name).expanduser() for name in (self.calibration, self.second_calibration) if name]


class StereoCapture(ProcessingNode[StereoCaptureSettings]):
    NAME = "stereo_capture"
    SETTINGS = StereoCaptureSettings
    FIXED = ("left", "right", "left_topic", "right_topic", "transport", "max_skew")

    def build(self) -> None:
        settings, files = self.settings, self.settings.calibration_files
        if settings.left:
            source = open_pairs(settings.left, settings.right, settings, settings.fps)
            self._rectifiers = rectifiers_for(source, files, settings)
            self.playback = Playback(
                self,
                settings,
                [source],
                items=lambda: source,
                stamp_of=lambda frame: frame.stamp_ns,
                publish=self._publish,
                ack_topic="stereo/ack",
            )
            return
        if settings.left_topic == settings.right_topic and not files:
            raise InputError(f"{settings.left_topic}: a side-by-side topic needs calibration files")
        rectified = settings.rectified or is_rectified(self.resolve_topic_name(settings.left_topic))
        self._rectifiers = Rectifiers(files, dataclasses.replace(settings, rectified=rectified))

    def connect(self) -> None:
        self._details = self.publisher(PairDetails, DETAILS_TOPIC)
        self._infos = [self.publisher(CameraInfo, topic) for topic in INFO_TOPICS]
        self._images = [self.publisher(Image, topic) for topic in RECTIFIED_TOPICS]
        if not self.settings.left:
            self._listen_to_cameras()

    def process(self, job: tuple[dict[str, Any], CameraInfos | None]) -> None:
        parts, infos = job
        images = parts["images"]
        frames = [conversions.to_frame(image, topic) for image, topic in zip(images, self._topics, strict=False)]
        raw = StereoFrame.of(*frames) if len(frames) == 2 else StereoFrame.side_by_side(frames[0], self._topics[0])
        raw = dataclasses.replace(raw, infos=infos).with_details(parts.get("details", PairDetails()))
        self._publish(raw, raw.stamp_ns, images[0].header.frame_id)

    def _listen_to_cameras(self) -> None:
        given = (self.settings.left_topic, self.settings.right_topic)
        left, right = self._topics = [self.resolve_topic_name(topic).removesuffix("/compressed") for topic in given]
        infos = (beside(left, "camera_info"), beside(right, "camera_info"))
        if clashes := set(infos) & set(map(self.resolve_topic_name, INFO_TOPICS)):
            raise InputError(f"{min(clashes)} is the camera's topic and this node's too: give the graph a namespace")
        capacity = LOSSLESS_QUEUE if self.common.lossless else _HELD_PAIRS
        self._held: deque[dict[str, Any]] = deque(maxlen=capacity)
        self._join = StampJoin(capacity)
        # Pairs that have been through this node before, as in a replayed bag, hide their skew under one stamp.
        self._details_topic = left.replace(RECTIFIED_TOPICS[0], DETAILS_TOPIC) if RECTIFIED_TOPICS[0] in left else ""
        if self._details_topic:
            self.subscribe(PairDetails, self._details_topic, lambda each: self._add("details", each, each), watch=False)
        self._camera_infos = InfoListener(self, infos, lambda _side, _info: self._release())
        if left == right:
            self.subscribe_image(left, self._hold, self.settings.transport)
        else:
            PairListener(self, (left, right), self._hold, self.settings.max_skew, self.settings.transport)

    def _hold(self, *images: Any) -> None:
        self._add("images", images, images[0])

    def _add(self, name: str, part: Any, stamped: Any) -> None:
        has_details = self._details_topic and self.count_publishers(self._details_topic)
        needed = ["images", "details"] if has_details else ["images"]
        if parts := self._join.add(conversions.stamp_ns(stamped.header), name, part, needed):
            self._held.append(parts)
            self._release()
        lost = "images" in self._join.overflowed
        self.report_fault(f"nothing came on {self._details_topic} under the images' stamps" if lost else "", "join")

    def _release(self) -> None:
        """A camera's first images may overtake its first camera_info, so they wait for it."""
        missing = "" if self.settings.calibration_files else self._camera_infos.missing
        self.report_fault(missing if self._held else "", "calibration")
        while self._held and not missing:
            parts = self._held.popleft()
            self.submit((parts, self._camera_infos.newest), parts["images"][0].header)

    def _publish(self, raw: StereoFrame, stamp_ns: int, given_frame_id: str = "") -> None:
        rectifier = self._rectifiers.for_frame(raw)
        pair = rectifier.pair(raw)
        own_frame_id = f"{self.get_namespace()}/{OWN_FRAME_ID}".lstrip("/")
        header = conversions.make_header(stamp_ns, self.settings.frame_id or given_frame_id or own_frame_id)
        self._details.publish(to_pair_details(pair, header))
        for publisher, camera in zip(self._infos, rectifier.rig.cameras(), strict=True):
            publisher.publish(conversions.to_camera_info(camera, header))
        right = np.zeros_like(pair.image) if pair.right is None else pair.right
        for publisher, image in zip(self._images, (pair.image, right), strict=True):
            publisher.publish(conversions.to_image(image, header))
        self.report("skew_ms", pair.skew_ns / 1e6)


def main() -> None:
    run_node(StereoCapture)


if __name__ == "__main__":
    main()
