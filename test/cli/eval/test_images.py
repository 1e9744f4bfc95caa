import json

import cv2
import numpy as np
import pytest
import scipy.io

from crowd_nodes.cli.main import main
from support.dots import dot_scene, write_dot_model


def test_dronecrowd_frames_are_scored_by_attribute_and_leave_the_toolkits_files(tmp_path, capsys):
    data, out = tmp_path / "data", tmp_path / "out"
    (data / "annotations").mkdir(parents=True)
    # The model finds (22, 30) and (102, 62) in both. Clip 17 has a third person, whom it misses.
    for clip, heads in ((11, [(22, 30), (102, 62)]), (17, [(22, 30), (102, 62), (60, 100)])):
        cv2.imwrite(str(data / f"img{clip:03d}001.png"), dot_scene(dots=((22, 30), (102, 62))))
        rows = [(0, person, x - 10, y - 10, x + 10, y + 10) for person, (x, y) in enumerate(heads)]
        scipy.io.savemat(data / "annotations" / f"{clip:05d}.mat", {"anno": np.array(rows, np.uint16)})
    arguments = ["eval", "points", str(data), "--model", write_dot_model(tmp_path / "dots.onnx"), "--out", str(out)]
    assert main(arguments) == 0

    scores = json.loads((out / "scores.json").read_text())
    assert (scores["cloudy"]["recall"], scores["night"]["recall"]) == pytest.approx((100, 200 / 3))
    assert (scores["all"]["MAE"], scores["all"]["RMSE"]) == pytest.approx((0.5, 0.5**0.5))
    assert scores["mean of clips"]["recall"] == pytest.approx(250 / 3)
    assert np.loadtxt(out / "results" / "img011001_loc.txt")[:2].tolist() == [[22, 30, 1], [102, 62, 1]]
    assert "img017001.png: 1 wrong" in (out / "report.html").read_text()
    assert "L-mAP" in capsys.readouterr().out
    assert main(arguments) == 1
    assert "already holds files" in capsys.readouterr().err


def test_images_of_nobody_give_the_false_points_a_frame(tmp_path):
    for name, labels in (("a", "22,30\n102,62"), ("b", "")):
        cv2.imwrite(str(tmp_path / f"{name}.png"), dot_scene(dots=((22, 30), (102, 62))))
        (tmp_path / f"{name}.csv").write_text(labels)
    model, out = write_dot_model(tmp_path / "dots.onnx"), tmp_path / "out"
    assert main(["eval", "points", str(tmp_path), "--model", model, "--out", str(out)]) == 0
    scores = json.loads((out / "scores.json").read_text())
    assert (scores["nobody"]["images"], scores["nobody"]["MAE"], scores["all"]["MAE"]) == (1, 2, 1)


def test_a_label_table_is_not_replaced_by_the_scores(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), dot_scene(dots=((22, 30),)))
    (tmp_path / "frames.csv").write_text(labels := "name,x,y\na.png,22,30")
    assert main(["eval", "points", str(tmp_path), "--out", str(tmp_path), "--overwrite"]) == 1
    assert "this input would be overwritten" in capsys.readouterr().err
    assert (tmp_path / "frames.csv").read_text() == labels
