"""The files that a command reads, under whatever names it was given them."""

from __future__ import annotations

import dataclasses
import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from crowd_nodes.common.errors import InputError

# Of the kinds of file that commands write, those that are read by naming only their folder: pictures and calibrations.
_READ_FROM_FOLDERS = (".jpg", ".png", ".tif", ".yaml")


class InputFiles:
    """Files are known by device and inode, so links, letter case and `..` make no difference.

    It takes paths, `BAG#/topic` addresses, patterns, and any lists, mappings or dataclasses (settings, samples)
    that hold them. A value that names no file is passed over.
    """

    def __init__(self, values: Iterable[object]) -> None:
        named = {path for text in set(_texts(values)) for path in _named_by(text)}
        links = {folder: _links_in(folder) for folder in {path.parent for path in named}}
        # A side file, such as a video's subtitles, has its own suffix. Only as a link can it be a result too.
        beside = (link for path in named for link in links[path.parent].get(path.stem, ()))
        inside = (file for path in named for file in _read_from(path))
        self._identities = {_identity(path) for path in (*named, *beside, *inside)} - {None}

    def __contains__(self, path: Path) -> bool:
        """Also true of a link to a folder that holds an input."""
        return any(_identity(each) in self._identities for each in (path, *_children(path)))

    def refuse_to_replace(self, outputs: Iterable[Path]) -> None:
        for path in outputs:
            if path in self:
                raise InputError(f"{path}: this input would be overwritten; name another --out")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif dataclasses.is_dataclass(value):
        yield from _texts(vars(value))
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple | set | Iterator):
        for each in value:
            yield from _texts(each)


def _named_by(text: str) -> list[Path]:
    text = os.path.expanduser(text)  # noqa: PTH111 (Path's own raises for an unknown user)
    for name in (text, text.rpartition("#")[0]):
        if os.path.lexists(name):
            return [Path(name)]
    return [Path(match) for match in glob.glob(text)]  # noqa: PTH207 (Path's own takes no absolute pattern)


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _links_in(folder: Path) -> dict[str, list[Path]]:
    by_stem: dict[str, list[Path]] = {}
    for link in filter(Path.is_symlink, _children(folder)):
        by_stem.setdefault(link.stem, []).append(link)
    return by_stem


def _read_from(folder: Path) -> list[Path]:
    return [file for file in _children(folder) if file.suffix.lower() in _READ_FROM_FOLDERS or file.is_symlink()]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
