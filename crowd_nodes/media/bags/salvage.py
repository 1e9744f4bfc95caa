"""Reads bag files from the front, for those whose index was never written or has been cut off.

`rosbags` reads through the index and refuses them. Each scan here yields what is whole, and stops where that ends.
"""

from __future__ import annotations

import bz2
import contextlib
import io
import mmap
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag1.reader import Header, ReaderError, RecordType
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["Channel", "Found", "scan", "unpacked", "zstd"]

MAX_CHUNK_BYTES = 2**30
_SECTOR_BYTES = 512
_MCAP_MAGIC, _ROS1_MAGIC, _SQLITE_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"SQLite format 3\0"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 3, 4, 5, 6
_NO_DEFINITION = MessageDefinition(MessageDefinitionFormat.NONE, "")
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_DAMAGE = (struct.error, KeyError, ValueError, OSError, RuntimeError, zstd.ZstdError, sqlite3.Error, ReaderError)
Bytes = bytes | mmap.mmap


class Channel(NamedTuple):
    """The part of a `rosbags` connection that reading needs."""

    topic: str
    msgtype: str
    msgdef: MessageDefinition


Found = tuple[Channel, int, bytes]


def scan(path: Path) -> Iterator[Found]:
    """Each whole message, in the order written: its channel, the time it was logged, and its bytes."""
    with path.open("rb") as file, contextlib.suppress(*_DAMAGE):
        magic = file.read(len(_SQLITE_MAGIC))
        if magic == _SQLITE_MAGIC:
            yield from _sqlite_messages(path)
            return
        with mmap.mmap(file.fileno(), _written_bytes(file), access=mmap.ACCESS_READ) as data:
            if magic.startswith(_MCAP_MAGIC):
                yield from _mcap_messages(_mcap_records(data, len(_MCAP_MAGIC)))
            elif magic.startswith(_ROS1_MAGIC):
                yield from _ros1_messages(_ros1_records(data, len(_ROS1_MAGIC)))


def _written_bytes(file: BinaryIO) -> int:
    """The length without the zeros that a power loss leaves at the end: they would complete a torn image in black."""
    size = end = file.seek(0, io.SEEK_END)
    while end:
        start = file.seek(max(0, end - 2**20))
        if written := len(file.read(end - start).rstrip(b"\0")):
            # A whole message may end in a few zeros of its own.
            return size if size - start - written < _SECTOR_BYTES else start + written
        end = start
    return 0


def unpacked(data: bytes, compression: str) -> bytes:
    """As much of a chunk as its bytes give, even if it is cut short."""
    if compression in ("", "none"):
        return data
    return bytes(_DECOMPRESSORS[compression]().decompress(data, MAX_CHUNK_BYTES))


def _sized(data: Bytes, at: int, length_format: str = "<I") -> tuple[bytes, int]:
    """The field whose length stands at `at`, and where it claims to end: past the data if it is cut off."""
    start = at + struct.calcsize(length_format)
    end = start + struct.unpack_from(length_format, data, at)[0]
    return data[start : min(end, start + MAX_CHUNK_BYTES)], end


def _mcap_records(data: Bytes, at: int, in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    while at < len(data) and (kind := data[at]):
        body, at = _sized(data, at + 1, "<Q")
        if kind == _CHUNK and not in_chunk:
            compression, records_at = _sized(body, 28)
            records = unpacked(_sized(body, records_at, "<Q")[0], compression.decode())
            yield from _mcap_records(records, 0, in_chunk=True)
        elif at <= len(data):
            yield kind, body


def _mcap_messages(records: Iterator[tuple[int, bytes]]) -> Iterator[Found]:
    schemas: dict[bytes, tuple[str, MessageDefinition]] = {}
    channels: dict[bytes, Channel] = {}
    for kind, body in records:
        if kind == _SCHEMA:
            name, at = _sized(body, 2)
            encoding, at = _sized(body, at)
            definition = MessageDefinition(MessageDefinitionFormat.MSG, _sized(body, at)[0].decode())
            schemas[body[:2]] = name.decode(), definition if encoding == b"ros2msg" else _NO_DEFINITION
        elif kind == _CHANNEL:
            channels[body[:2]] = Channel(_sized(body, 4)[0].decode(), *schemas.get(body[2:4], ("", _NO_DEFINITION)))
        elif kind == _MESSAGE:
            yield channels[body[:2]], struct.unpack_from("<Q", body, 6)[0], body[22:]


def _ros1_fields(data: bytes) -> Header:
    return Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))


def _ros1_records(data: Bytes, at: int, in_chunk: bool = False) -> Iterator[tuple[Header, bytes]]:
    while at < len(data):
        fields, body_at = _sized(data, at)
        header = _ros1_fields(fields)
        body, at = _sized(data, body_at)
        if header.get_uint8("op") == RecordType.CHUNK and not in_chunk:
            if not body:
                # The recorder writes a chunk's length when it closes the chunk: this one runs to the end.
                body, at = data[at : at + MAX_CHUNK_BYTES], len(data)
            yield from _ros1_records(unpacked(body, header.get_string("compression")), 0, in_chunk=True)
        elif at <= len(data):
            yield header, body


def _ros1_messages(records: Iterator[tuple[Header, bytes]]) -> Iterator[Found]:
    channels: dict[bytes, Channel] = {}
    for header, body in records:
        if header.get_uint8("op") == RecordType.CONNECTION:
            about = _ros1_fields(body)
            definition = MessageDefinition(MessageDefinitionFormat.MSG, about.get_string("message_definition"))
            message_type = normalize_msgtype(about.get_string("type"))
            channels[header["conn"]] = Channel(header.get_string("topic"), message_type, definition)
        elif header.get_uint8("op") == RecordType.MSGDATA:
            yield channels[header["conn"]], header.get_time("time"), body


def _sqlite_messages(path: Path) -> Iterator[Found]:
    has_log = path.with_name(f"{path.name}-wal").exists()
    address = f"{path.resolve().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        # This makes SQLite accept a file that is shorter than its header says. The file stays read-only.
        database.execute("PRAGMA writable_schema = ON")
        topics = database.execute("SELECT id, name, type FROM topics")
        channels = {key: Channel(topic, message_type, _NO_DEFINITION) for key, topic, message_type in topics}
        # One row a query, because a cursor reads ahead and would lose the last whole row with the first broken one.
        following = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        row_id = -1
        while row := database.execute(following, (row_id,)).fetchone():
            row_id, key, time_ns, data = row
            yield channels[key], time_ns, data
