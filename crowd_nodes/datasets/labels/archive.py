"""A labelling tool's export, as the ZIP file that it comes in."""

from __future__ import annotations

import atexit
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from crowd_nodes.common.errors import InputError

MAX_UNPACKED_BYTES = 4 << 30
MAX_FILES = 200_000


def unpacked(path: Path) -> Path:
    """A temporary folder that lasts as long as this process, since the images in it are read later."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES >> 30} GB and {MAX_FILES:,} files"
                raise InputError(f"{path}: past the limit of {limit} for a ZIP file; unpack it, and name the folder")
            folder = Path(tempfile.mkdtemp(prefix="crowd_nodes_labels_"))
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            archive.extractall(folder / path.stem)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: not a ZIP file that can be unpacked: {error}") from error
    return folder / path.stem
