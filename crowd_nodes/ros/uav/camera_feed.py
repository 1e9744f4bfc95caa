"""A node's subscriptions to its camera: calibration, poses and GPS fixes."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sensor_msgs.msg import CameraInfo, NavSatFix
from std_msgs.msg import Header

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info, rectified_camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import check_image_size
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.mapping.placement import CAMERA_POSE_TOPIC, Mount, MountSettings, fitted_camera, origin_from_fix
from crowd_nodes.media.bags.contents import message_gimbal, message_pose
from crowd_nodes.media.flight.recording import Flight
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.ros.base.connected import LOSSLESS_QUEUE, ConnectedNode
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.uav import pose_inputs
from crowd_nodes.ros.uav.pose_inputs import NotReceivedError, PoseInput, TopicPoses, TransformPoses

# A vehicle that restarts picks a new origin; less than this is the GPS's noise.
_NEW_ORIGIN_M = 15.0


@dataclass(frozen=True)
class FeedSettings(MountSettings):
    FIXED: ClassVar[tuple[str, ...]] = ("pose_topic", "fix_topic", "gimbal_topic", "map_frame")

    map_frame: str = setting("map", "With pose_topic /tf, the frame to map in. It is east, north, up.")
    pose_wait_s: float = setting(2.0, "How long an image's points wait for the pose that follows them.", 0, 10)


class View(NamedTuple):
    camera: Camera
    pose: Pose
    origin: GeoOrigin | None


class Placement:
    """What the node's settings say of the camera's place. Making one checks them."""

    def __init__(self, node: ConnectedNode[Any]) -> None:
        settings: FeedSettings = node.settings
        self.settings = settings
        self.pose_topic = node.resolve_topic_name(settings.pose_topic or CAMERA_POSE_TOPIC)
        stands_still = not settings.pose_topic and math.isfinite(settings.altitude + settings.pitch)
        self.fixed = Flight(settings) if stands_still else None
        # drone_camera is given the same altitude, and that is above the ground already.
        self.mount = Mount(dataclasses.replace(settings, ground_z_m=0.0) if stands_still else settings, self.pose_topic)


class CameraFeed:
    """Use it from the node's executor alone. `on_news` is called when an image that had no view may have one."""

    def __init__(
        self, node: ConnectedNode[Any], placement: Placement, on_news: Callable[[], None] = lambda: None
    ) -> None:
        settings, topic = placement.settings, placement.pose_topic
        self._node, self._on_news = node, on_news
        self._infos: deque[CameraInfo] = deque(maxlen=2 * LOSSLESS_QUEUE)
        self._fixes: deque[NavSatFix] = deque(maxlen=LOSSLESS_QUEUE)
        self._origin: GeoOrigin | None = None
        self._last_image_ns = 0
        self._info_topic = node.subscribe(CameraInfo, "camera/camera_info", self._add_info, watch=False).topic
        self.poses: PoseInput = (
            TransformPoses(node, settings.map_frame)
            if topic.endswith("/tf")
            else TopicPoses(node, topic, pose_inputs.POSE_KINDS, message_pose, on_news)
        )
        self._gimbal = None
        if settings.gimbal_topic and not topic.endswith(f"/{CAMERA_POSE_TOPIC}"):
            self._gimbal = TopicPoses(node, settings.gimbal_topic, pose_inputs.GIMBAL_KINDS, message_gimbal, on_news)

    def follow_fixes(self) -> None:
        """So that a view has an origin on the globe."""
        self._node.subscribe(NavSatFix, self._node.settings.fix_topic, self._fixes.appendleft, watch=False)

    def note_image(self, image: Header) -> None:
        """Call it as each image arrives, so that the poses follow a clock that goes back."""
        previous_ns, self._last_image_ns = self._last_image_ns, stamp_ns(image)
        if self._last_image_ns < previous_ns and isinstance(self.poses, TransformPoses):
            self.poses.forget()

    def expects_poses(self, placement: Placement) -> bool:
        return bool(placement.fixed or placement.settings.pose_topic or self.poses.newest_ns("") is not None)

    def progress(self, points: CrowdPoints) -> int | None:
        """The stamp up to which there are poses."""
        newest_ns = [each.newest_ns(points.header.frame_id) for each in (self.poses, self._gimbal) if each]
        return None if None in newest_ns else min(stamp or 0 for stamp in newest_ns)

    def view(self, placement: Placement, points: CrowdPoints, is_rectified: bool, is_timed: bool) -> View:
        """An InputError names the topic that has not given what the image needs."""
        check_image_size(points.image_width, points.image_height, "CrowdPoints")
        settings, fixed, pose, origin = placement.settings, placement.fixed, None, None
        if fixed and self.progress(points) is None and not self._node.count_publishers(placement.pose_topic):
            pose, origin = fixed.pose_at(0), fixed.origin
        if pose is None:
            image = stamp_ns(points.header), points.header.frame_id
            pose = placement.mount.camera_pose(self.poses.at(*image), self._gimbal.at(*image) if self._gimbal else None)
            if not is_timed:
                raise InputError("the images' stamps stand still, so they cannot be matched with poses")
            # drone_camera's poses face north only if it also sends fixes.
            origin = (settings.origin if settings.pose_topic else None) or self._origin_from_fixes(image[1])
        size = points.image_width, points.image_height
        return View(self.camera(points.header, size, is_rectified, settings.hfov), pose, origin)

    def recent_pose(self, placement: Placement, image: Header) -> Pose | None:
        """Notes the image, and does not wait for the pose after it. That is near enough to tell people's size."""
        self.note_image(image)

        def recent(poses: PoseInput) -> Pose:
            wanted_ns = stamp_ns(image)
            newest_ns = poses.newest_ns(image.frame_id) or wanted_ns
            is_recent = 0 < wanted_ns - newest_ns <= PoseHistory.MAX_GAP_NS
            return poses.at(newest_ns if is_recent else wanted_ns, image.frame_id)

        try:
            return placement.mount.camera_pose(recent(self.poses), recent(self._gimbal) if self._gimbal else None)
        except InputError:
            return None

    def _add_info(self, info: CameraInfo) -> None:
        self._infos.appendleft(info)
        self._on_news()

    def camera(self, image: Header, size: tuple[int, int], is_rectified: bool, hfov_deg: float) -> Camera:
        """The calibration in force at the image's stamp, as a zoom changes it; else one from the field of view.

        Any thread may call it.
        """
        infos = tuple(self._infos)
        try:
            if not infos:
                raise NotReceivedError(f"nothing on {self._info_topic}, and no hfov is given")
            info = next((each for each in infos if stamp_ns(each.header) <= stamp_ns(image)), infos[0])
            camera = camera_from_info(info, self._info_topic)
            return fitted_camera(rectified_camera(camera) if is_rectified else camera, *size)
        except InputError:
            if math.isnan(hfov_deg):
                raise
            return Camera.from_hfov(*size, hfov_deg)

    def _origin_from_fixes(self, image_frame_id: str) -> GeoOrigin | None:
        for fix in self._fixes:
            with contextlib.suppress(InputError):
                if latest := origin_from_fix(fix, self.poses.at(stamp_ns(fix.header), image_frame_id)):
                    self._fixes.clear()
                    place = latest.latitude_deg, latest.longitude_deg
                    if self._origin is None or np.linalg.norm(self._origin.to_metres(place)) > _NEW_ORIGIN_M:
                        self._origin = latest
                    break
        return self._origin
