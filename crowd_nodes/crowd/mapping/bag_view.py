"""The camera's pose, the map's origin and the calibration that a bag holds beside its images."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.calibration.camera_info import camera_from_info
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.placement import (
    CAMERA_FIX_TOPIC,
    CAMERA_POSE_TOPIC,
    Mount,
    MountSettings,
    origin_from_fix,
)
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.contents import GIMBAL_TYPES
from crowd_nodes.media.bags.poses import BagPoses
from crowd_nodes.media.bags.topics import POSE_TYPES, info_topic
from crowd_nodes.media.bags.transforms import TF_TYPES, BagTransforms

_FIX_TYPE = "sensor_msgs/msg/NavSatFix"
# Poses that are known to be east, north, up, and the fixes that belong to them. Other odometry may start at any yaw.
_FIXES_OF = {
    CAMERA_POSE_TOPIC: (CAMERA_FIX_TOPIC,),
    "local_position/pose": ("global_position/global", "global_position/raw/fix"),
    "local_position/odom": ("global_position/global", "global_position/raw/fix"),
    "global_position/local": ("global_position/global",),
}


class BagPath:
    """The optical frame's pose at each image's stamp. `origin` is None unless the bag ties it to the earth."""

    def __init__(self, settings: MountSettings, source: BagSource, topic: str) -> None:
        bag = self._bag = source.bag
        self._mount = Mount(settings, topic)
        is_tf = topic in bag.topics_of(*TF_TYPES)
        poses: Callable[[], BagPoses | BagTransforms] = (
            (lambda: BagTransforms(bag, source.frame_id)) if is_tf else (lambda: BagPoses(bag, topic))
        )
        self._poses = poses()
        self._gimbal = None
        if settings.gimbal_topic:
            self._gimbal = BagPoses(bag, bag.choose(bag.topics_of(*GIMBAL_TYPES), "gimbal", settings.gimbal_topic))
        # MAVROS's TF has the same map as its pose topic.
        like = next(iter(_ending_with(bag.topics_of(*POSE_TYPES), "local_position/pose")), "") if is_tf else topic
        self.origin = settings.origin or self._origin(self._fix_topic(settings, like), poses())

    @classmethod
    def find(cls, settings: MountSettings, source: BagSource) -> BagPath | None:
        """From the named topic; else from drone_camera's poses, from TF, or from the vehicle's poses."""
        bag = source.bag
        poses, trees = bag.topics_of(*POSE_TYPES), _ending_with(bag.topics_of(*TF_TYPES), "tf")
        if settings.pose_topic:
            return cls(settings, source, bag.choose(poses + trees, "pose", settings.pose_topic))
        own = _ending_with(poses, CAMERA_POSE_TOPIC)
        # Many drivers stamp images with a frame whose x points forward, which would turn the view.
        if (
            trees
            and not own
            and settings.mount == "auto"
            and not settings.gimbal_topic
            and "optical" in source.frame_id
        ):
            with contextlib.suppress(InputError):
                return cls(settings, source, trees[0])
        poses = own or _ending_with(poses, "local_position/pose") or poses
        return cls(settings, source, bag.choose(poses, "pose")) if poses else None

    def at(self, stamp_ns: int) -> Pose | None:
        pose, gimbal = self._poses.at(stamp_ns), self._gimbal.at(stamp_ns) if self._gimbal else None
        return None if pose is None or (self._gimbal and gimbal is None) else self._mount.camera_pose(pose, gimbal)

    def _fix_topic(self, settings: MountSettings, pose_topic: str) -> str:
        fixes = self._bag.topics_of(_FIX_TYPE)
        if settings.fix_topic not in ("", CAMERA_FIX_TOPIC):
            return self._bag.choose(fixes, "NavSatFix", settings.fix_topic)
        related = (
            pose_topic.removesuffix(ending) + name
            for ending, names in _FIXES_OF.items()
            for name in names
            if pose_topic.endswith(ending)
        )
        return next((topic for topic in related if topic in fixes), "")

    def _origin(self, fix_topic: str, poses: BagPoses | BagTransforms) -> GeoOrigin | None:
        """The first fixes may be invalid, or older than the first pose."""
        origins = (origin_from_fix(fix.message, poses.at(fix.stamp_ns)) for fix in self._bag.messages(fix_topic))
        return next(filter(None, origins), None)


class BagLens:
    """The calibration in force at each image's stamp: a zoom lens changes it. An uncalibrated first one is refused."""

    def __init__(self, source: BagSource, topic: str) -> None:
        self._bag, self._topic = source.bag, topic
        self._rewind()
        self.at(0)

    @classmethod
    def find(cls, source: BagSource) -> BagLens | None:
        topic = info_topic(source.bag, source.topic)
        return cls(source, topic) if topic and source.bag.first(topic) else None

    def _rewind(self) -> None:
        self._unread = self._bag.messages(self._topic)
        self._current, self._next = next(self._unread), next(self._unread, None)
        self._asked_ns = 0

    def at(self, stamp_ns: int) -> Camera:
        if stamp_ns < self._asked_ns:
            self._rewind()
        self._asked_ns = stamp_ns
        while self._next and self._current.stamp_ns <= self._next.stamp_ns <= stamp_ns:
            self._current, self._next = self._next, next(self._unread, None)
        return camera_from_info(self._current.message, f"{self._bag.path}#{self._topic}")


def _ending_with(topics: list[str], ending: str) -> list[str]:
    return [topic for topic in topics if f"/{topic}".endswith(f"/{ending}")]
