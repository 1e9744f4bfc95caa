"""A bag's score as scores.json, frames.csv and report.html."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.datasets.bags.footage import Footage
from crowd_nodes.evaluation.bag_scores import BagScore, ScoredFrame
from crowd_nodes.evaluation.stereo.scoring import OUTCOMES
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.page import Report
from crowd_nodes.results.scores.drawing import LABEL_COLOUR, WORST_FRAMES, draw_against_labels
from crowd_nodes.results.scores.figures import write_scores
from crowd_nodes.results.tables import TableWriter

_THRESHOLD_NOTE = (
    "Nodes publish only what passes their threshold, so the curve ends there. "
    "For the whole curve, and no useful counts, run with --threshold 0.03."
)


def bag_score_lines(score: BagScore) -> list[str]:
    return [f"{name:<32}{value:>10{'d' if isinstance(value, int) else '.2f'}}" for name, value in score.figures.items()]


def write_bag_scores(folder: Path, footage: Footage, score: BagScore, pictures: Iterable[Frame], about: str) -> None:
    """`pictures` are the frames in the pixels of the results; they are read only as far as the last of the worst."""
    write_scores(folder / "scores.json", score.figures)
    with TableWriter(folder / "frames.csv", ("frame", "labelled", "found", "errors", "fault")) as table:
        table.write(
            (frame.number, len(frame.truth.sample.points), _found(frame), frame.errors, frame.output.fault)
            for frame in score.frames
        )
    notes = [_THRESHOLD_NOTE, *filter(None, [footage.bag.problem])]
    gallery = TopFrames(WORST_FRAMES)
    try:
        _fill(gallery, score.frames, pictures)
    except InputError as error:
        notes.append(f"The worst frames cannot be shown: {error}")
    report = Report(f"The {footage.graph} graph against labels", f"{footage.bag.path}: {about}")
    report.facts({name.replace("_percent", " (%)").replace("_", " "): value for name, value in score.figures.items()})
    report.notes(notes)
    report.timeline("Count", _counts(score.frames), "frame", "people" if score.verdicts is None else "boxes")
    report.precision_recall(
        {"10 px" if score.verdicts is None else "IoU 0.5": (score.curve.recall, score.curve.precision)}
    )
    if score.verdicts is not None:
        report.confusion("Verdicts by distance", ("Distance", "Label", *OUTCOMES), score.verdicts.confusion())
    report.gallery("Worst frames (labels in white)", gallery)
    report.write(folder / "report.html")


def _found(frame: ScoredFrame) -> float:
    return len(frame.output.found) or (math.nan if frame.output.fault else 0)


def _counts(frames: Sequence[ScoredFrame]) -> dict[str, Timeline]:
    found, labelled = Timeline(), Timeline()
    for frame in frames:
        found.add(frame.number, _found(frame))
        labelled.add(frame.number, len(frame.truth.sample.points))
    return {"found": found, "labelled": labelled}


def _fill(gallery: TopFrames, frames: Sequence[ScoredFrame], pictures: Iterable[Frame]) -> None:
    ranked = sorted((frame for frame in frames if frame.errors), key=lambda frame: -frame.rank)
    wanted = {frame.number: frame for frame in ranked[:WORST_FRAMES]}
    for picture in pictures if wanted else ():
        if frame := wanted.pop(picture.index, None):
            gallery.offer(frame.rank, f"frame {frame.number}: {frame.errors} wrong", _drawn(picture.image, frame).copy)
        if not wanted:
            break


def _drawn(image: Array, frame: ScoredFrame) -> Array:
    canvas = draw_against_labels(image, frame.output.found, frame.truth.sample, frame.output.fault)
    if (targets := frame.truth.targets) is not None:
        scale = max(0.45, image.shape[1] / 2400)
        for (x1, _, _, y2), real in zip(targets.xyxy.round().astype(int).tolist(), targets.real, strict=True):
            label = "real" if real else "pseudo"
            cv2.putText(canvas, label, (x1 + 4, y2 - 6), cv2.FONT_HERSHEY_SIMPLEX, scale, LABEL_COLOUR)
    return canvas
