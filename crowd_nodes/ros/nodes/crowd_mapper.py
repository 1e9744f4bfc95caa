"""The node that puts the localizer's points on the ground, and watches zones."""

from __future__ import annotations

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo, NavSatFix, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import check_image_size
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.mapping.mapper import GroundResult, Mapper, MapperSettings, Observation
from crowd_nodes.crowd.mapping.placement import CAMERA_FIX_TOPIC, CAMERA_POSE_TOPIC, Mount, MountSettings
from crowd_nodes.media.flight.recording import Flight
from crowd_nodes.msg import CrowdPoints, GroundPoints, ZoneStates
from crowd_nodes.ros.base.camera_feed import CameraFeed
from crowd_nodes.ros.base.node import LOSSLESS_QUEUE, ProcessingNode
from crowd_nodes.ros.messages import ground as ground_messages
from crowd_nodes.ros.messages import markers as crowd_markers
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.runtime.runner import run_node

_INFO_TOPIC = "camera/camera_info"


@dataclass(frozen=True)
class CrowdMapperSettings(MapperSettings, MountSettings):
    fix_topic: str = setting(CAMERA_FIX_TOPIC, "A NavSatFix topic of the same vehicle, to tie the map to the earth.")
    pose_wait_s: float = setting(0.5, "How long an image's points wait for a pose that is late.", 0, 10)


@dataclass(frozen=True)
class _Job:
    """Points with their camera and its pose, or with the reason why they have none."""

    header: Header
    observation: Observation
    view: tuple[Camera, Pose, GeoOrigin | None] | str


