import dataclasses
import math

import numpy as np
import pytest

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.datasets.stereo.labels import Targets
from crowd_nodes.evaluation.stereo.scoring import score_verdicts


def test_unknown_and_missed_count_as_wrong_and_stray_boxes_do_not_count():
    xyxy = np.array([[x, 0, x + 10, 30] for x in range(0, 120, 20)])
    truth = Targets.of(xyxy[:5], [1, 1, 1, 0, 0], [3, 3, 9, 9, math.nan], ["body+wall", "body", "body", "", ""])
    boxes = dataclasses.replace(
        Boxes.of(xyxy[[3, 2, 1, 0, 5]]),
        verdict=np.array([Verdict.PSEUDO, Verdict.UNKNOWN, Verdict.PSEUDO, Verdict.REAL, Verdict.REAL]),
        position_m=np.outer([9.9, 9.9, 3.3, 3, 1], (0, 0, 1)),
    )
    score = score_verdicts([boxes], [truth])
    summary = score.summary()
    assert (summary["accuracy_percent"], summary["people_called_pseudo"], summary["missed"]) == (40, 1, 1)
    assert summary["median_distance_error_percent"] == pytest.approx(10)
    assert score.confusion() == [
        ["2-4 m", "real", 1, 1, 0, 0],
        ["8-10 m", "real", 0, 0, 1, 0],
        ["8-10 m", "pseudo", 0, 1, 0, 0],
        ["not ranged", "pseudo", 0, 0, 0, 1],
    ]
    assert score.confusion_by_case() == [["body", "real", 1, 1, 1, 0], ["wall", "real", 1, 0, 0, 0]]


def test_nothing_scores_as_nan():
    assert math.isnan(score_verdicts([], []).summary()["accuracy_percent"])
