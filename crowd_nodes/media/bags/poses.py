"""A bag's poses, looked up at the stamps of its images."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.media.bags.contents import GIMBAL_TYPES, message_gimbal, message_pose, transform_pose

if TYPE_CHECKING:
    from crowd_nodes.media.bags.reader import Bag


class BagPoses:
    """Reads the topic only as far as it is asked, so memory does not grow with the bag.

    The topic holds poses or a gimbal's attitude. For one link of TF, `transforms` gives its stamps and transforms.
    """

    def __init__(self, bag: Bag, topic: str, transforms: Callable[[], Iterator[tuple[int, Any]]] | None = None) -> None:
        self.topic = topic
        self._transforms = transforms
        self._bag = bag
        self._unread = self._read()
        self._history = PoseHistory()
        self._asked_ns = -1

    def at(self, stamp_ns: int) -> Pose | None:
        """The pose interpolated at a stamp. Ask in the order of the bag's images."""
        if stamp_ns < self._asked_ns:
            self._follow_reset()
        self._asked_ns = stamp_ns
        while (self._history.newest_ns or -1) < stamp_ns and (entry := next(self._unread, None)):
            self._history.add(*entry)
        return self._history.at(stamp_ns)

    def _follow_reset(self) -> None:
        """Go on from where the poses' clock jumps back too. If it never does, this is a new pass over the bag."""
        newest_ns = self._history.newest_ns or -1
        self._history = PoseHistory()
        for stamp_ns, pose in self._unread:
            if stamp_ns < newest_ns:
                self._history.add(stamp_ns, pose)
                return
            newest_ns = stamp_ns
        self._unread = self._read()

    def _read(self) -> Iterator[tuple[int, Pose]]:
        convert: Callable[[Any], Pose]
        if self._transforms:
            messages, convert = self._transforms(), transform_pose
        else:
            messages = ((record.stamp_ns, record.message) for record in self._bag.messages(self.topic))
            convert = message_gimbal if self.topic in self._bag.topics_of(*GIMBAL_TYPES) else message_pose
        for stamp_ns, message in messages:
            try:
                yield stamp_ns, convert(message)
            except InputError:
                self._bag.note(f"poses on {self.topic} that are NaN or no rotation were skipped")