class CrowdMapper(ProcessingNode[CrowdMapperSettings]):
    NAME = "crowd_mapper"
    SETTINGS = CrowdMapperSettings
    ACK_TOPIC = "camera/ack"
    QUEUE = LOSSLESS_QUEUE
    FIXED = ("pose_topic", "fix_topic")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._mapper: Mapper | None = None
        self._waiting: deque[tuple[float, CrowdPoints, Observation]] = deque()
        self._last_stamp_ns: int | None = None
        self.create_timer(0.1, self._release, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def build(self) -> None:
        settings, old = self.settings, self._mapper
        mount = Mount(settings, self.resolve_topic_name(settings.pose_topic or CAMERA_POSE_TOPIC))
        changed = {name for name in settings.rules() if old and _differs(settings, old.settings, name)}
        # A new gimbal angle keeps alerts and crossings. Setting `zones`, even to the same name, reads the file again.
        if old and changed and changed.isdisjoint(MapperSettings.rules()):
            old.settings = settings
        else:
            self._mapper = Mapper(settings)
        self._mount = mount
        stands_still = not settings.pose_topic and math.isfinite(settings.altitude + settings.pitch)
        self._fixed = Flight(settings) if stands_still else None

    def connect(self) -> None:
        pose_topic = self.settings.pose_topic or CAMERA_POSE_TOPIC
        self._feed = CameraFeed(self.resolve_topic_name(_INFO_TOPIC), self.resolve_topic_name(pose_topic))
        self._zones = self.publisher(ZoneStates, "crowd/zones")
        self._cloud = self.publisher(PointCloud2, "crowd/cloud")
        self._density = self.publisher(OccupancyGrid, "crowd/density")
        self._markers = self.publisher(MarkerArray, "crowd/markers")
        self.subscribe(CameraInfo, _INFO_TOPIC, self._feed.add_info, watch=False)
        self.subscribe(NavSatFix, self.settings.fix_topic, self._feed.add_fix, watch=False)
        either = [(PoseStamped, pose_topic), (Odometry, pose_topic)]
        self.subscribe_any(either, self._on_pose, watch=False)
        self.subscribe(CrowdPoints, "crowd/points", self._on_points)
        self._ground = self.publisher(GroundPoints, "crowd/ground")

    @property
    def idle(self) -> bool:
        return not self._waiting and super().idle

    @property
    def _expects_poses(self) -> bool:
        return bool(self._feed.has_poses or self._fixed or self.settings.pose_topic)

    def _on_pose(self, message: PoseStamped | Odometry) -> None:
        self._feed.add_pose(message)
        self._release()

    def _on_points(self, message: CrowdPoints) -> None:
        observation = ground_messages.to_observation(message)
        self._waiting.append((time.monotonic() + self.settings.pose_wait_s, message, observation))
        self._release()

    def _release(self) -> None:
        """Submit, in order, the points whose camera and pose have come or will not."""
        while self._waiting:
            deadline_s, message, observation = self._waiting[0]
            try:
                view: tuple[Camera, Pose, GeoOrigin | None] | str = self._view(message)
            except InputError as error:
                may_come = self._expects_poses or self._last_stamp_ns is None
                if may_come and time.monotonic() < deadline_s and len(self._waiting) < LOSSLESS_QUEUE:
                    return
                view = str(error)
            self._last_stamp_ns = observation.stamp_ns
            self.submit(
                _Job(Header(stamp=message.header.stamp, frame_id=self._feed.frame_id), observation, view),
                message.header,
            )
            self._waiting.popleft()

    def _view(self, message: CrowdPoints) -> tuple[Camera, Pose, GeoOrigin | None]:
        feed, image_stamp_ns = self._feed, stamp_ns(message.header)
        check_image_size(message.image_width, message.image_height, message.fault or "crowd/points")
        pose = origin = None
        if self._fixed and not (feed.has_poses or self.count_publishers(feed.pose_topic)):
            pose, origin = self._fixed.pose_at(0), self._fixed.origin
        if pose is None:
            pose = self._mount.camera_pose(feed.pose(image_stamp_ns))
            if image_stamp_ns == self._last_stamp_ns:
                raise InputError("the images' stamps stand still, so they cannot be matched with poses")
            # drone_camera's poses face north only if it also sends fixes.
            origin = (self.settings.origin if self.settings.pose_topic else None) or feed.origin()
        return feed.camera(image_stamp_ns, message.image_width, message.image_height, self.settings.hfov), pose, origin

    def process(self, job: _Job) -> None:
        mapper = self._mapper
        assert mapper is not None
        if isinstance(job.view, str):
            result = mapper.unmapped(job.observation, job.view)
        else:
            camera, pose, origin = job.view
            if origin != mapper.origin:
                mapper.set_origin(origin)
            result = mapper.process(job.observation, camera, pose)
        self._publish(job, result, mapper)
        # A graph that was never given a pose counts people as it should, and is not broken.
        expected = self._expects_poses or mapper.zones
        self.report_fault(result.fault if expected else "")
        self.report_warning("" if expected else result.fault)
        too_high = result.view and mapper.is_too_high(result.view)
        self.report_warning("too high to resolve the danger density" if too_high else "", "resolution")
        unknown = "empty: the camera's position and heading are not both known"
        self.report("latitude_longitude", "known" if mapper.origin else unknown)

    def _publish(self, job: _Job, result: GroundResult, mapper: Mapper) -> None:
        header, track_id, ground_z_m = job.header, job.observation.points.track_id, self.settings.ground_z_m
        self._ground.publish(ground_messages.to_ground_points(header, result, track_id))
        self._zones.publish(ground_messages.to_zone_states(header, result.zones))
        if self.wanted(self._cloud):
            heads_z_m = ground_z_m + self.settings.head_height_m
            self._cloud.publish(ground_messages.to_ground_cloud(header, result, track_id, heads_z_m))
        if self.wanted(self._density):
            self._density.publish(ground_messages.to_occupancy_grid(header, result.grid, ground_z_m))
        if self.wanted(self._markers):
            self._markers.publish(crowd_markers.to_markers(header, result, mapper.placed_zones, ground_z_m))


def _differs(first: object, second: object, name: str) -> bool:
    return repr(getattr(first, name)) != repr(getattr(second, name))  # so that NaN equals NaN


def main() -> None:
    run_node(CrowdMapper)


if __name__ == "__main__":
    main()
