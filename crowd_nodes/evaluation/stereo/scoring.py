"""Verdicts compared with labels: overall, by distance and by case."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from crowd_nodes.common.boxes import Boxes, Verdict, box_iou
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.stereo.labels import Targets

MISSED = len(Verdict)
OUTCOMES = {"real": Verdict.REAL, "pseudo": Verdict.PSEUDO, "unknown": Verdict.UNKNOWN, "missed": MISSED}
_MIN_IOU = 0.4
_BAND_EDGES_M = (0, 2, 4, 6, 8, 10, 12, 15, 20, 30, math.inf)


def match_targets(boxes: Boxes, targets: Targets) -> tuple[Array, Array]:
    """For each target, the verdict of the box that lies on it (or MISSED), and that box's distance."""
    outcome, distance_m = np.full(len(targets), MISSED), np.full(len(targets), np.nan)
    overlap = box_iou(targets.xyxy, boxes.xyxy)
    rows, columns = linear_sum_assignment(np.where(overlap >= _MIN_IOU, overlap, 0), maximize=True)
    close = overlap[rows, columns] >= _MIN_IOU
    outcome[rows[close]] = boxes.verdict[columns[close]]
    distance_m[rows[close]] = boxes.distance_m[columns[close]]
    return outcome, distance_m


def _percent(values: Array) -> float:
    return 100 * float(values.mean()) if len(values) else math.nan


@dataclass(frozen=True, eq=False)
class VerdictScore:
    """Parallel arrays, one row a target. `outcome` is a Verdict or MISSED."""

    real: Array
    outcome: Array
    true_distance_m: Array
    distance_m: Array
    case: Array

    def summary(self) -> dict[str, float]:
        """Counts and percentages. UNKNOWN and missed targets count as wrong in the accuracy."""
        people, pictures = self.outcome[self.real], self.outcome[~self.real]
        error = np.abs(self.distance_m / self.true_distance_m - 1)
        error = error[np.isfinite(error)]
        return {
            "people": len(people),
            "pictures": len(pictures),
            "accuracy_percent": _percent(self.outcome == np.where(self.real, Verdict.REAL, Verdict.PSEUDO)),
            "people_called_pseudo": int((people == Verdict.PSEUDO).sum()),
            "pictures_called_real": int((pictures == Verdict.REAL).sum()),
            "people_real_percent": _percent(people == Verdict.REAL),
            "pictures_pseudo_percent": _percent(pictures == Verdict.PSEUDO),
            "unknown_percent": _percent(self.outcome == Verdict.UNKNOWN),
            "missed": int((self.outcome == MISSED).sum()),
            "median_distance_error_percent": 100 * float(np.median(error)) if len(error) else math.nan,
        }

    def _rows(self, groups: dict[str, Array]) -> list[list[object]]:
        return [
            [name, label, *(int((self.outcome[chosen] == outcome).sum()) for outcome in OUTCOMES.values())]
            for name, members in groups.items()
            for label, chosen in (("real", members & self.real), ("pseudo", members & ~self.real))
            if chosen.any()
        ]

    def confusion(self) -> list[list[object]]:
        """Rows of a distance band, the label, and the counts of OUTCOMES. A missing distance is the measured one."""
        distance_m = np.where(np.isnan(self.true_distance_m), self.distance_m, self.true_distance_m)
        bands = {
            f"{near}-{far} m" if far < math.inf else f"over {near} m": (near < distance_m) & (distance_m <= far)
            for near, far in itertools.pairwise(_BAND_EDGES_M)
        }
        return self._rows({**bands, "not ranged": np.isnan(distance_m)})

    def confusion_by_case(self) -> list[list[object]]:
        """The same for each word of the cases, whose words are joined by "+"."""
        words = [set(case.split("+")) - {""} for case in self.case]
        return self._rows({word: np.array([word in each for each in words]) for word in sorted(set().union(*words))})


def score_verdicts(predicted: Sequence[Boxes], truth: Sequence[Targets]) -> VerdictScore:
    """Score each pair's boxes against its targets. Boxes on no target are left out."""
    predicted, truth = [Boxes.of(), *predicted], [Targets.of(), *truth]
    outcome, distance_m = zip(*(match_targets(*pair) for pair in zip(predicted, truth, strict=True)), strict=True)
    return VerdictScore(
        real=np.concatenate([targets.real for targets in truth]),
        outcome=np.concatenate(outcome),
        true_distance_m=np.concatenate([targets.distance_m for targets in truth]),
        distance_m=np.concatenate(distance_m),
        case=np.concatenate([targets.case for targets in truth]),
    )
