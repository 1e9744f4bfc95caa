"""`crowd-nodes eval stereo`."""

from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.labelled_pairs import Calib, Labels, Left, Right
from crowd_nodes.cli.options import with_settings
from crowd_nodes.cli.verify import MoreCalib, calibration_files
from crowd_nodes.common.progress import with_progress
from crowd_nodes.datasets.stereo.pairs import LabelledPairs
from crowd_nodes.evaluation.stereo.trial import Trial, TrialSettings
from crowd_nodes.results.folders import SCORES, output_folder
from crowd_nodes.results.scores.stereo import TrialReport


@with_settings
def command(
    labels: Labels,
    settings: TrialSettings,
    left: Left = "",
    right: Right = "",
    calib: Calib = None,
    more_calib: MoreCalib = None,
    out: Annotated[Path | None, typer.Option(help="A folder for scores.json and report.html.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results in that folder.")] = False,
) -> None:
    """Score the verdicts on labelled stereo pairs, overall and by distance."""
    pairs = LabelledPairs(labels, left, right, calibration_files(calib, more_calib), settings)
    folder = output_folder(out, overwrite, SCORES, [labels, left, right, calib, more_calib, settings]) if out else None
    report = TrialReport(trial := Trial(settings))
    for pair in with_progress(pairs, "verifying"):
        report.add(trial.add(pair))
    typer.echo("\n".join(report.lines))
    for note in report.fault_notes:
        typer.echo(note, err=True)
    if folder:
        report.write(folder.clear(), str(labels), settings.method)
