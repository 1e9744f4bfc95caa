import json

import numpy as np
import pytest

from crowd_nodes.common.boxes import Boxes, Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.stereo.paper.method import pair_boxes, svm_features, within_one_sigma
from crowd_nodes.stereo.paper.svm import LinearSvm
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings
from support.stereo_scenes import RIG, scene, verify

# Distance in metres, sigma in millimetres, and the label that the paper predicted.
# fmt: off
TABLE_7 = [
    (6.26, 28.37, 1), (6.76, 16.71, -1), (6.57, 31.53, 1), (6.53, 26.45, 1), (6.66, 21.49, -1),
    (6.62, 26.08, 1), (3.72, 11.19, -1), (3.68, 12.21, -1), (3.71, 19.68, 1), (3.67, 19.81, 1),
    (3.75, 20.98, 1), (3.62, 12.71, -1), (3.70, 14.54, -1), (3.77, 7.55, -1), (3.85, 26.15, 1),
]
TABLE_8 = [
    (5.57, 17.17, -1), (5.27, 32.38, 1), (6.81, 25.01, 1), (5.26, 18.21, -1), (6.74, 33.25, 1), (7.64, 34.21, 1),
    (5.94, 29.13, 1), (4.73, 14.16, -1), (4.64, 14.51, -1), (3.70, 6.24, -1), (4.89, 27.09, 1), (4.02, 6.47, -1),
]
# fmt: on


@pytest.mark.parametrize(("distance_m", "sigma_mm", "label"), TABLE_7 + TABLE_8)
def test_the_published_weights_give_the_27_published_labels(distance_m, sigma_mm, label):
    assert LinearSvm().is_real(distance_m, sigma_mm) == (label == 1)


def test_the_one_sigma_filter_drops_points_far_from_the_mean_range():
    assert within_one_sigma(np.outer([4.0, 4.1, 3.9, 4.0, 9.0], (0, 0.6, 0.8))).tolist() == [True] * 4 + [False]


def test_sigma_is_the_spread_of_unsigned_distances_from_the_plane():
    x, y = np.indices((8, 8)).reshape(2, -1) - 3.5
    depth_m = np.where(np.abs(x) < 2, 0.01, 0.05) * np.sign(x * y)
    assert svm_features(np.column_stack([x, y, 5 + depth_m]), 0.15) == pytest.approx((5, 20), rel=1e-3)


def test_boxes_are_paired_by_rows_and_size():
    left = np.array([[300, 50, 380, 350], [100, 120, 140, 270], [10, 0, 30, 40]], float)
    right = np.array([[74, 121, 114, 270], [247, 52, 329, 351], [400, 50, 480, 350]], float)
    first, second, third = pair_boxes(RIG, left, right)
    assert (first[0], second[0], third) == (247, 74, None)


@pytest.mark.parametrize(("kind", "verdict"), [("body", Verdict.REAL), ("poster", Verdict.PSEUDO)])
@pytest.mark.parametrize("detected_twice", [True, False])
def test_the_whole_chain(kind, verdict, detected_twice):
    pair = scene(kind, 3.9, yaw_deg=20, seed=1)
    right_boxes = Boxes.of(pair.targets.xyxy - RIG.disparity_px(3.9) * np.array([1, 0, 1, 0]))
    boxes = verify(pair, method="paper", right_boxes=right_boxes if detected_twice else None).boxes
    assert boxes.verdict[0] == verdict
    assert boxes.distance_m[0] == pytest.approx(3.9, rel=0.06)


def test_a_box_with_no_partner_is_unknown():
    boxes = verify(scene("poster"), method="paper", right_boxes=Boxes.of()).boxes
    assert (boxes.verdict[0], boxes.reason[0]) == (Verdict.UNKNOWN, "not detected in the right image")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_svm_is_the_one_used(tmp_path, encoding):
    path, pair = tmp_path / "svm.json", scene("poster", 3.5, yaw_deg=20, seed=1)
    LinearSvm(0, 0, 1, 0.1).write(path)
    path.write_text(path.read_text(), encoding=encoding)
    verifier = Verifier(VerifierSettings("paper", str(path)), RIG)
    assert verifier.verify(pair.left, pair.right, Boxes.of(pair.targets.xyxy)).boxes.verdict[0] == Verdict.REAL


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": "other"}, "format"),
        ({"version": 2}, "version 2"),
        ({"bias": "1"}, "bias must be a number"),
        ({"weight_per_m": float("nan")}, "weight_per_m"),
        ({"ransac_threshold_m": 0}, "above zero"),
    ],
)
def test_a_wrong_svm_file_is_refused(tmp_path, change, words):
    path = tmp_path / "svm.json"
    LinearSvm().write(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"svm.json: .*{words}"):
        LinearSvm.read(path)


@pytest.mark.parametrize("content", [None, b"", b"\x80\x04pickle", b"[1]", b"[" * 50_000], ids=range(5))
def test_a_file_that_is_no_svm_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "svm.json").write_bytes(content)
    with pytest.raises(InputError, match=r"svm\.json"):
        LinearSvm.read(tmp_path / "svm.json")


def test_an_svm_is_not_silently_ignored_by_relief():
    with pytest.raises(InputError, match="set method to paper"):
        VerifierSettings(svm="svm.json")
