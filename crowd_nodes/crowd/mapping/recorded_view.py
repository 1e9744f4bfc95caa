"""Where each frame of a recording was taken from, and through which lens."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.placement import (
    CAMERA_FIX_TOPIC,
    CAMERA_POSE_TOPIC,
    Mount,
    MountSettings,
    fitted_camera,
    origin_from_fix,
)
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.poses import BagPoses
from crowd_nodes.media.flight.recording import FlightSettings, open_flight
from crowd_nodes.media.source import Source

_NO_LENS = "the lens is unknown: give hfov or a calibration"
_NO_POSE = "no ground positions: they take telemetry, a bag with poses, or altitude, pitch and hfov"


@dataclass(frozen=True)
class RecordingSettings(FlightSettings, MountSettings):
    """A bag's own poses and calibration serve unless telemetry, an altitude or a lens is given."""


class RecordedView:
    """What the user asked for and cannot have is an error; what was only found and is of no use is a note."""

    def __init__(self, settings: RecordingSettings, address: str, source: Source, calibration: Camera | None) -> None:
        self._flight = open_flight(settings, address)
        self._calibration = calibration
        self._bag_poses: tuple[BagPoses, Mount] | None = None
        self.origin, self.notes = self._flight.origin, list(self._flight.notes)
        asked = bool(settings.telemetry or settings.pose_topic) or not math.isnan(settings.altitude)
        try:
            if isinstance(source, BagSource):
                self._use_bag(settings, source)
            if not (self._flight.has_pose or self._bag_poses):
                raise InputError(_NO_POSE)
            if not (self._calibration or self._flight.has_lens):
                raise InputError(f"no ground positions: {_NO_LENS}")
            self.can_map = True
        except InputError as error:
            if asked:
                raise InputError(f"{source.name}: {error}") from None
            self.can_map, self.origin = False, None
            self.notes.append(str(error))

    def _use_bag(self, settings: RecordingSettings, source: BagSource) -> None:
        if not self._flight.has_pose and (poses := source.poses(settings.pose_topic)):
            self._bag_poses = poses, Mount(settings, poses.topic)
            self.origin = settings.origin or _recorded_origin(source, poses.topic)
            if self.origin is None:
                self.notes.append("latitude and longitude stay empty: give those of the origin of the bag's poses")
        if (self._flight.has_pose or self._bag_poses) and not (self._calibration or self._flight.has_lens):
            self._calibration = source.camera()

    def at(self, frame: Frame, elapsed_ns: int) -> tuple[Camera, Pose]:
        """An InputError says why this frame has none."""
        if (pose := self.pose_at(frame, elapsed_ns)) is None:
            raise InputError("no pose is known at their time")
        if (camera := self.camera_at(frame, elapsed_ns)) is None:
            raise InputError(_NO_LENS)
        return camera, pose

    def pose_at(self, frame: Frame, elapsed_ns: int) -> Pose | None:
        """The optical frame's pose in the map. `elapsed_ns` counts from the source's first frame."""
        if self._bag_poses:
            poses, mount = self._bag_poses
            logged = poses.at(frame.stamp_ns)
            return logged and mount.camera_pose(logged)
        return self._flight.pose_at(elapsed_ns)

    def camera_at(self, frame: Frame, elapsed_ns: int) -> Camera | None:
        """The lens, if one is known. A calibration that does not fit the frame is an InputError."""
        if self._calibration:
            return fitted_camera(self._calibration, frame.width, frame.height)
        return self._flight.camera_at(elapsed_ns, frame.width, frame.height)

    def clock_at(self, frame: Frame, elapsed_ns: int) -> datetime | None:
        """The time of day, from the frame itself or from the drone's records."""
        return frame.clock


def _recorded_origin(source: BagSource, pose_topic: str) -> GeoOrigin | None:
    """From the fixes that drone_camera publishes beside its poses."""
    fix_topic = pose_topic.removesuffix(CAMERA_POSE_TOPIC) + CAMERA_FIX_TOPIC
    first = next(source.bag.messages(fix_topic), None) if fix_topic in source.bag.topics else None
    if first is None:
        return None
    return origin_from_fix(first.message, BagPoses(source.bag, pose_topic).at(first.stamp_ns))
