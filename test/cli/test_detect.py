import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.media.images import read_image, write_image
from crowd_nodes.media.sources import open_source
from support.yard import read_rows, scene, shot, write_yard


def detect(yard, *more, source="left"):
    return main(map(str, ["detect", yard / source, "--model", yard / "model.onnx", "--out", yard / "out", *more]))


def test_one_camera_gives_boxes_and_pictures(tmp_path):
    assert detect(write_yard(tmp_path)) == 0
    rows = read_rows(tmp_path / "out/people.csv")
    assert ",".join(rows[0]) == "frame,name,stamp,x1,y1,x2,y2,score,fault"
    corners = [[row[name] for name in ("x1", "y1", "x2", "y2")] for row in rows]
    assert np.float64(corners) == pytest.approx(np.tile(scene().targets.xyxy, (3, 1)), abs=0.01)
    assert read_image(tmp_path / "out/annotated/img10.jpg").shape == (480, 640, 3)
    assert detect(tmp_path, "--fps", 10) == 1
    assert detect(tmp_path, "--fps", 10, "--overwrite") == 0
    assert len(list(open_source(tmp_path / "out/annotated.mp4"))) == 3


def test_a_blind_frame_does_not_look_like_nobody(tmp_path, capsys):
    write_image(write_yard(tmp_path) / "left/img10.png", shot(0)[0] // 40)
    assert detect(tmp_path, "--threshold", 0.95, "--no-annotate") == 0
    assert [row["count"] for row in read_rows(tmp_path / "out/counts.csv")] == ["0", "", "0"]
    (row,) = read_rows(tmp_path / "out/people.csv")
    assert row["x1"] == "" and "black" in row["fault"] and row["fault"] in capsys.readouterr().err
