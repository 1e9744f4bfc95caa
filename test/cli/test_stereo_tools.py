import json
import shutil

import pytest

from crowd_nodes.calibration.files import read_calibration
from crowd_nodes.cli.main import main
from crowd_nodes.stereo.paper.svm import LinearSvm

RIG = ["--width", "800", "--height", "360", "--focal", "600", "--baseline", "0.4"]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    cases = ["--targets", "36", "--near", "3.5", "--far", "5", "--occluded", "0", "--plain", "0"]
    assert main(["simulate", "--out", str(folder), *RIG, *cases]) == 0
    return folder


def _scores(scenes, out, *options):
    assert main(["eval", "stereo", str(scenes), "--out", str(out), *options]) == 0
    return json.loads((out / "scores.json").read_text())


def test_eval_reads_what_simulate_wrote(scenes, tmp_path, capsys):
    scores = _scores(scenes, tmp_path, "--box-error", "0.02")
    assert (scores["people"], scores["pictures"], scores["people_called_pseudo"]) == (18, 18, 0)
    assert scores["accuracy_percent"] > 85
    assert scores["median_distance_error_percent"] < 3
    assert "2-4 m" in capsys.readouterr().out
    assert "Verdicts by case" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_refitted_svm_is_usable(scenes, tmp_path, capsys):
    assert main(["train", "svm", str(scenes / "labels.csv"), "--out", str(tmp_path / "fit")]) == 0
    assert capsys.readouterr().out.count("%") == 3 * 11
    svm = tmp_path / "fit" / "svm.json"
    assert LinearSvm.read(svm) != LinearSvm()
    assert _scores(scenes, tmp_path / "out", "--method", "paper", "--svm", str(svm))["accuracy_percent"] > 65


def test_simulate_takes_a_calibration_and_replaces_old_pairs_only_when_told(scenes, tmp_path):
    out = shutil.copytree(scenes, tmp_path / "out")
    arguments = ["simulate", "--out", str(out), "--targets", "1", "--calib", *map(str, sorted(scenes.glob("*.yaml")))]
    assert main(arguments) == 1
    assert main([*arguments, "--overwrite"]) == 0
    assert len(list((out / "left").iterdir())) == 1
    assert read_calibration([out]).baseline_m == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ("right/pair000001.png", "pair000001.png is labelled"),
        ("labels.csv", "labels.csv"),
        ("right.yaml", "needs two cameras"),
    ],
)
def test_a_missing_file_is_named(scenes, tmp_path, capsys, lost, words):
    folder = shutil.copytree(scenes, tmp_path / "copy")
    (folder / lost).unlink()
    assert main(["eval", "stereo", str(folder)]) == 1
    assert words in capsys.readouterr().err
