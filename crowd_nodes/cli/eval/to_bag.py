"""`crowd-nodes eval to-bag`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.run import require_ros
from crowd_nodes.common.errors import InputError

# The left images, right images, calibration and labels of `simulate`'s folders, and of KITTI's.
_STEREO_LAYOUTS = (("left", "right", ".", "labels.csv"), ("image_2", "image_3", "calib", "."))


def command(
    folder: Annotated[Path, typer.Argument(help="Labelled images; a stereo set has left/ and right/, or is KITTI's.")],
    out: Annotated[Path, typer.Option(help="The new bag's folder.")],
    fps: Annotated[float | None, typer.Option(min=0.01, max=1000, help="Makes the images a sequence.")] = None,
    labels: Annotated[Path | None, typer.Option(help="The labels, if they are not in the folder.")] = None,
    calib: Annotated[list[Path] | None, typer.Option(help="A stereo set's calibration, if not in the folder.")] = None,
) -> None:
    """Turn a labelled folder into an MCAP bag, with the labels on /labels."""
    require_ros()
    from crowd_nodes.datasets.labels import read_labels
    from crowd_nodes.evaluation.bags.truth import Truth, named_truths
    from crowd_nodes.ros.tools.labelled_bag import write_crowd_bag, write_stereo_bag
    from crowd_nodes.stereo.pairs.rectification import RectificationSettings
    from crowd_nodes.stereo.pairs.sources import PairingSettings, open_pairs
    from crowd_nodes.stereo.pipeline import rectifiers_for

    rate = math.nan if fps is None else fps
    layouts = ([folder / name for name in layout] for layout in _STEREO_LAYOUTS)
    if layout := next((paths for paths in layouts if paths[0].is_dir() and paths[1].is_dir()), None):
        left, right, calibration, label_place = layout
        truths = named_truths(labels or (label_place if label_place.exists() else folder), "ground")
        with open_pairs(str(left), str(right), PairingSettings(), rate) as source:
            rectifiers = rectifiers_for(source, calib or [calibration], RectificationSettings())
            frames = write_stereo_bag(out, source, rectifiers, truths)
    elif calib:
        raise InputError(f"{folder}: --calib is for a stereo set, and this has no left/ and right/")
    else:
        frames = write_crowd_bag(out, [Truth(sample) for sample in read_labels(labels or folder)], rate)
    typer.echo(f"Wrote {frames} frames to {out}")
