"""The storage files of a bag. Each is read by itself, so that a fault in one loses nothing of the others.

`rosbags` can read a whole folder, but skips a file whose QoS is spelled otherwise than in `metadata.yaml`.
"""

from __future__ import annotations

import contextlib
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePath

import yaml
from rosbags import rosbag1, rosbag2

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.address import ROS1_ENDINGS, ROS2_ENDINGS
from crowd_nodes.media.bags.salvage import Channel, Found, scan, zstd
from crowd_nodes.media.images import natural_key

_SPARE_DISK_BYTES = 200 * 10**6
_BLOCK_BYTES = 2**17

Note = Callable[[str], None]


def storage_files(path: Path, note: Note) -> list[Path]:
    """In the order recorded. A recorder that died leaves its last files out of `metadata.yaml`, or writes none."""
    if not path.is_dir():
        return [path]
    names = {file.name for file in path.iterdir() if file.name.lower().endswith(ROS2_ENDINGS) and file.name[0] != "."}
    # While a file is being compressed, both forms are there.
    found = {name.removesuffix(".zstd"): name for name in sorted(names, reverse=True)}
    listed = _listed_names(path)
    if series := {_series(name) for name in listed if name in found}:
        if missing := [name for name in listed if name not in found]:
            note(f"{len(missing)} of its files are missing, such as {missing[0]}, and their messages are lost")
        found = {plain: name for plain, name in found.items() if _series(plain) in series}
    return [path / found[plain] for plain in sorted(found, key=natural_key)]


def _listed_names(folder: Path) -> list[str]:
    with contextlib.suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        about = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
        return [PurePath(name).name.removesuffix(".zstd") for name in about["relative_file_paths"]]
    return []


def _series(name: str) -> str:
    return re.sub(r"_\d+(?=\.\w+$)", "", name)


class Part:
    """One file. `counts` has the number of messages for each topic and type. Each read opens the file anew."""

    def __init__(self, path: Path, note: Note) -> None:
        self.is_ros1 = path.name.lower().endswith(ROS1_ENDINGS)
        self.counts: Counter[tuple[str, str]] = Counter()
        self.fault = ""
        self._name, self._note = path.name, note
        self._path = self._unpacked(path) if path.suffix.lower() == ".zstd" else path
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except PermissionError:
            raise
        # A damaged index fails in `rosbags` with errors of every kind, assertions among them.
        except Exception as error:
            self.fault = _brief(error)
            self.counts = Counter((channel.topic, channel.msgtype) for channel, _, _ in scan(self._path))

    def messages(self, topics: Collection[str]) -> Iterator[Found]:
        expected = sum(count for (topic, _), count in self.counts.items() if topic in topics)
        if not expected:
            return
        read, cause = 0, "its index lists more than it holds"
        try:
            for found in scan(self._path) if self.fault else self._indexed(topics):
                if found[0].topic in topics:
                    read += 1
                    yield found
        except Exception as error:
            cause = _brief(error)
        if read < expected:
            self._note(f"{self._name} is damaged, and {expected - read} of its messages are lost ({cause})")

    def _indexed(self, topics: Collection[str]) -> Iterator[Found]:
        with self._reader() as reader:
            connections = [connection for connection in reader.connections if connection.topic in topics]
            for connection, time_ns, data in reader.messages(connections):
                yield Channel(connection.topic, connection.msgtype, connection.msgdef), time_ns, data

    def _reader(self) -> rosbag1.Reader | rosbag2.Reader:
        return rosbag1.Reader(self._path) if self.is_ros1 else rosbag2.Reader(self._path)

    def _unpacked(self, path: Path) -> Path:
        """A temporary copy that lasts as long as this object, with as much as a cut-off file gives."""
        self._folder = tempfile.TemporaryDirectory(prefix="crowd_nodes_")
        copy = Path(self._folder.name, path.stem)
        room = shutil.disk_usage(copy.parent).free - _SPARE_DISK_BYTES
        with zstd.open(path) as packed, copy.open("wb") as plain, contextlib.suppress(EOFError, zstd.ZstdError):
            while block := packed.read1(_BLOCK_BYTES):
                if plain.tell() > room:
                    raise InputError(f"{path}: there is no room to unpack it; set TMPDIR to a folder on a larger disk")
                plain.write(block)
        return copy


def _brief(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
