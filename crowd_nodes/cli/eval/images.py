"""`crowd-nodes eval points` and `crowd-nodes eval boxes`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points.localizer import LocalizerSettings
from crowd_nodes.datasets.labels import read_labels
from crowd_nodes.detection.detector import DetectorSettings
from crowd_nodes.evaluation.images import Evaluation, evaluate_boxes, evaluate_points
from crowd_nodes.results.folders import SCORES, output_folder
from crowd_nodes.results.scores.figures import table_lines
from crowd_nodes.results.scores.images import write_evaluation

Data = Annotated[Path, typer.Argument(help="A labelled folder, or a labelling tool's export: see docs/labels.md.")]
Out = Annotated[Path | None, typer.Option(help="A folder for scores.json, frames.csv and report.html.")]
Only = Annotated[str, typer.Option(help="A regular expression: score only images whose name has a match.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the results in that folder.")]


@with_settings
def points(
    data: Data, settings: LocalizerSettings, out: Out = None, only: Only = "", overwrite: Overwrite = False
) -> None:
    """Score PDNet by L-mAP, L-AP, MAE, RMSE, precision and recall; --out also gets the DroneCrowd toolkit's files."""
    _evaluate(evaluate_points, settings, data, only, out, overwrite)


@with_settings
def boxes(
    data: Data, settings: DetectorSettings, out: Out = None, only: Only = "", overwrite: Overwrite = False
) -> None:
    """Score a person detector by AP50, AP50-95, precision and recall."""
    _evaluate(evaluate_boxes, settings, data, only, out, overwrite)


def _evaluate(
    evaluate: Callable[..., Evaluation], settings: Any, data: Path, only: str, out: Path | None, overwrite: bool
) -> None:
    labelled = read_labels(data)
    try:
        samples = [sample for sample in labelled if re.search(only, sample.image.name)]
    except re.error as error:
        raise InputError(f"--only {only}: {error}") from error
    if not samples:
        raise InputError(f"{data}: no image's name matches {only}")
    folder = output_folder(out, overwrite, SCORES, [data, labelled, settings]) if out else None
    evaluation = evaluate(settings, samples)
    typer.echo("\n".join(table_lines(evaluation.figures)))
    if folder:
        write_evaluation(folder.clear(), evaluation, f"{settings.model} on {data}")
