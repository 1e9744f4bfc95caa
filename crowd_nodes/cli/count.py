"""`crowd-nodes count`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.crowd.mapping.mapper import MapperSettings
from crowd_nodes.crowd.mapping.recorded_view import RecordingSettings
from crowd_nodes.crowd.pipeline import CrowdSettings


@with_settings
def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="An image, a folder, a video, a stream or a bag.")],
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    crowd: CrowdSettings,
    recording: RecordingSettings,
    mapping: MapperSettings,
    fps: Annotated[float | None, typer.Option(help="Makes a folder a sequence with this frame rate.")] = None,
    calib: Annotated[Path | None, typer.Option(help="The camera's calibration: ROS, OpenCV or Kalibr.")] = None,
    annotate: Annotated[bool, typer.Option(help="Write the annotated video or images.")] = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results in that folder.")] = False,
) -> None:
    """Put a point on every person; count, track and map them."""
    from crowd_nodes.crowd.recording import CountSettings
    from crowd_nodes.media.sources import open_source
    from crowd_nodes.results.count.output import CountRun
    from crowd_nodes.results.folders import COUNT, output_folder

    settings = CountSettings(crowd, recording, mapping, calib)
    with open_source(source, math.nan if fps is None else fps) as frames:
        run = CountRun(settings, frames)
        folder = output_folder(out, overwrite, COUNT, [source, settings])
        _note(run.notes)
        run.write(folder, annotate)
    _note(run.losses)
    typer.echo("\n".join(run.summary.lines))
    typer.echo(f"Open {out / 'report.html'}")


def _note(notes: list[str]) -> None:
    for note in notes:
        typer.echo(f"note: {note}", err=True)
