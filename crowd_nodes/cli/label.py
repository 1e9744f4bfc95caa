"""`crowd-nodes label`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.datasets.drafts.drafting import DraftSettings


@with_settings
def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A folder, a video, a stream or a bag.")],
    out: Annotated[Path, typer.Option(help="A new folder for the frames and their draft labels.")],
    settings: DraftSettings,
    fps: Annotated[float | None, typer.Option(help="Makes a folder a sequence with this frame rate.")] = None,
) -> None:
    """Pick the frames most worth labelling, with the model's labels as a draft for CVAT or LabelMe."""
    from crowd_nodes.media.sources import open_source
    from crowd_nodes.results.label import write_drafts

    with open_source(source, math.nan if fps is None else fps) as frames:
        write_drafts(frames, settings, out, typer.echo)
