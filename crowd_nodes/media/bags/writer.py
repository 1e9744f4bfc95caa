"""Writes MCAP bags that carry their message definitions, and that open even if the writer is killed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.types import known_types


class BagWriter:
    """A bag folder, as `ros2 bag record` makes. Not thread-safe."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path}: this exists already, and a bag is never overwritten; name another")
        self.path = path
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, message_type: str, time_ns: int, data: bytes) -> None:
        """Add a message that is already serialized as CDR."""
        with self._keeping_what_is_written():
            if topic not in self._connections:
                self._connections[topic] = self._writer.add_connection(topic, message_type, typestore=known_types())
            self._writer.write(self._connections[topic], time_ns, data)

    def flush(self) -> None:
        """Hand everything to the operating system: a kill after this loses none of it."""
        storage = cast("McapWriter", self._writer.storage)
        with self._keeping_what_is_written():
            if storage.chunk.msgs:
                storage.close_chunk()
            storage.bio.flush()

    def close(self) -> None:
        if self._writer.storage is not None:
            with self._keeping_what_is_written():
                self._writer.close()

    def __enter__(self) -> BagWriter:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @contextlib.contextmanager
    def _keeping_what_is_written(self) -> Iterator[None]:
        """After a failed write an index would point into a torn chunk; without one, the file is salvaged."""
        try:
            yield
        except OSError as error:
            with contextlib.suppress(OSError):
                self._writer.abort()
            raise OSError(error.errno, error.strerror, str(self.path)) from None
