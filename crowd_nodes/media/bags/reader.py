"""A bag of any format, whole or cut off, as topics and messages."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.contents import message_stamp_ns
from crowd_nodes.media.bags.parts import Part, storage_files
from crowd_nodes.media.bags.salvage import unpacked, zstd
from crowd_nodes.media.bags.types import types_for

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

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
        return message_stamp_ns(self.message)


class Bag:
    """`topics` are those that hold messages, and `problem` says what was lost. Each read opens the files anew."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        self.path = path
        self.problem = ""
        self._parts = [Part(file, self.note) for file in storage_files(path, self.note)]
        counts = sum((part.counts for part in self._parts), Counter[tuple[str, str]]())
        if faults := [part.fault for part in self._parts if part.fault]:
            if not counts:
                raise InputError(f"{path}: no message can be read from this bag ({faults[0]})")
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
        for part in self._parts:
            for channel, time_ns, data in part.messages(topics):
                try:
                    types = types_for(channel.msgtype, channel.msgdef)
                    if part.is_ros1:
                        message = types.deserialize_ros1(data, channel.msgtype)
                    else:
                        # A recorder may compress each message by itself. CDR never starts like that.
                        plain = unpacked(data, "zstd") if data[:4] == _ZSTD_MAGIC else data
                        message = types.deserialize_cdr(plain, channel.msgtype)
                except (SerdeError, TypesysError, KeyError, ValueError, zstd.ZstdError):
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
