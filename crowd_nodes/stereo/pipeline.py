"""Raw pair -> rectified pair -> person boxes -> verdicts.

Each step is an object of its own, because each runs in its own node. `StereoPipeline` chains the same objects.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.calibration.stereo_pair import rigid_transform
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.pose import Pose, body_from_optical
from crowd_nodes.common.settings import setting
from crowd_nodes.detection.detector import Detector, DetectorSettings, load_detector
from crowd_nodes.media.visibility.health import PictureHealth
from crowd_nodes.stereo.cloud import Cloud
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers
from crowd_nodes.stereo.pairs.sources import PairingSettings, StereoSource
from crowd_nodes.stereo.paper.svm import LinearSvm
from crowd_nodes.stereo.verifier import Verification, Verifier, VerifierSettings


@dataclass(frozen=True)
class JudgeSettings(VerifierSettings):
    """The mount matters only with odometry, to tell the robot's motion from people's."""

    camera_x: float = setting(0.0, "How far the left camera is ahead of the robot's origin, in metres.", -20, 20)
    camera_y: float = setting(0.0, "How far it is to the left of that origin, in metres.", -20, 20)
    camera_z: float = setting(1.0, "How far it is above that origin, in metres.", -20, 20)
    camera_yaw: float = setting(0.0, "How far it is turned to the left of straight ahead, in degrees.", -180, 180)
    camera_pitch: float = setting(0.0, "How far it is tilted up, in degrees.", -90, 90)

    @property
    def mount(self) -> Pose:
        """The left optical frame on the robot's body."""
        position_m = np.array([self.camera_x, self.camera_y, self.camera_z])
        return Pose(position_m, body_from_optical(-self.camera_yaw, self.camera_pitch))


@dataclass(frozen=True)
class StereoSettings(JudgeSettings, DetectorSettings, RectificationSettings, PairingSettings):
    """All that a run without ROS takes."""


@dataclass(frozen=True, eq=False)
class Detections:
    """The boxes in one image. With a fault, having none does not mean that nobody is there."""

    boxes: Boxes
    fault: str = ""


@dataclass(frozen=True, eq=False)
class StereoResult:
    """A rectified pair, its rig, and what was found in it."""

    frame: StereoFrame
    rig: RectifiedRig
    verification: Verification


class Finder:
    """Finds the people in one camera's pictures, and notices when that camera is blind."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._health = PictureHealth()

    def find(self, frame: Frame) -> Detections:
        return Detections(self._detector.detect(frame.image), self._health.check(frame))


class Judge:
    """Gives verdicts on the rectified pairs of one stream, and none while either camera is blind."""

    def __init__(self, settings: JudgeSettings) -> None:
        if settings.svm:
            LinearSvm.read(Path(settings.svm))  # A bad file is refused now, not at the first pair.
        self.needs_right_boxes = settings.method == "paper"
        self._settings = settings
        self._right_health = PictureHealth()
        self._verifier: Verifier | None = None

    def judge(
        self,
        frame: StereoFrame,
        rig: RectifiedRig,
        left: Detections,
        right_boxes: Boxes | None = None,
    ) -> Verification:
        if self._verifier is None or self._verifier.rig != rig:
            self._verifier = Verifier(self._settings, rig)
        right = frame.right_frame()
        right_fault = "the image is missing" if right is None else self._right_health.check(right)
        faults = [f"{side} camera: {fault}" for side, fault in (("left", left.fault), ("right", right_fault)) if fault]
        if right is None or faults:
            # A poster may be swapped for a person while nobody can see it.
            self._verifier.reset()
            return unverified(left.boxes, "; ".join(faults))
        return self._verifier.verify(
            frame.image,
            right.image,
            left.boxes,
            stamp_ns=None if frame.is_still else frame.stamp_ns,
            skew_s=frame.skew_ns / 1e9,
            right_boxes=right_boxes,
            odom_from_camera=None
            if frame.body_pose is None
            else _matrix(frame.body_pose) @ _matrix(self._settings.mount),
        )


class StereoPipeline:
    """The whole ground graph without ROS. It keeps tracks, so use one for each stream."""

    def __init__(self, settings: StereoSettings, rectifiers: Rectifiers) -> None:
        self._rectifiers = rectifiers
        self._judge = Judge(settings)
        self._detector = load_detector(settings)
        self._finder = Finder(self._detector)

    def process(self, raw: StereoFrame) -> StereoResult:
        rectifier = self._rectifiers.for_frame(raw)
        frame = rectifier.pair(raw)
        right_boxes = None
        if self._judge.needs_right_boxes and frame.right is not None:
            right_boxes = self._detector.detect(frame.right)
        verification = self._judge.judge(frame, rectifier.rig, self._finder.find(frame), right_boxes)
        return StereoResult(frame, rectifier.rig, verification)


def rectifiers_for(source: StereoSource, files: Sequence[Path], settings: RectificationSettings) -> Rectifiers:
    """From the calibration files or, with none, from the calibration that the source brings."""
    if not (files or source.brings_calibration):
        raise InputError(f"{source.name}: the calibration is missing: give its files, or make them with `calibrate`")
    return Rectifiers(files, dataclasses.replace(settings, rectified=settings.rectified or source.is_rectified))


def unverified(boxes: Boxes, fault: str) -> Verification:
    """Every box UNKNOWN, for the same reason."""
    unknown = dataclasses.replace(Boxes.of(boxes.xyxy, boxes.score), reason=np.full(len(boxes), fault, object))
    return Verification(unknown, (Cloud(),) * len(boxes), fault)


def _matrix(pose: Pose) -> Array:
    return rigid_transform(pose.rotation.as_matrix(), pose.position_m)
