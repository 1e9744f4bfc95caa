"""The tracker's scores, as a table and as files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation.tracks.metrics import T_MAP_OVERLAPS
from crowd_nodes.evaluation.tracks.scoring import COLUMNS, TRACKS, ClipScores
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.page import Report
from crowd_nodes.results.scores.drawing import draw_against_labels
from crowd_nodes.results.tables import TableWriter


def track_score_lines(clips: Sequence[ClipScores]) -> list[str]:
    rows = [COLUMNS, *(row for clip in clips for row in clip.rows)]
    return ["{:<16} {:<12} {:>7} {:>7} {:>7} {:>9}".format(*row) for row in rows]


def write_track_scores(folder: Path, clips: Sequence[ClipScores], subtitle: str) -> None:
    rows = [row for clip in clips for row in clip.rows]
    with TableWriter(folder / "track_scores.csv", COLUMNS) as table:
        table.write(rows)
    report = Report("Tracking evaluation", subtitle)
    tracks = [clip.methods[TRACKS] for clip in clips]
    means = {
        "Mean T-mAP": np.mean([each.t_map for each in tracks]),
        "Mean IDF1": np.mean([each.idf1 for each in tracks]),
    }
    report.facts({"Clips": len(clips), **means, "Identity switches": sum(each.switches for each in tracks)})
    report.table("Scores", ("Clip", "Method", "Frames", "T-mAP", "IDF1", "Switches"), rows)
    worst = min(clips, key=lambda clip: clip.methods[TRACKS].idf1)
    curves = {method: scores.curves[T_MAP_OVERLAPS[1]] for method, scores in worst.methods.items()}
    report.precision_recall(
        {f"{worst.name}: {name}": (curve.recall, curve.precision) for name, curve in curves.items()}
    )
    timelines = {method: Timeline() for method in worst.methods}
    for method, scores in worst.methods.items():
        for row, errors in enumerate(scores.errors):
            timelines[method].add(row, errors)
    report.timeline(f"Misses, false points and switches in {worst.name}", timelines, "frame", "errors")
    report.gallery("Worst frames", _worst_frames(worst))
    report.write(folder / "report.html")


def _worst_frames(clip: ClipScores) -> TopFrames:
    gallery = TopFrames()
    for each in clip.worst:
        caption = f"Frame {each.number}: {len(each.truth)} labelled (rings); {each.errors} missed, false or switched"
        drawing = draw_against_labels(each.image, each.tracks, Sample.of_points(Path(), each.truth.xy))
        gallery.offer(each.errors, caption, drawing.copy)
    return gallery
