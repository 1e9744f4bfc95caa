"""The live UAV graph's frame rate, for `bench`."""

from __future__ import annotations

import dataclasses
import time

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.evaluation.bench.timing import Figures
from crowd_nodes.media.sources import open_source
from crowd_nodes.ros import dds
from crowd_nodes.ros.graphs import plan_of
from crowd_nodes.ros.monitor import Monitor
from crowd_nodes.samples import PLAZA_VIEW

_WARM_UP_FRAMES = 5
_VIEW = PLAZA_VIEW | {"heading": 0.0, "latitude": 0.0, "longitude": 0.0}  # so that the mapper does all its work


def time_live_graph(clip: str, settings: CrowdSettings, camera_fps: float, frames: int) -> Figures:
    """Camera, localizer and mapper over DDS. The camera decodes and sends every frame, and the newest wins."""
    dds.keep_on_this_machine()
    plan, namespace = plan_of("uav"), "bench"
    playing = {"source": clip, "loop": True, "rate": camera_fps / open_source(clip).fps}
    with plan.graph(dataclasses.asdict(settings) | _VIEW | playing, namespace=namespace) as graph:
        monitor = graph.add(Monitor(plan, lambda _: None, namespace))
        camera, moments = graph.nodes["drone_camera"], []
        monitor.listen(*plan.result, lambda _: moments.append((time.perf_counter(), camera.processed)))
        graph.activate()
        localizer = graph.nodes["crowd_localizer"]
        graph.wait(lambda: len(moments) > _WARM_UP_FRAMES + frames or localizer.refused > 0)
        if localizer.refused:
            raise InputError(f"{clip}: the live graph refused its frames")
    (first_s, first_sent), (last_s, last_sent) = moments[_WARM_UP_FRAMES], moments[_WARM_UP_FRAMES + frames]
    return {"camera, fps": (last_sent - first_sent) / (last_s - first_s), "graph, fps": frames / (last_s - first_s)}
