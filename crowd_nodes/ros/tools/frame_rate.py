"""The live UAV graph's frame rate, for `bench`."""

from __future__ import annotations

import dataclasses
import time

import numpy as np

from crowd_nodes.bench.timing import Figures, median_ms
from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.crowd.points.localizer import Localizer
from crowd_nodes.media.sources import open_source
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.ros.tools.monitor import Monitor
from crowd_nodes.samples import PLAZA_VIEW

_WARM_UP_FRAMES = 3
_TURNS = 6
_VIEW = PLAZA_VIEW | {"heading": 0.0, "latitude": 0.0, "longitude": 0.0}  # so that the mapper does all its work


def time_live_graph(clip: str, settings: CrowdSettings, camera_fps: float, frames: int) -> Figures:
    """Camera, localizer and mapper over DDS. The bare network takes turns with them, as a machine's speed drifts."""
    dds.keep_on_this_machine()
    plan, namespace, source = plan_of("uav"), "bench", open_source(clip)
    playing = {"source": clip, "loop": True, "rate": camera_fps / source.fps}
    network, image = Localizer(settings).model, next(source.frames()).image
    turns, count = [], max(frames // _TURNS, 2)
    with plan.graph(dataclasses.asdict(settings) | _VIEW | playing, namespace=namespace) as graph:
        monitor = graph.add(Monitor(plan, lambda _: None, namespace))
        camera, localizer, moments = graph.nodes["drone_camera"], graph.nodes["crowd_localizer"], []
        monitor.listen(*plan.result, lambda _: moments.append((time.perf_counter(), camera.processed)))
        graph.activate()
        for _ in range(_TURNS):
            graph.wait(lambda: len(moments) > _WARM_UP_FRAMES + count or localizer.refused > 0)
            if localizer.refused:
                raise InputError(f"{clip}: the live graph refused its frames")
            camera.trigger_deactivate()
            graph.wait(lambda: localizer.idle)
            took_s, played = np.subtract(moments[_WARM_UP_FRAMES + count], moments[_WARM_UP_FRAMES])
            turns.append((played / took_s, count / took_s, 1000 / median_ms(network.run_padded, [image] * count)))
            moments.clear()
            camera.trigger_activate()
    return dict(zip(("camera, fps", "graph, fps", "bare network, fps"), np.mean(turns, axis=0).tolist(), strict=True))
