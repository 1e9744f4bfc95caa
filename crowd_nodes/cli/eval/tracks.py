"""`crowd-nodes eval tracks`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.evaluation.tracks.trials import Damage


@with_settings
def command(
    labels: Annotated[list[Path], typer.Argument(help="A file a clip: DroneCrowd .mat, PETS XML, MOT or CSV rows.")],
    crowd: CrowdSettings,
    damage: Damage,
    source: Annotated[str, typer.Option(help="The footage. With none, the labels are damaged and tracked.")] = "",
    fps: Annotated[float, typer.Option(min=0.01, max=1000, help="The frame rate of labels or of images.")] = 25.0,
    radius_px: Annotated[float, typer.Option(min=0.1, max=500, help="The reach of a match, for IDF1.")] = 25.0,
    out: Annotated[Path | None, typer.Option(help="A folder for track_scores.csv and report.html.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results in that folder.")] = False,
) -> None:
    """Score tracking by T-mAP, IDF1 and identity switches, beside nearest-neighbour linking."""
    from crowd_nodes.common.progress import with_progress
    from crowd_nodes.evaluation.tracks import scoring
    from crowd_nodes.results.folders import TRACK_SCORES, output_folder
    from crowd_nodes.results.scores.tracks import track_score_lines, write_track_scores

    folder = output_folder(out, overwrite, TRACK_SCORES, [labels, source, crowd]) if out else None
    if source:
        clips = [scoring.score_footage(path, source, crowd, fps, radius_px) for path in labels]
    else:
        paths = with_progress(labels, "Tracking")
        clips = [scoring.score_trajectories(path, damage, fps, crowd.track_gap_s, radius_px) for path in paths]
    typer.echo("\n".join(track_score_lines(clips)))
    if folder:
        write_track_scores(folder.clear(), clips, source or "labelled trajectories, damaged")
