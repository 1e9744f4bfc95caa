import contextlib
import dataclasses

import pytest

from crowd_nodes.common.frame import Frame
from crowd_nodes.results.draw.annotated import VideoWriter
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.ros.tools.soak.camera import LoopbackCamera
from crowd_nodes.ros.tools.soak.run import Run
from crowd_nodes.ros.tools.soak.windows import Window, failures
from support.dots import dot_scene
from support.graph import fresh_namespace

EARLY = Window(latencies_s=[0.1] * 95 + [0.2] * 5, dropped=2000, memory_mb=500, cores=2, threads=40)


@pytest.mark.parametrize(
    ("late", "failure"),
    [
        ({"memory_mb": 551}, "memory grew"),
        ({"latencies_s": [0.1] * 95 + [0.221] * 5}, "latency grew"),
        ({"latencies_s": [0.4], "cores": 1}, "other programs"),
        ({"threads": 41}, "threads grew"),
        ({"dropped": 0}, "not overfed"),
        ({"latencies_s": []}, "results stopped"),
    ],
)
def test_each_way_to_fail_a_soak(late, failure):
    (found,) = failures(EARLY, dataclasses.replace(EARLY, **late))
    assert failure in found


def test_growth_within_a_tenth_passes():
    assert not failures(EARLY, dataclasses.replace(EARLY, memory_mb=549, latencies_s=[0.219] * 100))


def test_minutes_are_joined_result_by_result():
    joined = Window.joined([Window([0.1] * 199, 3, 400, 1, 40), Window([9.0], 4, 600, 1, 40)])
    assert (joined.latency_ms(99), joined.dropped, joined.memory_mb) == (100, 7, 500)


def test_the_graph_reports_a_dropout_and_recovers_with_as_many_threads(tmp_path, dot_model):
    with contextlib.closing(VideoWriter(tmp_path / "clip.mp4")) as video:
        for seed in range(10):
            video.write(Frame(dot_scene(seed=seed)))
    plan, values = plan_of("uav"), {"model": dot_model, "stale_timeout_s": 0.3, "pose_wait_s": 0}
    with (
        contextlib.closing(LoopbackCamera(tmp_path / "clip.mp4", 30)) as camera,
        plan.graph(values | {"source": camera.url}, namespace=fresh_namespace()) as graph,
    ):
        run = Run(plan, graph, camera)
        before = run.measure(0.3)
        assert [run.drop_out(kind) for kind in ("closed", "link")] == ["", ""]
        assert run.measure(0.3).threads <= before.threads
