"""What the mapper has heard of its camera: calibration, poses and GPS fixes."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, NavSatFix

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.crowd.mapping.placement import fitted_camera, origin_from_fix
from crowd_nodes.media.bags.contents import message_pose
from crowd_nodes.ros.messages.conversions import stamp_ns

# A vehicle that restarts picks a new origin; less than this is the GPS's noise.
_NEW_ORIGIN_M = 15.0


class CameraFeed:
    """Use it from the node's executor alone. What it cannot answer is an InputError that names the topic."""

    def __init__(self, info_topic: str, pose_topic: str) -> None:
        self.info_topic, self.pose_topic = info_topic, pose_topic
        self.frame_id = "map"
        self._infos: deque[CameraInfo] = deque(maxlen=100)
        self._fixes: deque[NavSatFix] = deque(maxlen=10)
        self._poses = PoseHistory()
        self._origin: GeoOrigin | None = None

    @property
    def has_poses(self) -> bool:
        return self._poses.newest_ns is not None

    def add_info(self, info: CameraInfo) -> None:
        self._infos.appendleft(info)

    def add_fix(self, fix: NavSatFix) -> None:
        self._fixes.appendleft(fix)

    def add_pose(self, message: PoseStamped | Odometry) -> None:
        self._poses.add(stamp_ns(message.header), message_pose(message))
        self.frame_id = message.header.frame_id or "map"

    def camera(self, image_stamp_ns: int, width: int, height: int, hfov_deg: float) -> Camera:
        """The image's own calibration, as a zoom changes it; else the latest; else one from the field of view."""
        try:
            if not self._infos:
                raise InputError(f"nothing on {self.info_topic}, and no hfov is given")
            info = next((each for each in self._infos if stamp_ns(each.header) == image_stamp_ns), self._infos[0])
            return fitted_camera(camera_from_info(info, self.info_topic), width, height)
        except InputError:
            if math.isnan(hfov_deg):
                raise
            return Camera.from_hfov(width, height, hfov_deg)

    def pose(self, image_stamp_ns: int) -> Pose:
        if (newest_ns := self._poses.newest_ns) is None:
            raise InputError(f"no pose on {self.pose_topic}; for a camera that stands still, give altitude and pitch")
        if (pose := self._poses.at(image_stamp_ns)) is None:
            late = "none as new as the image" if newest_ns < image_stamp_ns else "none close on both sides of it"
            raise InputError(f"no pose on {self.pose_topic} at the image's stamp: {late}; do the clocks agree?")
        return pose

    def origin(self) -> GeoOrigin | None:
        origins = (origin_from_fix(fix, self._poses.at(stamp_ns(fix.header))) for fix in self._fixes)
        if latest := next(filter(None, origins), None):
            self._fixes.clear()
            place = latest.latitude_deg, latest.longitude_deg
            if self._origin is None or np.linalg.norm(self._origin.to_metres(place)) > _NEW_ORIGIN_M:
                self._origin = latest
        return self._origin
