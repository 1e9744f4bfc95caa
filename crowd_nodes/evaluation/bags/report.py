"""A bag's score as scores.json, frames.csv and report.html."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from crowd_nodes.common.boxes import Boxes
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.evaluation.bags.footage import Footage
from crowd_nodes.evaluation.bags.scores import BagScore, ScoredFrame
from crowd_nodes.evaluation.report.collect import Timeline, TopFrames
from crowd_nodes.evaluation.report.page import Report
from crowd_nodes.evaluation.stereo.scoring import OUTCOMES
from crowd_nodes.media.box_drawing import draw_boxes
from crowd_nodes.media.crowd_drawing import CrowdPainter
from crowd_nodes.media.tables import TableWriter

_WORST_FRAMES = 6
_WHITE = (255, 255, 255)
_THRESHOLD_NOTE = (
    "Nodes publish only what passes their threshold, so the curve ends there. "
    "For the whole curve, run with --threshold 0.03."
)


def write_results(folder: Path, footage: Footage, score: BagScore, pictures: Iterable[Frame], about: str) -> None:
    """`pictures` are the frames in the pixels of the results; they are read only as far as the last of the worst."""
    known = {name: None if math.isnan(value) else value for name, value in score.figures.items()}
    (folder / "scores.json").write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")
    with TableWriter(folder / "frames.csv", ("frame", "labelled", "found", "errors", "fault")) as table:
        table.write(
            (frame.number, len(frame.truth.sample.points), _found(frame), frame.errors, frame.output.fault)
            for frame in score.frames
        )
    notes = [_THRESHOLD_NOTE, *filter(None, [footage.bag.problem])]
    gallery = TopFrames(_WORST_FRAMES)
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
    wanted = {frame.number: frame for frame in ranked[:_WORST_FRAMES]}
    for picture in pictures if wanted else ():
        if frame := wanted.pop(picture.index, None):
            gallery.offer(frame.rank, f"frame {frame.number}: {frame.errors} wrong", _drawn(picture.image, frame).copy)
        if not wanted:
            break


def _drawn(image: Array, frame: ScoredFrame) -> Array:
    found, fault, targets = frame.output.found, frame.output.fault, frame.truth.targets
    canvas, line_px = image.copy(), max(1, round(image.shape[1] / 1280))
    if isinstance(found, Boxes) and targets is not None:
        for (x1, y1, x2, y2), real in zip(targets.xyxy.round().astype(int).tolist(), targets.real, strict=True):
            cv2.rectangle(canvas, (x1, y1), (x2, y2), _WHITE, line_px)
            label = "real" if real else "pseudo"
            cv2.putText(canvas, label, (x1 + 3, y2 - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.45 * line_px, _WHITE, line_px)
    else:
        for x, y in frame.truth.sample.points.round().astype(int).tolist():
            cv2.circle(canvas, (x, y), 10, _WHITE, line_px, cv2.LINE_AA)
    return draw_boxes(canvas, found, fault) if isinstance(found, Boxes) else CrowdPainter().draw(canvas, found, fault)
