"""The live UAV graph's frame rate and latency, for `bench`."""

from __future__ import annotations

import contextlib
import dataclasses
import http.client
import json
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo

from crowd_nodes.bench.inputs import VIEW
from crowd_nodes.bench.timing import Figures, after_start
from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import GroundPoints
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.ros.tools.monitor import Monitor

_NAMESPACE = "bench"


def time_live_graph(clip: str, settings: CrowdSettings, camera_fps: float, zones: str, viewers: int) -> Figures:
    """Camera, localizer and mapper over DDS. A frame's time runs from the camera's message to the mapper's.

    A `camera_fps` of 0 is the clip's own.
    """
    dds.keep_on_this_machine()
    plan = plan_of("uav")
    sent_s: dict[int, float] = {}
    mapped_s: dict[int, float] = {}
    values = dataclasses.asdict(settings) | VIEW | {"latitude": 0.0, "longitude": 0.0, "zones": zones, "source": clip}
    values["rate"] = camera_fps / open_source(clip).fps or 1.0
    with contextlib.ExitStack() as stack:
        if viewers:
            log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "alerts.jsonl"
            values |= {"console": True, "console_host": "127.0.0.1", "console_port": 0, "alert_log": str(log)}
            stack.enter_context(contextlib.redirect_stdout(None))
        graph = stack.enter_context(plan.graph(values, namespace=_NAMESPACE, with_listeners=bool(viewers)))
        monitor = graph.add(Monitor(plan, lambda _: None, _NAMESPACE))
        monitor.listen(CameraInfo, plan.camera_info_topic, _noting_in(sent_s))
        monitor.listen(GroundPoints, "crowd/ground", _noting_in(mapped_s))
        graph.activate()
        pool, done = stack.enter_context(ThreadPoolExecutor(viewers + 1)), threading.Event()
        stack.callback(done.set)
        watching = [pool.submit(_watch, graph.nodes["crowd_operator"].links[0], done) for _ in range(viewers)]
        graph.wait()
    for viewer in watching:
        viewer.result()
    stamps = after_start(sorted(sent_s))
    latencies_s = [mapped_s[stamp] - sent_s[stamp] for stamp in stamps if stamp in mapped_s]
    if len(stamps) < 2 or not latencies_s:
        raise InputError(f"{clip}: the live graph mapped none of its frames; give more --frames")
    sent_fps = (len(stamps) - 1) / (sent_s[stamps[-1]] - sent_s[stamps[0]])
    return {
        "camera, fps": sent_fps,
        "graph, fps": sent_fps * len(latencies_s) / len(stamps),
        "median latency, ms": 1000 * float(np.median(latencies_s)),
        "95th percentile of latency, ms": 1000 * float(np.percentile(latencies_s, 95)),
    }


def _noting_in(moments_s: dict[int, float]) -> Callable[[Any], None]:
    return lambda message: moments_s.update({stamp_ns(message.header): time.perf_counter()})


def _watch(link: str, done: threading.Event) -> None:
    """Ask for what the console's page asks for: each new state, and its picture."""
    with contextlib.closing(http.client.HTTPConnection(urllib.parse.urlsplit(link).netloc, timeout=30)) as console:

        def get(path: str) -> bytes:
            console.request("GET", path)
            return console.getresponse().read()

        while not done.is_set():
            if picture := json.loads(get("/api/page"))["picture"]:
                get(f"/api/picture/{picture['id']}")
