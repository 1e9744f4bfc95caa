"""One stereo pair on its way through a pipeline."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.media.bags.contents import message_pose


@dataclass(frozen=True, eq=False)
class StereoFrame(Frame):
    """The left frame, the right image unless it is missing, and how much later that one was taken.

    A depth camera gives `depth` in place of `right`: float32 metres for each left pixel, and NaN for none.
    `body_pose` is the robot's odometry at the stamp, `mount` the left optical frame on the robot if it is known,
    `infos` the calibration that came with the images, and `fault` why the source does not trust the pair.
    """

    right: Array | None = None
    skew_ns: int = 0
    body_pose: Pose | None = None
    infos: CameraInfos | None = None
    mount: Pose | None = None
    odom_frame_id: str = ""
    depth: Array | None = None
    fault: str = ""

    @classmethod
    def of(cls, left: Frame, right: Frame | None) -> StereoFrame:
        image, skew_ns = (None, 0) if right is None else (right.image, right.stamp_ns - left.stamp_ns)
        return cls(left.image, left.stamp_ns, left.index, left.name, image, skew_ns)

    @classmethod
    def side_by_side(cls, frame: Frame, source: str) -> StereoFrame:
        if frame.width % 2:
            raise InputError(f"{source}: a side-by-side image needs an even width, not {frame.width}")
        left, right = map(np.ascontiguousarray, np.hsplit(frame.image, 2))
        return cls(left, frame.stamp_ns, frame.index, frame.name, right)

    def right_frame(self) -> Frame | None:
        return None if self.right is None else dataclasses.replace(self, image=self.right, right=None)

    def with_details(self, details: Any) -> StereoFrame:
        """With what a PairDetails message, from rclpy or from a bag, says of this pair."""
        return dataclasses.replace(
            self,
            right=None if details.right_missing else self.right,
            skew_ns=self.skew_ns + details.skew_ns,
            is_still=details.is_still,
            body_pose=message_pose(details.body_pose[0]) if details.body_pose else self.body_pose,
        )
