"""A bag of any format, whole or cut off, as topics and messages."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.address import ROS1_ENDINGS, ROS2_ENDINGS
from crowd_nodes.media.bags.salvage import Channel, Found, scan
from crowd_nodes.media.bags.types import types_for
from crowd_nodes.media.images import natural_key

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topic:
    message_type: str
    count: int


@dataclass(frozen=True)
class Record:
    """One message, and when the recorder logged it."""

    topic: str
    time_ns: int
    message: Any

    @property
    def stamp_ns(self) -> int:
        stamp = self.message.header.stamp
        return int(stamp.sec) * 10**9 + int(stamp.nanosec)


class Bag:
    """`topics` are those that hold messages, and `problem` says what was lost. Each read opens the files anew."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        self.path = path
        self.problem = ""
        self._is_ros1 = path.is_file() and path.name.lower().endswith(ROS1_ENDINGS)
        self._indexed = True
        counts: Counter[tuple[str, str]] = Counter()
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    counts[connection.topic, connection.msgtype] += connection.msgcount
        except PermissionError:
            raise
        # A damaged index fails in `rosbags` with errors of every kind, assertions among them.
        except Exception as error:
            self._indexed = False
            counts = Counter((channel.topic, channel.msgtype) for channel, _, _ in self._scan())
            if not counts:
                raise InputError(f"{path}: no message can be read from this bag ({_brief(error)})") from None
            self.note(f"the bag is cut off or was not closed; {counts.total()} messages are readable, any rest is lost")
        self.topics = {topic: Topic(kind, count) for (topic, kind), count in sorted(counts.items()) if count}

    def topics_of(self, *message_types: str) -> list[str]:
        return [name for name, topic in self.topics.items() if topic.message_type in message_types]

    def choose(self, candidates: Collection[str], what: str, wanted: str = "") -> str:
        """The wanted topic, or the only candidate. Anything else is refused with the candidates listed."""
        listed = ", ".join(candidates)
        if wanted:
            for topic in candidates:
                if topic.strip("/") == wanted.strip("/"):
                    return topic
            raise InputError(f"{self.path}: {wanted} is not among its {what} topics ({listed or 'it has none'})")
        if not candidates:
            raise InputError(f"{self.path}: the bag has no {what} topic; it has {', '.join(self.topics) or 'nothing'}")
        if len(candidates) > 1:
            raise InputError(f"{self.path}: the bag has several {what} topics; name one of {listed}")
        return next(iter(candidates))

    def messages(self, *topics: str) -> Iterator[Record]:
        """The topics' messages in the order logged. One that cannot be decoded is left out, and noted."""
        for channel, time_ns, data in self._raw(set(topics)):
            try:
                types = types_for(channel.msgtype, channel.msgdef)
                decode = types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr
                message = decode(data, channel.msgtype)
            except (SerdeError, TypesysError, KeyError, ValueError):
                self.note(f"damaged messages on {channel.topic} were skipped")
                continue
            yield Record(channel.topic, time_ns, message)

    def first(self, topic: str) -> Any:
        """The topic's first message, or None."""
        return next((record.message for record in self.messages(topic)), None)

    def note(self, loss: str) -> None:
        if loss not in self.problem:
            self.problem = f"{self.problem}; {loss}" if self.problem else f"{self.path}: {loss}"
            _log.warning("%s: %s", self.path, loss)

    def _raw(self, topics: set[str]) -> Iterator[Found]:
        if not self._indexed:
            yield from (found for found in self._scan() if found[0].topic in topics)
            return
        try:
            with self._reader() as reader:
                # `rosbags` takes no connections to mean all of them.
                if connections := [connection for connection in reader.connections if connection.topic in topics]:
                    for connection, time_ns, data in reader.messages(connections):
                        yield Channel(connection.topic, connection.msgtype, connection.msgdef), time_ns, data
        except Exception as error:
            self.note(f"the bag is damaged, and the rest of it is lost ({_brief(error)})")

    def _reader(self) -> rosbag1.Reader | rosbag2.Reader:
        return rosbag1.Reader(self.path) if self._is_ros1 else rosbag2.Reader(self.path)

    def _scan(self) -> Iterator[Found]:
        files = [self.path]
        if self.path.is_dir():
            files = [file for file in self.path.iterdir() if file.name.lower().endswith(ROS2_ENDINGS)]
        for file in sorted(files, key=lambda file: natural_key(file.name)):
            yield from scan(file)


def _brief(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
