"""The verifier run over labelled pairs, and the report of how it did."""

from __future__ import annotations

import json
import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.output import write_whole
from crowd_nodes.common.settings import setting
from crowd_nodes.datasets.stereo.labels import Targets
from crowd_nodes.datasets.stereo.pairs import LabelledPair
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.evaluation.stereo.scoring import OUTCOMES, VerdictScore, match_targets, score_verdicts
from crowd_nodes.results.draw.boxes import draw_boxes
from crowd_nodes.results.report.collect import TopFrames
from crowd_nodes.results.report.page import Report
from crowd_nodes.stereo.pairs.rectification import RectificationSettings
from crowd_nodes.stereo.verifier import Verification, Verifier, VerifierSettings

DISTANCE_HEADER = ("distance", "label", *OUTCOMES)
_CASE_HEADER = ("case", "label", *OUTCOMES)


@dataclass(frozen=True)
class TrialSettings(VerifierSettings, DetectorSettings, RectificationSettings):
    detect: bool = setting(False, "Verify the detector's boxes instead of the labelled ones.")
    box_error: float = setting(0.0, "Move each side of a labelled box at random by this share of its size.", 0, 0.2)


class Trial:
    """Every pair is judged by itself, with no tracks."""

    def __init__(self, settings: TrialSettings) -> None:
        self._settings = settings
        self._detector = load_detector(settings) if settings.detect else None
        self._random = np.random.default_rng(0)
        self._predicted: list[Boxes] = []
        self._truth: list[Targets] = []
        self._worst = TopFrames()
        self.faults: Counter[str] = Counter()

    def _verify(self, pair: LabelledPair) -> Verification:
        verifier = Verifier(self._settings, pair.rig)
        if self._detector:
            left = self._detector.detect(pair.left)
            right = self._detector.detect(pair.right) if verifier.needs_right_boxes else None
        else:
            xyxy = pair.targets.xyxy
            error = self._random.normal(0, self._settings.box_error, xyxy.shape) * np.tile(xyxy[:, 2:] - xyxy[:, :2], 2)
            left, right = Boxes.of(xyxy + error), pair.right_boxes()
        return verifier.verify(pair.left, pair.right, left, right_boxes=right)

    def add(self, pair: LabelledPair) -> None:
        result, real = self._verify(pair), pair.targets.real
        self._predicted.append(result.boxes)
        self._truth.append(pair.targets)
        if result.fault:
            self.faults[result.fault] += 1
        outcome, _ = match_targets(result.boxes, pair.targets)
        dismissed = int((real & (outcome == Verdict.PSEUDO)).sum())
        wrong = int((outcome != np.where(real, Verdict.REAL, Verdict.PSEUDO)).sum())
        if wrong:
            caption = f"{pair.name}: {wrong} of {len(real)} not right; people called pseudo: {dismissed}"
            self._worst.offer(
                100 * dismissed + wrong, caption, lambda: draw_boxes(pair.left, result.boxes, result.fault)
            )

    def score(self) -> VerdictScore:
        return score_verdicts(self._predicted, self._truth)

    def fault_notes(self) -> list[str]:
        return [f"{count} pairs could not be verified: {fault}" for fault, count in self.faults.most_common(5)]

    def write(self, folder: Path, subject: str) -> None:
        """scores.json and report.html."""
        score = self.score()
        summary, by_distance, by_case = score.summary(), score.confusion(), score.confusion_by_case()
        scores = {
            **{name: None if math.isnan(value) else value for name, value in summary.items()},
            "by_distance": [dict(zip(DISTANCE_HEADER, row, strict=True)) for row in by_distance],
            "by_case": [dict(zip(_CASE_HEADER, row, strict=True)) for row in by_case],
        }
        write_whole(folder / "scores.json", json.dumps(scores, indent=2) + "\n")
        report = Report("Real or pseudo", f"{subject}, by the {self._settings.method} method")
        report.facts(
            {name.replace("_percent", ", %").replace("_", " ").capitalize(): summary[name] for name in summary}
        )
        report.notes(self.fault_notes())
        report.confusion("Verdicts by distance", DISTANCE_HEADER, by_distance)
        if by_case:
            report.confusion("Verdicts by case", _CASE_HEADER, by_case)
        report.gallery("Worst pairs", self._worst)
        report.write(folder / "report.html")
