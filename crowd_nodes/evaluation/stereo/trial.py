"""The verifier run over labelled pairs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.settings import setting
from crowd_nodes.datasets.stereo.labels import Targets
from crowd_nodes.datasets.stereo.pairs import LabelledPair
from crowd_nodes.detection.detector import DetectorSettings, load_detector
from crowd_nodes.evaluation.stereo.scoring import VerdictScore, match_targets, score_verdicts
from crowd_nodes.stereo.pairs.rectification import RectificationSettings
from crowd_nodes.stereo.verifier import Verification, Verifier, VerifierSettings


@dataclass(frozen=True)
class TrialSettings(VerifierSettings, DetectorSettings, RectificationSettings):
    detect: bool = setting(False, "Verify the detector's boxes instead of the labelled ones.")
    box_error: float = setting(0.0, "Move each side of a labelled box at random by this share of its size.", 0, 0.2)


@dataclass(frozen=True, eq=False)
class PairOutcome:
    """`wrong` counts the targets whose verdict is not right, and `dismissed` the people among them called pictures."""

    pair: LabelledPair
    verification: Verification
    wrong: int
    dismissed: int


class Trial:
    """Every pair is verified by itself, with no tracks."""

    def __init__(self, settings: TrialSettings) -> None:
        self._settings = settings
        self._detector = load_detector(settings) if settings.detect else None
        self._random = np.random.default_rng(0)
        self._predicted: list[Boxes] = []
        self._truth: list[Targets] = []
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

    def add(self, pair: LabelledPair) -> PairOutcome:
        result, real = self._verify(pair), pair.targets.real
        self._predicted.append(result.boxes)
        self._truth.append(pair.targets)
        if result.fault:
            self.faults[result.fault] += 1
        outcome, _ = match_targets(result.boxes, pair.targets)
        dismissed = int((real & (outcome == Verdict.PSEUDO)).sum())
        wrong = int((outcome != np.where(real, Verdict.REAL, Verdict.PSEUDO)).sum())
        return PairOutcome(pair, result, wrong, dismissed)

    def score(self) -> VerdictScore:
        return score_verdicts(self._predicted, self._truth)
