"""Where each frame of a recording was taken from, through which lens, and when."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from datetime import datetime

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import rectified_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.bag_view import BagLens, BagPath
from crowd_nodes.crowd.mapping.placement import Mount, MountSettings, fitted_camera
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.topics import is_rectified
from crowd_nodes.media.flight.opening import open_flight
from crowd_nodes.media.flight.settings import FlightSettings
from crowd_nodes.media.source import Source

_NO_LENS = "the lens is unknown: give hfov or a calibration"
_NO_POSE = "they take telemetry, a bag with poses, or altitude, pitch and hfov"


@dataclass(frozen=True)
class RecordingSettings(FlightSettings, MountSettings):
    """A bag's own poses and calibration serve unless telemetry, an altitude or a lens is given."""


class RecordedView:
    """What the user asked for and cannot have is an error; what was only found and is of no use is a note.

    `elapsed_ns` counts from the source's first frame. Ask in the order of the frames. Without `must_map`, a missing
    pose or lens is no fault, as another node may have it.
    """

    def __init__(
        self,
        settings: RecordingSettings,
        source: Source,
        calibration: Camera | None,
        must_map: bool = True,
    ) -> None:
        self._settings, self._calibration = settings, calibration
        self._flight = open_flight(settings, source)
        self._mount = (
            Mount(dataclasses.replace(settings, gimbal_topic=""), settings.telemetry) if self._flight.is_body else None
        )
        self._bag_path: BagPath | None = None
        self._bag_lens: BagLens | None = None
        self._is_rectified = isinstance(source, BagSource) and is_rectified(source.topic)
        self._counts_from_zero = not (source.is_bag or source.is_live)
        self.origin, self.notes = self._flight.origin, list(self._flight.notes)
        self.takeoff = self._flight.takeoff
        asked = bool(settings.telemetry or settings.pose_topic or settings.gimbal_topic)
        try:
            if isinstance(source, BagSource):
                self._use_bag(source)
            has_pose = self._flight.has_pose or self._bag_path
            has_lens = self._calibration or self._flight.has_lens or self._bag_lens
            self.can_map = bool(has_pose and has_lens)
            if must_map and not self.can_map:
                raise InputError(f"no ground positions: {self._lack(bool(has_pose), bool(has_lens))}")
        except InputError as error:
            if must_map and (asked or not math.isnan(settings.altitude)):
                raise InputError(f"{source.name}: {error}") from None
            self.can_map, self.origin = False, None
            if (fault := self._flight.fault) and fault in str(error):
                self.notes = [note for note in self.notes if fault not in note]
            self.notes.append(str(error))

    def _lack(self, has_pose: bool, has_lens: bool) -> str:
        """All that is missing, so that the user does not mend one thing only to be told of the next."""
        if has_pose:
            return _NO_LENS
        if not self._flight.fault:
            return _NO_POSE
        return self._flight.fault + ("" if has_lens else f". Also, {_NO_LENS}")

    def _use_bag(self, source: BagSource) -> None:
        lens_fault = None
        if not (self._calibration or self._flight.has_lens):
            try:
                self._bag_lens = BagLens.find(source)
            except InputError as error:
                lens_fault = error
        if not self._flight.has_pose and (path := BagPath.find(self._settings, source)):
            self._bag_path, self.origin = path, path.origin
            if self.origin is None:
                self.notes.append("latitude and longitude stay empty: give fix_topic, or those of the poses' origin")
        if lens_fault and (self._flight.has_pose or self._bag_path):
            raise lens_fault

    def at(self, frame: Frame, elapsed_ns: int) -> tuple[Camera, Pose]:
        """An InputError says why this frame has none."""
        if (pose := self.pose_at(frame, elapsed_ns)) is None:
            raise InputError("no pose is known at their time")
        if (camera := self.camera_at(frame, elapsed_ns)) is None:
            raise InputError(_NO_LENS)
        return camera, pose

    def pose_at(self, frame: Frame, elapsed_ns: int) -> Pose | None:
        """The optical frame's pose in the map."""
        if self._bag_path:
            return self._bag_path.at(frame.stamp_ns)
        pose = self._flight.pose_at(self._time_ns(frame, elapsed_ns))
        if pose and self._mount:
            return self._mount.camera_pose(pose)
        if pose and math.isnan(self._settings.altitude):
            return Pose(pose.position_m - (0, 0, self._settings.ground_z_m), pose.rotation)
        return pose

    def camera_at(self, frame: Frame, elapsed_ns: int) -> Camera | None:
        """The lens, if one is known. A calibration that does not fit the frame is an InputError."""
        calibration = self._bag_lens.at(frame.stamp_ns) if self._bag_lens else self._calibration
        if calibration:
            calibration = rectified_camera(calibration) if self._is_rectified else calibration
            calibration = fitted_camera(calibration, frame.width, frame.height)
        return self._flight.camera_at(self._time_ns(frame, elapsed_ns), frame.width, frame.height, calibration)

    def clock_at(self, frame: Frame, elapsed_ns: int) -> datetime | None:
        """The time of day, from the drone's records or the frame's stamp. It has no zone where none is known."""
        clock, zone = self._flight.clock_at(self._time_ns(frame, elapsed_ns)) or frame.clock, self._settings.zone
        if clock is None or zone is None:
            return clock
        return clock.astimezone(zone) if clock.tzinfo else clock.replace(tzinfo=zone)

    def _time_ns(self, frame: Frame, elapsed_ns: int) -> int:
        """A file's records count from its start, even if its first frames cannot be read."""
        return frame.stamp_ns if self._counts_from_zero else elapsed_ns
