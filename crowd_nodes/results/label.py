"""Runs `label`: a source in, a folder of frames with draft labels out."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.output import prepare_output, write_whole
from crowd_nodes.datasets.drafts.drafting import Draft, Drafter, DraftSettings
from crowd_nodes.datasets.drafts.formats import cvat_archive, labelme_file
from crowd_nodes.datasets.drafts.selection import Selection
from crowd_nodes.media.source import Source
from crowd_nodes.results.tables import TableWriter


def write_drafts(source: Source, settings: DraftSettings, out: Path, say: Callable[[str], None]) -> None:
    """A folder that holds files is always refused: they may be someone's corrections.

    A run that is interrupted, as that of a stream must be, still writes the best frames so far.
    """
    drafter = Drafter(settings)
    prepare_output(out)
    with tempfile.TemporaryDirectory(prefix=".candidates", dir=out) as waiting:
        selection = Selection(drafter, settings.frames, Path(waiting))
        try:
            selection.read(source)
        finally:
            if picked := selection.picked:
                _write(out, picked, selection)
                say(f"Picked {len(picked)} of {selection.candidates} frames; {selection.blind} were blind.")
    if not picked:
        raise InputError(f"{source.name}: it holds no frame in which people could be seen")
    if source.problem:
        say(f"note: {source.problem}")
    say(f"Correct the model's draft: open {out / 'images'} in LabelMe, or {out / 'cvat.zip'} in CVAT.")


def _write(out: Path, picked: list[Draft], selection: Selection) -> None:
    (images := out / "images").mkdir()
    named = {_file_name(draft): draft for draft in picked}
    for name, draft in named.items():
        shutil.move(selection.image_of(draft), images / name)
        write_whole((images / name).with_suffix(".json"), labelme_file(name, draft))
    write_whole(out / "cvat.zip", cvat_archive(named))
    with TableWriter(out / "picked.csv", ("image", "frame", "name", "stamp", "found", "uncertainty")) as table:
        table.write(
            (name, each.index, each.name, f"{each.stamp_s:.6f}", len(each.shapes), round(each.uncertainty, 3))
            for name, each in named.items()
        )


def _file_name(draft: Draft) -> str:
    """Labelling tools rename files with spaces or unusual letters, after which their labels no longer match."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", Path(draft.name).stem).strip("_")[:80]
    return f"{stem or 'frame'}_{draft.index:06d}.jpg"
