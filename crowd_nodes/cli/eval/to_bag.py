"""`crowd-nodes eval to-bag`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.run import require_ros


def command(
    folder: Annotated[Path, typer.Argument(help="Labelled images; a stereo set has left/ and right/, or is KITTI's.")],
    out: Annotated[Path, typer.Option(help="The new bag's folder.")],
    fps: Annotated[float | None, typer.Option(min=0.01, max=1000, help="Makes the images a sequence.")] = None,
    labels: Annotated[Path | None, typer.Option(help="The labels, if they are not in the folder.")] = None,
    calib: Annotated[list[Path] | None, typer.Option(help="A stereo set's calibration, if not in the folder.")] = None,
) -> None:
    """Turn a labelled folder into an MCAP bag, with the labels on /labels."""
    require_ros()
    from crowd_nodes.ros.tools.labelled_bag import write_labelled_bag

    frames = write_labelled_bag(out, folder, labels, calib or (), math.nan if fps is None else fps)
    typer.echo(f"Wrote {frames} frames to {out}")
