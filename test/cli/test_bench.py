import json

import pytest

from crowd_nodes.bench.comparison import DETECTOR, LOCALIZER, YOLO, compare
from crowd_nodes.cli.main import main
from support.dots import dot_scene, write_dot_model
from support.images import write_video

EAGER_MS = "eager torch at 640x640, ms"


def test_bench_reports_each_stage_of_a_users_footage(tmp_path):
    video = write_video(tmp_path / "dots.mp4", [dot_scene(seed=seed) for seed in range(4)])
    model, out = write_dot_model(tmp_path / "dots.onnx"), tmp_path / "bench.json"
    options = ["--model", model, "--frames", "4", "--no-paper", "--out", str(out)]
    assert main(["bench", "--source", str(video), *options]) == 0
    figures = json.loads(out.read_text())
    assert list(figures) == ["uav", "tracking", "ground", "peak", LOCALIZER, DETECTOR, "ratios"]
    assert {"file to points, ms", "network, ms", "peak memory, MB"} <= set(figures["uav"])
    assert all(value > 0 for name in figures.keys() - {LOCALIZER} for value in figures[name].values())
    assert figures[DETECTOR]["G multiply-adds"] == pytest.approx(7.4, abs=0.1)
    assert figures["ground"]["people a pair"] >= 5


def test_yolo_is_compared_on_the_same_engine_and_precision():
    ratios = compare(
        {
            "tracking": {"500 people, ms": 1, "5,000 people, ms": 1},
            "ground": {"verifying by relief, ms": 1, "detecting, ms": 1},
            LOCALIZER: {"cpu fp32, ms": 100, "openvino fp32, ms": 80, "as set, ms": 80},
            DETECTOR: {"as set, ms": 40},
            YOLO: {"cpu fp32, ms": 200, "openvino fp32, ms": 240, "openvino int8, ms": 9, EAGER_MS: 60},
        }
    )
    assert {name: ratio for name, ratio in ratios.items() if "YOLO" in name} == {
        "YOLO11n / PDNet, both cpu fp32": 2,
        "YOLO11n / PDNet, both openvino fp32": 3,
        "YOLO11n, fastest in fp32 / PDNet as set": 2.5,
        "YOLO11n in eager torch / the detector as set": 1.5,
    }


def test_a_folder_that_is_no_environment_is_refused_before_any_timing(tmp_path, capsys):
    assert main(["bench", "--yolo", str(tmp_path)]) == 1
    assert "not a virtual environment" in capsys.readouterr().err
