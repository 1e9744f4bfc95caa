"""The camera's place on the robot, from a bag's /tf_static."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from crowd_nodes.common.pose import Pose

if TYPE_CHECKING:
    from crowd_nodes.media.bags.reader import Bag


def static_pose(bag: Bag, parent_frame_id: str, child_frame_id: str) -> Pose | None:
    """The child's pose in the parent, if fixed transforms alone connect the two."""
    topics = [topic for topic in bag.topics_of("tf2_msgs/msg/TFMessage") if topic.endswith("/tf_static")]
    transforms = [each for record in bag.messages(*topics) for each in record.message.transforms]
    by_child = {each.child_frame_id.strip("/"): each for each in transforms}

    def in_root(frame_id: str) -> tuple[str, Pose]:
        pose, unused = Pose(np.zeros(3), Rotation.identity()), dict(by_child)
        while (link := unused.pop(frame_id.strip("/"), None)) is not None:
            at, turn = link.transform.translation, link.transform.rotation
            step = Pose.of((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
            pose = Pose(step.position_m + step.rotation.apply(pose.position_m), step.rotation * pose.rotation)
            frame_id = link.header.frame_id
        return frame_id.strip("/"), pose

    (root, parent), (child_root, child) = in_root(parent_frame_id), in_root(child_frame_id)
    if root != child_root or not (parent_frame_id and child_frame_id):
        return None
    back = parent.rotation.inv()
    return Pose(back.apply(child.position_m - parent.position_m), back * child.rotation)
