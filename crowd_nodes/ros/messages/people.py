"""People in space: tracks, poses, and the clouds that a costmap takes."""

from __future__ import annotations

import functools
import math

import numpy as np
from geometry_msgs.msg import Pose, PoseArray, Quaternion, Vector3
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.frame import Array
from crowd_nodes.msg import PersonTrack, PersonTracks
from crowd_nodes.results.verify.ply import joined_clouds
from crowd_nodes.ros.messages.boxes import to_point
from crowd_nodes.ros.messages.conversions import to_cloud
from crowd_nodes.stereo.pairs.frame import StereoFrame
from crowd_nodes.stereo.verifier import Verification

_BODY_DEPTH_M = 0.45
_PICTURE_DEPTH_M = 0.04
_WALKING_M_S = 0.3
# Rays this close leave no 5 cm cell out within 14 m. The margin reaches those who left by the image's side.
_CLEARING_STEP_RAD = math.radians(0.2)
_CLEARING_MARGIN_RAD = math.radians(5)
_CLEARING_RANGE_M = 30.0


def to_person_tracks(found: Verification, rig: RectifiedRig | None, header: Header, frame: StereoFrame) -> PersonTracks:
    boxes, motion = found.boxes, found.motion
    sizes_m = (boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]) * motion.position_m[:, 2:] / (rig.focal_px if rig else math.nan)
    tracks = [
        PersonTrack(
            verdict=int(boxes.verdict[row]),
            track_id=int(boxes.track_id[row]),
            is_ranged=bool(np.isfinite(boxes.position_m[row, 2])),
            position=to_point(motion.position_m[row]),
            velocity=_vector(motion.velocity_m_s[row]),
            odom_position=to_point(motion.odom_position_m[row]),
            odom_velocity=_vector(motion.odom_velocity_m_s[row]),
            width=width_m,
            height=height_m,
        )
        for row, (width_m, height_m) in enumerate(sizes_m.tolist())
    ]
    odom_frame_id = "" if frame.body_pose is None or rig is None else frame.odom_frame_id or "odom"
    return PersonTracks(header=header, odom_frame_id=odom_frame_id, tracks=tracks, fault=found.fault)


def track_size(track: PersonTrack) -> Vector3:
    """Along the optical frame's axes. The depth is a usual one, not a measured one."""
    return Vector3(x=track.width, y=track.height, z=_PICTURE_DEPTH_M if is_picture(track) else _BODY_DEPTH_M)


def is_picture(track: PersonTrack) -> bool:
    return bool(track.verdict == Verdict.PSEUDO)


def to_poses(message: PersonTracks) -> PoseArray:
    """Those who count as people. In the odometry frame if there is one, where a walker's x axis points their way."""
    people = [track for track in message.tracks if not is_picture(track)]
    if not message.odom_frame_id:
        return PoseArray(header=message.header, poses=[Pose(position=track.position) for track in people])
    poses = [Pose(position=track.odom_position, orientation=_heading(track.odom_velocity)) for track in people]
    return PoseArray(header=Header(stamp=message.header.stamp, frame_id=message.odom_frame_id), poses=poses)


def to_people_cloud(verification: Verification, header: Header, pictures: bool = True) -> PointCloud2:
    xyz_m, bgr, row = joined_clouds(verification)
    verdict, track_id = verification.boxes.verdict[row], verification.boxes.track_id[row]
    kept = (verdict != Verdict.PSEUDO) | pictures
    return to_cloud(header, xyz_m[kept], bgr[kept], verdict=verdict[kept], track_id=track_id[kept])


def to_clearing_cloud(rig: RectifiedRig, header: Header) -> PointCloud2:
    """A far arc across the view. A costmap layer that traces rays to it forgets the people who have left."""
    return to_cloud(header, _arc_m(rig))


@functools.lru_cache(maxsize=1)
def _arc_m(rig: RectifiedRig) -> Array:
    first, last = np.arctan(np.array([-rig.cx, rig.width - rig.cx]) / rig.focal_px)
    bearing = np.arange(first - _CLEARING_MARGIN_RAD, last + _CLEARING_MARGIN_RAD, _CLEARING_STEP_RAD)
    return np.asarray(_CLEARING_RANGE_M * np.column_stack([np.sin(bearing), np.zeros_like(bearing), np.cos(bearing)]))


def _heading(velocity: Vector3) -> Quaternion:
    yaw_rad = math.atan2(velocity.y, velocity.x) if math.hypot(velocity.x, velocity.y) > _WALKING_M_S else 0.0
    return Quaternion(z=math.sin(yaw_rad / 2), w=math.cos(yaw_rad / 2))


def _vector(xyz: Array) -> Vector3:
    x, y, z = xyz.tolist()
    return Vector3(x=x, y=y, z=z)
