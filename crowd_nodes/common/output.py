"""The folder or file that a command writes. No output replaces an input, and no old result stays beside a new one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.inputs import InputFiles


@dataclass(frozen=True)
class ResultFiles:
    """What one command writes in its folder: names, or patterns one folder down such as `annotated/*.jpg`."""

    always: tuple[str, ...]
    sometimes: tuple[str, ...] = ()

    def written_to(self, folder: Path) -> bool:
        return all((folder / name).exists() for name in self.always)

    def found_in(self, folder: Path) -> list[Path]:
        """Where a subfolder is a link, the link stands for its files: they lie elsewhere, and are not ours."""
        found = []
        for name in (*self.always, *self.sometimes):
            top = folder / name.partition("/")[0]
            found += [top] if top.is_symlink() else sorted(folder.glob(name))
        return found


class OutputFolder:
    """Checked and made at once. The old results stay until `clear`, so that a run that fails early loses nothing.

    `inputs` is all that the command was given: see `InputFiles`. `related` are the results of other commands
    that would pass for a part of this one's.
    """

    def __init__(
        self,
        path: Path,
        overwrite: bool,
        files: ResultFiles,
        inputs: Iterable[object],
        related: Sequence[ResultFiles] = (),
    ) -> None:
        self.path = prepare_output(path, overwrite)
        protected = InputFiles(inputs)
        self._old = files.found_in(path)
        protected.refuse_to_replace(self._old)
        earlier = [each for each in (files, *related) if each.written_to(path)]
        if not earlier and (strangers := [file for file in self._old if file.parent != path]):
            raise InputError(f"{strangers[0]}: this is not from an earlier run, and would be lost; name another --out")
        self._old += [file for each in earlier for file in each.found_in(path) if file not in protected]

    def clear(self) -> Path:
        """Remove the old results, and give the folder. New files are then never written through a link."""
        for file in self._old:
            file.unlink(missing_ok=True)
        for subfolder in {file.parent for file in self._old} - {self.path}:
            if not any(subfolder.iterdir()):
                subfolder.rmdir()
        self._old = []
        return self.path


def prepare_output(folder: Path, overwrite: bool | None = None) -> Path:
    """Make the folder. One that holds files is refused without `overwrite`, which is None if no option sets it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; --out takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not overwrite and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder}: the folder already holds files; {_remedy(overwrite)}")
    return folder


def prepare_output_file(path: Path, overwrite: bool | None = None, inputs: Iterable[object] = ()) -> Path:
    """Make its folder, before the work that fills it. Leave `overwrite` out if the command has no such option."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; --out takes a file")
    InputFiles(inputs).refuse_to_replace([path])
    if path.exists() and not overwrite:
        raise InputError(f"{path}: the file exists; {_remedy(overwrite)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _remedy(overwrite: bool | None) -> str:
    return "name another" if overwrite is None else "name another, or pass --overwrite"


def write_whole(path: Path, content: bytes | str, durable: bool = False) -> None:
    """After a full disk or a kill, the file is as it was before; if `durable`, which is slower, after a power cut too.

    Text is UTF-8, which a name in it need not be.
    """
    partial = path.with_name(f".{path.name[-50:]}.partial")
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
