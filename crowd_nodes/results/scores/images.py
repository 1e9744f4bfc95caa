"""A model's score on labelled images, as a table and as files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels import dronecrowd
from crowd_nodes.evaluation import point_metrics
from crowd_nodes.evaluation.images import Evaluation
from crowd_nodes.media.images import read_image
from crowd_nodes.results.report.collect import TopFrames
from crowd_nodes.results.report.page import Report
from crowd_nodes.results.scores.drawing import WORST_FRAMES, draw_against_labels
from crowd_nodes.results.scores.figures import write_scores
from crowd_nodes.results.tables import TableWriter


def write_evaluation(folder: Path, evaluation: Evaluation, about: str) -> None:
    """scores.json, frames.csv, report.html and, for points, the DroneCrowd toolkit's files in results/."""
    samples, score = evaluation.samples, evaluation.score
    write_scores(folder / "scores.json", {"threshold": score.threshold, **evaluation.figures})
    with TableWriter(folder / "frames.csv", ("name", "labelled", "found", "errors")) as table:
        table.write(
            (sample.image.name, len(sample.points), len(evaluation.confident(row)), int(score.errors[row]))
            for row, sample in enumerate(samples)
        )
    for sample, found in zip(samples, evaluation.found, strict=True):
        if isinstance(found, Points):
            (folder / "results").mkdir(exist_ok=True)
            dronecrowd.write_result(folder / "results", sample.image, found)
    worst = TopFrames(WORST_FRAMES)
    for row in np.argsort(-score.errors, kind="stable")[: min(WORST_FRAMES, np.count_nonzero(score.errors))]:
        drawn = draw_against_labels(read_image(samples[row].image), evaluation.confident(row), samples[row])
        worst.offer(score.errors[row], f"{samples[row].image.name}: {score.errors[row]} wrong", drawn.copy)
    report = Report("A model against labels", f"{about}, threshold {score.threshold:g}")
    report.facts(evaluation.figures["all"])
    if len(evaluation.figures) > 1:
        report.table("By attribute and clip", evaluation.header, evaluation.rows)
    if isinstance(score, point_metrics.PointScore):
        curves = {f"{radius} px": score.curves[radius] for radius in (5, 10, 20)}
    else:
        curves = {"IoU 0.5": score.curves[0], "IoU 0.75": score.curves[5]}
    report.precision_recall({name: (curve.recall, curve.precision) for name, curve in curves.items()})
    report.gallery("Worst frames (labels in white)", worst)
    report.write(folder / "report.html")
