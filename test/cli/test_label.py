import cv2
import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.datasets.labels import read_labels
from support import flights, yard
from support.flights import read_rows


def label(source, out, *options):
    return main(map(str, ["label", source, "--out", out, *options]))


def test_a_flight_gives_drafts_that_read_back_from_both_tools_files(tmp_path, caplog):
    video, out = flights.write_flight(tmp_path / "my flight.mp4", 12), tmp_path / "out"
    options = ["--frames", 3, "--model", flights.write_head_model(tmp_path / "dots.onnx")]
    assert label(video, out, *options) == 0
    assert sorted(path.name for path in out.iterdir()) == ["cvat.zip", "images", "picked.csv"]
    numbers = sorted(int(row["frame"]) for row in read_rows(out / "picked.csv"))
    assert len(numbers) == 3 and numbers[-1] - numbers[0] > 5
    for path in (out, out / "cvat.zip"):
        caplog.clear()
        samples = read_labels(path)
        assert "3 of 3 images are still marked model-labelled" in caplog.text
        assert [sample.image.name for sample in samples] == [f"my_flight_{number:06d}.jpg" for number in numbers]
        for sample in samples:
            x, y = sample.points.round().astype(int).T
            blue, _, red = cv2.imread(str(sample.image))[y, x].T.astype(int)
            assert len(red) == 6 and (red > blue + 80).all()
    assert label(video, out, *options) == 1


def test_boxes_are_drafted_for_the_detector(tmp_path):
    folder = yard.write_yard(tmp_path, 1)
    assert label(folder / "left", tmp_path / "out", "--boxes", "--model", folder / "model.onnx") == 0
    for path in ("out", "out/cvat.zip"):
        assert read_labels(tmp_path / path)[0].boxes == pytest.approx(yard.scene().targets.xyxy, abs=0.06)


def test_blind_footage_is_refused_and_leaves_nothing(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "black.png"), np.zeros((90, 160, 3), np.uint8))
    assert (
        label(tmp_path / "black.png", tmp_path / "out", "--model", flights.write_head_model(tmp_path / "m.onnx")) == 1
    )
    assert "no frame in which people could be seen" in capsys.readouterr().err
    assert not list((tmp_path / "out").iterdir())
