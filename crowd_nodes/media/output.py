"""The folder that a command writes into."""

from __future__ import annotations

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
