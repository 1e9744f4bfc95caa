import json

from crowd_nodes.cli.main import main
from support.dots import dot_scene, write_dot_model
from support.images import write_video


def test_bench_reports_each_stage_of_a_users_footage(tmp_path):
    video = write_video(tmp_path / "dots.mp4", [dot_scene(seed=seed) for seed in range(4)])
    model, out = write_dot_model(tmp_path / "dots.onnx"), tmp_path / "bench.json"
    assert main(["bench", "--source", str(video), "--model", model, "--no-paper", "--out", str(out)]) == 0
    figures = json.loads(out.read_text())
    assert list(figures) == ["uav", "tracking", "ground", "ratios"]
    assert {"file to points, ms", "network, ms", "peak memory, MB"} <= set(figures["uav"])
    assert all(value > 0 for section in figures.values() for value in section.values())
    assert figures["ground"]["people a pair"] >= 5
