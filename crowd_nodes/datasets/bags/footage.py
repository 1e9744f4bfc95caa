"""The frames of a bag that is to be scored, and which frame each message belongs to."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.address import split_address
from crowd_nodes.media.bags.reader import Bag
from crowd_nodes.media.bags.topics import BOXES_TYPE, IMAGE_TYPES, POINTS_TYPE, stereo_topics

Item = TypeVar("Item")

RESULTS = {"uav": (POINTS_TYPE, "crowd/points"), "ground": (BOXES_TYPE, "people/verified")}


@dataclass(frozen=True)
class Footage:
    """A stamp for each frame. `address` names the (left) image topic; it is empty if the bag holds outputs alone."""

    bag: Bag
    graph: str
    address: str
    stamps_ns: list[int]
    right_address: str = ""

    @classmethod
    def open(cls, address: str, graph: str = "", right_topic: str = "") -> Footage:
        """With no `graph`, it is the ground one if the bag has a stereo pair, or boxes and no points."""
        if graph and graph not in RESULTS:
            raise InputError(f"{graph}: the graphs are {' and '.join(RESULTS)}")
        path, topic = split_address(address)
        bag = Bag(path)
        if not (topic or right_topic or graph == "uav"):
            topic, right_topic = stereo_topics(bag) or ("", "")
        has_boxes_alone = bag.topics_of(BOXES_TYPE) and not bag.topics_of(POINTS_TYPE)
        graph = graph or ("ground" if right_topic or has_boxes_alone else "uav")
        if not bag.topics_of(*IMAGE_TYPES):
            return cls(bag, graph, "", [record.stamp_ns for record in bag.messages(output_topic(bag, graph))])
        source = BagSource(path, topic)
        return cls(bag, graph, source.name, source.stamps_ns(), right_topic and f"{path}#{right_topic}")

    def by_frame(self, stamped: Iterable[tuple[int, Item]]) -> dict[int, Item]:
        """Each item under the number of the frame that has its stamp. A stamp that recurs is taken in turn."""
        free: dict[int, deque[int]] = defaultdict(deque)
        for number, stamp_ns in enumerate(self.stamps_ns):
            free[stamp_ns].append(number)
        return {free[stamp_ns].popleft(): item for stamp_ns, item in stamped if free[stamp_ns]}

    def messages_by_frame(self, topic: str) -> dict[int, Any]:
        found = self.by_frame((record.stamp_ns, record.message) for record in self.bag.messages(topic))
        if not found:
            raise InputError(f"{self.bag.path}: no message on {topic} has the stamp of a frame")
        return found

    def replayed_by_frame(self, results: Sequence[tuple[int, Item]]) -> dict[int, Item]:
        """A camera node moves a recording that starts at zero to its own clock; this moves the results back."""
        shift_ns = results[0][0] if results and self.stamps_ns[:1] == [0] else 0
        return self.by_frame((stamp_ns - shift_ns, item) for stamp_ns, item in results)


def output_topic(bag: Bag, graph: str, wanted: str = "") -> str:
    """The topic on which the bag holds a graph's results."""
    message_type, usual = RESULTS[graph]
    topics = [topic for topic in bag.topics_of(message_type) if wanted or "labels" not in topic.split("/")]
    if not wanted:
        topics = [topic for topic in topics if topic.endswith(usual)] or topics
    return bag.choose(topics, f"{graph} result", wanted)
