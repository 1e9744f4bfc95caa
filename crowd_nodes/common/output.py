"""The folder or file that a command writes."""

from __future__ import annotations

import os
from pathlib import Path

from crowd_nodes.common.errors import InputError


def prepare_output(folder: Path, overwrite: bool) -> Path:
    """Make the folder. One that holds files is refused unless `overwrite` allows those of the same name to go."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; --out takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not overwrite and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder}: the folder already holds files; name another, or pass --overwrite")
    return folder


def prepare_output_file(path: Path, overwrite: bool | None = None) -> Path:
    """Make its folder, before the work that fills it. Leave `overwrite` out if the command has no such option."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; --out takes a file")
    if path.exists() and not overwrite:
        remedy = "name another" if overwrite is None else "name another, or pass --overwrite"
        raise InputError(f"{path}: the file exists; {remedy}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_whole(path: Path, content: bytes | str, durable: bool = False) -> None:
    """After a full disk or a kill, the file is as it was before; if `durable`, which is slower, after a power cut too.

    Text is UTF-8, which a name in it need not be.
    """
    partial = path.with_name(f".{path.name[-50:]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
