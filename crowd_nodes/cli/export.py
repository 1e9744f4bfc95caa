"""crowd-nodes export."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.train import TRAIN_MODULES
from crowd_nodes.common.errors import InputError, require_extra


def command(
    checkpoint: Annotated[str, typer.Argument(help="A run's folder, a checkpoint, or a model.")],
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="Store this threshold, not the run's.")] = None,
    overwrite: Annotated[bool, typer.Option(help="Replace the file if it exists.")] = False,
) -> None:
    """Write a checkpoint as an ONNX model that takes images of any size."""
    require_extra("train", *TRAIN_MODULES)
    from crowd_nodes.learning.checkpoint import read_checkpoint
    from crowd_nodes.learning.export import export

    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: a model's name ends in .onnx")
    if out.exists() and not overwrite:
        raise InputError(f"{out}: the file exists; name another, or pass --overwrite")
    stored = read_checkpoint(checkpoint)
    if threshold is not None:
        stored = dataclasses.replace(stored, info=dataclasses.replace(stored.info, threshold=threshold))
    out.parent.mkdir(parents=True, exist_ok=True)
    export(stored, out)
    print(f"wrote {out}: {stored.info.task}, threshold {stored.info.threshold:g}")
