"""A frame's pose from the TF tree that a bag holds."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose
from crowd_nodes.media.bags.contents import message_stamp_ns, transform_pose
from crowd_nodes.media.bags.poses import BagPoses

if TYPE_CHECKING:
    from crowd_nodes.media.bags.reader import Bag

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_WORLD_FRAMES = ("map", "world", "odom")
_MESSAGES_SEARCHED = 5000


class BagTransforms:
    """The pose of `frame` in `map`, or else in `world` or `odom`. Each moving link is interpolated by itself."""

    def __init__(self, bag: Bag, frame: str) -> None:
        self._bag = bag
        topics = bag.topics_of(*TF_TYPES)
        self._moving = [topic for topic in topics if not topic.endswith("tf_static")]
        static = {_child(each): each for each in self._transforms(set(topics) - set(self._moving), None)}
        links = static | {_child(each): each for each in self._transforms(self._moving, _MESSAGES_SEARCHED)}
        chain = [frame.lstrip("/")]
        while chain[-1] in links and len(chain) <= len(links):
            chain.append(links[chain[-1]].header.frame_id.lstrip("/"))
        names = [name.rpartition("/")[2] for name in chain]
        top = next((names.index(world) for world in _WORLD_FRAMES if world in names[1:]), 0)
        if not top:
            raise InputError(f"TF does not join {frame!r} to map, world or odom: it has {' in '.join(chain)}")
        self._links = [
            transform_pose(links[child].transform)
            if links[child] is static.get(child)
            else BagPoses(bag, "/tf", functools.partial(self._link, child))
            for child in chain[:top]
        ]

    def at(self, stamp_ns: int) -> Pose | None:
        """Ask in the order of the bag's images."""
        poses = [link if isinstance(link, Pose) else link.at(stamp_ns) for link in self._links]
        known = [pose for pose in poses if pose]
        return functools.reduce(lambda inner, outer: outer.then(inner), known) if len(known) == len(poses) else None

    def _transforms(self, topics: list[str] | set[str], limit: int | None) -> Iterator[Any]:
        for record in itertools.islice(self._bag.messages(*topics), limit):
            yield from record.message.transforms

    def _link(self, child: str) -> Iterator[tuple[int, Any]]:
        transforms = self._transforms(self._moving, None)
        return ((message_stamp_ns(each), each.transform) for each in transforms if _child(each) == child)


def _child(transform: Any) -> str:
    return str(transform.child_frame_id).lstrip("/")
