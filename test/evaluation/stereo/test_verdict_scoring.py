import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.stereo.labels import Targets, read_targets
from crowd_nodes.evaluation.stereo.refit import THRESHOLDS_M, best_fit, sweep_thresholds
from crowd_nodes.evaluation.stereo.scoring import score_verdicts

TABLE = "name,x1,y1,x2,y2,label,distance_m\na.png,1.5,2,30,90,real,4.5\na.png,40,2,70,90,pseudo,\n"


def _read(folder, text):
    (folder / "labels.csv").write_text(text, encoding="utf-8", newline="")
    return read_targets(folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n\r\n"),
        "Lobby, Monday\n" + TABLE.replace("real", " Real ").replace("name,x1", "NAME,X1"),
        TABLE.replace(",", ";").replace(".5", ",5"),
        TABLE.replace("a.png", "left\\a.png").replace("real", "1").replace("pseudo", "-1"),
        "label,distance_m,name,x1,y1,x2,y2\nreal,4.5,a.png,1.5,2,30,90\npseudo,,a.png,40,2,70,90",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    targets = _read(tmp_path, text)["a.png"]
    assert targets.xyxy.tolist() == [[1.5, 2, 30, 90], [40, 2, 70, 90]]
    assert targets.real.tolist() == [True, False]
    assert targets.distance_m == pytest.approx([4.5, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        (TABLE.splitlines()[0], "no labelled boxes"),
        (TABLE.replace("pseudo", "poster"), "line 3: the label must be real or pseudo"),
        (TABLE.replace("70", "20"), "line 3: x2 and y2"),
        (TABLE.replace("4.5", "far"), "line 2: 'far'"),
        (TABLE.replace("4.5", "-4"), "line 2: distance_m"),
    ],
)
def test_bad_labels_name_the_line_and_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        _read(tmp_path, text)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, len(TABLE)), st.integers(0, 4), st.text(',;"\n\t -.09eanx', max_size=4))
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, place, lost, typed):
    try:
        by_name = _read(tmp_path_factory.getbasetemp(), TABLE[:place] + typed + TABLE[place + lost :])
    except InputError as error:
        assert "labels.csv" in str(error)
    else:
        assert all((targets.xyxy[:, 2:] > targets.xyxy[:, :2]).all() for targets in by_name.values())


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


def test_the_sweep_picks_the_threshold_that_separates_and_recovers_its_line():
    random = np.random.default_rng(0)
    real, distance_m = np.arange(200) % 2 == 0, random.uniform(2, 12, 200)
    features = np.dstack([np.tile(distance_m[:, None], len(THRESHOLDS_M)), random.uniform(5, 50, (200, 11))])
    features[:, 4, 1] = 3 * distance_m + 10 + np.where(real, 1, -1) * random.uniform(2, 8, 200)
    features[:5] = np.nan
    best = best_fit(sweep_thresholds(features, real, "labels"))
    assert (best.svm.ransac_threshold_m, best.accuracy) == (0.11, 1)
    assert -best.svm.weight_per_m / best.svm.weight_per_mm == pytest.approx(3, rel=0.1)


def test_too_few_of_one_label_is_refused():
    with pytest.raises(InputError, match="30 people and 0 pictures"):
        sweep_thresholds(np.ones((30, 11, 2)), np.ones(30, bool), "labels")
