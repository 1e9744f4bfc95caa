"""The stereo verdicts' score, as a table and as files."""

from __future__ import annotations

import json
import math
from pathlib import Path

from crowd_nodes.common.output import write_whole
from crowd_nodes.evaluation.stereo.scoring import OUTCOMES
from crowd_nodes.evaluation.stereo.trial import PairOutcome, Trial
from crowd_nodes.results.draw.boxes import draw_boxes
from crowd_nodes.results.report.collect import TopFrames
from crowd_nodes.results.report.page import Report

_DISTANCE_HEADER = ("distance", "label", *OUTCOMES)
_CASE_HEADER = ("case", "label", *OUTCOMES)


class TrialReport:
    """Keeps the pictures of a trial's worst pairs as they go by."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._worst = trial, TopFrames()

    def add(self, outcome: PairOutcome) -> None:
        pair, found, wrong, dismissed = outcome.pair, outcome.verification, outcome.wrong, outcome.dismissed
        if wrong:
            caption = f"{pair.name}: {wrong} of {len(pair.targets.real)} not right; people called pseudo: {dismissed}"
            self._worst.offer(100 * dismissed + wrong, caption, lambda: draw_boxes(pair.left, found.boxes, found.fault))

    @property
    def lines(self) -> list[str]:
        score = self._trial.score()
        figures = [
            f"{name:<30} {'-' if math.isnan(value) else round(value, 2)}" for name, value in score.summary().items()
        ]
        rows = (_DISTANCE_HEADER, *score.confusion())
        return figures + ["{:<11} {:<7} {:>6} {:>6} {:>7} {:>6}".format(*row) for row in rows]

    @property
    def fault_notes(self) -> list[str]:
        return [f"{count} pairs could not be verified: {fault}" for fault, count in self._trial.faults.most_common(5)]

    def write(self, folder: Path, subject: str, method: str) -> None:
        """scores.json and report.html."""
        score = self._trial.score()
        summary, by_distance, by_case = score.summary(), score.confusion(), score.confusion_by_case()
        scores = {
            **{name: None if math.isnan(value) else value for name, value in summary.items()},
            "by_distance": [dict(zip(_DISTANCE_HEADER, row, strict=True)) for row in by_distance],
            "by_case": [dict(zip(_CASE_HEADER, row, strict=True)) for row in by_case],
        }
        write_whole(folder / "scores.json", json.dumps(scores, indent=2) + "\n")
        report = Report("Real or pseudo", f"{subject}, by the {method} method")
        report.facts(
            {name.replace("_percent", ", %").replace("_", " ").capitalize(): summary[name] for name in summary}
        )
        report.notes(self.fault_notes)
        report.confusion("Verdicts by distance", _DISTANCE_HEADER, by_distance)
        if by_case:
            report.confusion("Verdicts by case", _CASE_HEADER, by_case)
        report.gallery("Worst pairs", self._worst)
        report.write(folder / "report.html")
