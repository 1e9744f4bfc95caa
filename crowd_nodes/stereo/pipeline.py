"""Raw pair -> rectified pair -> person boxes -> verdicts.

Each step is an object of its own, because each runs in its own node. `StereoPipeline` chains the same objects.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.calibration.stereo_pair import rigid_transform
from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.overlap import map_ahead
from crowd_nodes.common.pose import Pose, body_from_optical
from crowd_nodes.common.settings import setting
from crowd_nodes.detection.detector import DetectorSettings
from crowd_nodes.detection.stream import BlindnessWatch, Detections, StreamDetector
from crowd_nodes.stereo.depth.covers import cover_fault
from crowd_nodes.stereo.depth.freezing import DepthFreezeWatch
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.pairs.rectification import RectificationSettings, Rectifiers
from crowd_nodes.stereo.pairs.sources import PairingSettings, StereoSource
from crowd_nodes.stereo.paper.svm import LinearSvm
from crowd_nodes.stereo.tracks import Tracker
from crowd_nodes.stereo.verifier import Verification, Verifier, VerifierSettings

# Enough for the detector to go on while all tracks are measured anew.
_PAIRS_AHEAD = 4


@dataclass(frozen=True)
class StreamVerifierSettings(VerifierSettings):
    """The mount serves where TF gives none. With odometry, it tells the robot's motion from people's."""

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
class StereoSettings(StreamVerifierSettings, DetectorSettings, RectificationSettings, PairingSettings):
    """All that a run without ROS takes."""


@dataclass(frozen=True, eq=False)
class StereoResult:
    """A rectified pair, its rig, and what was found in it."""

    frame: StereoFrame
    rig: RectifiedRig
    verification: Verification


class _Detected(NamedTuple):
    frame: StereoFrame
    rig: RectifiedRig
    left: Detections
    right_boxes: Boxes | None


class StreamVerifier:
    """Verifies the rectified pairs of one stream, and gives no verdict while either camera is blind."""

    def __init__(self, settings: StreamVerifierSettings, earlier: StreamVerifier | None = None) -> None:
        """After an `earlier` one of other settings, track numbers go on from where it stopped."""
        if settings.svm:
            LinearSvm.read(Path(settings.svm))  # A bad file is refused now, not at the first pair.
        self.needs_right_boxes = settings.method == "paper"
        self._settings = settings
        self._right_watch = BlindnessWatch()
        self._depth_watch = DepthFreezeWatch()
        self._tracker: Tracker = earlier._tracker if earlier else Tracker()
        self._verifier: Verifier | None = None

    def verify(
        self, frame: StereoFrame, rig: RectifiedRig, left: Detections, right_boxes: Boxes | None = None
    ) -> Verification:
        if self._verifier is None or self._verifier.rig != rig:
            self._verifier = Verifier(self._settings, rig, self._tracker)
        elif frame.restarts:
            self._verifier.reset()
        right_fault = functools.partial(self._right_fault, frame)
        faults = filter(None, (f"left camera: {left.fault}", right_fault())) if left.fault else ()
        mount = frame.mount or self._settings.mount
        found = self._verifier.verify(
            frame.image,
            frame.depth if rig.is_depth_camera else frame.right,
            left.boxes,
            time_s=None if frame.is_still else frame.time_s,
            skew_s=frame.skew_ns / 1e9,
            right_boxes=right_boxes,
            odom_from_camera=None if frame.body_pose is None else _matrix(frame.body_pose) @ _matrix(mount),
            fault=frame.fault or "; ".join(faults) or self._depth_watch.fault(frame) or cover_fault(frame),
            right_fault=right_fault,
        )
        return found if frame.is_timed else dataclasses.replace(found, motion=found.motion.without_velocity())

    def _right_fault(self, frame: StereoFrame) -> str:
        right = frame.right_frame()
        fault = "" if right is None else self._right_watch.fault(right)
        return fault and f"right camera: {fault}"


class StereoPipeline:
    """The whole ground graph without ROS. It keeps tracks, so use one for each stream."""

    def __init__(self, settings: StereoSettings, rectifiers: Rectifiers) -> None:
        self._rectifiers = rectifiers
        self._verifier = StreamVerifier(settings)
        self._detector = StreamDetector(settings)

    def process(self, raw: StereoFrame) -> StereoResult:
        return self._verify(self._detect(raw))

    def process_all(self, source: Iterable[StereoFrame]) -> Iterator[StereoResult]:
        """The same results, sooner: the detector works on each pair while the one before is verified.

        A result waits for the next pair, so this suits recordings and not live cameras.
        """
        return map(self._verify, map_ahead(self._detect, source, _PAIRS_AHEAD))

    def _detect(self, raw: StereoFrame) -> _Detected:
        rectifier = self._rectifiers.for_frame(raw)
        frame = rectifier.pair(raw)
        right_boxes = None
        if self._verifier.needs_right_boxes and frame.right is not None:
            right_boxes = self._detector.model.detect(frame.right)
        return _Detected(frame, rectifier.rig, self._detector.detect(frame), right_boxes)

    def _verify(self, detected: _Detected) -> StereoResult:
        return StereoResult(detected.frame, detected.rig, self._verifier.verify(*detected))


def rectifiers_for(source: StereoSource, files: Sequence[Path], settings: RectificationSettings) -> Rectifiers:
    """From the calibration files or, with none, from the calibration that the source brings."""
    if not (files or source.brings_calibration):
        raise InputError(f"{source.name}: the calibration is missing: give its files, or make them with `calibrate`")
    return Rectifiers(files, dataclasses.replace(settings, rectified=settings.rectified or source.is_rectified))


def _matrix(pose: Pose) -> Array:
    return rigid_transform(pose.rotation.as_matrix(), pose.position_m)
