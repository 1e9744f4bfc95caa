"""The mapper's subscriptions to its camera: calibration, poses and GPS fixes."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, NavSatFix

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.mapping.placement import (
    CAMERA_FIX_TOPIC,
    CAMERA_POSE_TOPIC,
    Mount,
    MountSettings,
    fitted_camera,
    origin_from_fix,
)
from crowd_nodes.media.bags.contents import message_pose
from crowd_nodes.media.flight.recording import Flight
from crowd_nodes.ros.base.connected import LOSSLESS_QUEUE, ConnectedNode
from crowd_nodes.ros.messages.conversions import stamp_ns

# A vehicle that restarts picks a new origin; less than this is the GPS's noise.
_NEW_ORIGIN_M = 15.0


@dataclass(frozen=True)
class FeedSettings(MountSettings):
    fix_topic: str = setting(CAMERA_FIX_TOPIC, "A NavSatFix topic of the same vehicle, to tie the map to the earth.")
    pose_wait_s: float = setting(2.0, "How long an image's points wait for the pose that follows them.", 0, 10)


class NotReceivedError(InputError):
    """What an image needs has not come, and may still."""


class View(NamedTuple):
    camera: Camera
    pose: Pose
    origin: GeoOrigin | None


class Placement:
    """What the settings say of the camera's place. Making one checks them."""

    def __init__(self, node: ConnectedNode[Any]) -> None:
        settings: FeedSettings = node.settings
        self.settings = settings
        self.mount = Mount(settings, node.resolve_topic_name(settings.pose_topic or CAMERA_POSE_TOPIC))
        stands_still = not settings.pose_topic and math.isfinite(settings.altitude + settings.pitch)
        self.fixed = Flight(settings) if stands_still else None


class CameraFeed:
    """Use it from the node's executor alone. `on_news` is called when an image that had no view may have one."""

    def __init__(self, node: ConnectedNode[Any], on_news: Callable[[], None]) -> None:
        self.frame_id = "map"
        self.poses_received = 0
        self._node, self._on_news = node, on_news
        self._infos: deque[CameraInfo] = deque(maxlen=2 * LOSSLESS_QUEUE)
        self._fixes: deque[NavSatFix] = deque(maxlen=LOSSLESS_QUEUE)
        self._poses = PoseHistory()
        self._origin: GeoOrigin | None = None
        pose_topic = node.settings.pose_topic or CAMERA_POSE_TOPIC
        self._info_topic = node.subscribe(CameraInfo, "camera/camera_info", self._add_info, watch=False).topic
        self._pose_input = node.subscribe_any(
            [(PoseStamped, pose_topic), (Odometry, pose_topic)], self._add_pose, False
        )
        node.subscribe(NavSatFix, node.settings.fix_topic, self._fixes.appendleft, watch=False)

    def expects_poses(self, placement: Placement) -> bool:
        return bool(self.poses_received or placement.fixed or placement.settings.pose_topic)

    def view(self, placement: Placement, image_stamp_ns: int, size: tuple[int, int], is_timed: bool) -> View:
        """An InputError names the topic that has not given what the image needs."""
        settings, fixed, pose, origin = placement.settings, placement.fixed, None, None
        if fixed and not (self.poses_received or self._node.count_publishers(self._pose_input.topic)):
            pose, origin = fixed.pose_at(0), fixed.origin
        if pose is None:
            pose = placement.mount.camera_pose(self._pose(image_stamp_ns))
            if not is_timed:
                raise InputError("the images' stamps stand still, so they cannot be matched with poses")
            # drone_camera's poses face north only if it also sends fixes.
            origin = (settings.origin if settings.pose_topic else None) or self._origin_from_fixes()
        return View(self._camera(image_stamp_ns, *size, settings.hfov), pose, origin)

    def _add_info(self, info: CameraInfo) -> None:
        self._infos.appendleft(info)
        self._on_news()

    def _add_pose(self, message: PoseStamped | Odometry) -> None:
        self._poses.add(stamp_ns(message.header), message_pose(message))
        self.frame_id = message.header.frame_id or "map"
        self.poses_received += 1
        self._on_news()

    def _camera(self, image_stamp_ns: int, width: int, height: int, hfov_deg: float) -> Camera:
        """The image's own calibration, as a zoom changes it; else the latest; else one from the field of view."""
        try:
            if not self._infos:
                raise NotReceivedError(f"nothing on {self._info_topic}, and no hfov is given")
            info = next((each for each in self._infos if stamp_ns(each.header) == image_stamp_ns), self._infos[0])
            return fitted_camera(camera_from_info(info, self._info_topic), width, height)
        except InputError:
            if math.isnan(hfov_deg):
                raise
            return Camera.from_hfov(width, height, hfov_deg)

    def _pose(self, image_stamp_ns: int) -> Pose:
        topic = self._pose_input.topic
        if conflict := self._pose_input.conflict:
            raise InputError(f"{topic}: {conflict}")
        if (newest_ns := self._poses.newest_ns) is None:
            raise NotReceivedError(f"no pose on {topic}; for a camera that stands still, give altitude and pitch")
        if (pose := self._poses.at(image_stamp_ns)) is None:
            late = "none as new as the image" if newest_ns < image_stamp_ns else "none close on both sides of it"
            raise NotReceivedError(f"no pose on {topic} at the image's stamp: {late}; do the clocks agree?")
        return pose

    def _origin_from_fixes(self) -> GeoOrigin | None:
        origins = (origin_from_fix(fix, self._poses.at(stamp_ns(fix.header))) for fix in self._fixes)
        if latest := next(filter(None, origins), None):
            self._fixes.clear()
            place = latest.latitude_deg, latest.longitude_deg
            if self._origin is None or np.linalg.norm(self._origin.to_metres(place)) > _NEW_ORIGIN_M:
                self._origin = latest
        return self._origin
