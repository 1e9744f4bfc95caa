"""What a bag holds beside a stereo pair's images: calibration, odometry, the mount, and stereo_capture's details."""

from __future__ import annotations

import dataclasses
import itertools
from collections import deque
from typing import TYPE_CHECKING, Any

from crowd_nodes.calibration.infos import CameraInfos
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.topics import DETAILS_TYPE, beside, info_topic, odometry_topic
from crowd_nodes.stereo.pairs.bag_mount import static_pose
from crowd_nodes.stereo.pairs.frame import StereoFrame

if TYPE_CHECKING:
    from crowd_nodes.media.bags.reader import Bag, Record

_DETAILS_AHEAD = 1000


class BagExtras:
    """Serves one pass over the pairs, in their order, and reads each topic only as far as that has come."""

    def __init__(self, *sides: BagSource) -> None:
        left, bag = sides[0], sides[0].bag
        self._poses, self._mount, self._odom_frame_id = None, None, ""
        if (topic := odometry_topic(bag)) and (odometry := bag.first(topic)):
            self._poses, self._odom_frame_id = left.poses(topic), odometry.header.frame_id
            self._mount = static_pose(bag, odometry.child_frame_id, _frame_id(bag.first(left.topic)))
        self._cameras = len(sides)
        self._infos = [_Newest(side.bag, topic) for side in sides if (topic := info_topic(side.bag, side.topic))]
        details_topic = beside(left.topic.rpartition("left/")[0], "details")
        self._details = bag.messages(*{details_topic} & set(bag.topics_of(DETAILS_TYPE)))
        self._details_ahead: deque[Record] = deque()

    def added_to(self, pair: StereoFrame) -> StereoFrame:
        messages = [side.at(pair.stamp_ns) for side in self._infos]
        infos = CameraInfos(messages, [side.name for side in self._infos])
        pair = dataclasses.replace(
            pair,
            infos=infos if len(messages) == self._cameras and all(messages) else None,
            body_pose=self._poses.at(pair.stamp_ns) if self._poses else None,
            mount=self._mount,
            odom_frame_id=self._odom_frame_id,
        )
        details = self._details_at(pair.stamp_ns)
        return pair if details is None else pair.with_details(details)

    def _details_at(self, stamp_ns: int) -> Any:
        ahead = self._details_ahead
        ahead += itertools.islice(self._details, _DETAILS_AHEAD - len(ahead))
        place = next((place for place, record in enumerate(ahead) if record.stamp_ns == stamp_ns), -1)
        passed = [ahead.popleft() for _ in range(place + 1)]
        return passed[-1].message if passed else None


def _frame_id(image: Any) -> str:
    """Foxglove's video messages have no header."""
    return str(getattr(image, "header", image).frame_id)


class _Newest:
    """A topic's last message up to a stamp, or its first one until then."""

    def __init__(self, bag: Bag, topic: str) -> None:
        self.name = f"{bag.path}#{topic}"
        self._unread = bag.messages(topic)
        self._current = self._next = next(self._unread, None)

    def at(self, stamp_ns: int) -> Any:
        while self._next is not None and self._next.stamp_ns <= stamp_ns:
            self._current, self._next = self._next, next(self._unread, None)
        return self._current and self._current.message
