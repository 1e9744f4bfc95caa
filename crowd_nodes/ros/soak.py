"""Feeds a graph faster than it can work, for long, to see whether its memory or its latency creeps."""

from __future__ import annotations

import tempfile
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import CameraInfo

from crowd_nodes.evaluation.bench.uav import write_enlarged_clip
from crowd_nodes.media.sources import open_source
from crowd_nodes.ros import dds
from crowd_nodes.ros.conversions import stamp_ns
from crowd_nodes.ros.demo import stereo_sample
from crowd_nodes.ros.graphs import GraphPlan
from crowd_nodes.ros.monitor import Monitor
from crowd_nodes.samples import PLAZA_VIEW

MAX_GROWTH = 0.10
_SIXTHS = 6
_REMEMBERED_FRAMES = 1000


@dataclass(frozen=True)
class Window:
    """One sixth of a soak: five minutes of thirty."""

    results: int
    dropped: int
    memory_mb: float
    p99_latency_ms: float

    def __str__(self) -> str:
        return (
            f"{self.results} results, {self.dropped} dropped, "
            f"memory {self.memory_mb:.0f} MB, 99th-percentile latency {self.p99_latency_ms:.0f} ms"
        )


def failures(early: Window, late: Window) -> list[str]:
    checks = {
        "no frame was dropped, so the graph was not overfed: raise --feed-fps": early.dropped and late.dropped,
        "results stopped": early.results and late.results,
        f"memory grew by over {MAX_GROWTH:.0%}": late.memory_mb <= (1 + MAX_GROWTH) * early.memory_mb,
        f"latency grew by over {MAX_GROWTH:.0%}": not late.p99_latency_ms > (1 + MAX_GROWTH) * early.p99_latency_ms,
    }
    return [failure for failure, holds in checks.items() if not holds]


def soak(plan: GraphPlan, minutes: float, feed_fps: float, say: Callable[[str], None]) -> list[str]:
    """What failed, holding the last sixth of the time against the second."""
    dds.keep_on_this_machine()
    windows = []
    with tempfile.TemporaryDirectory() as folder:
        values = _full_hd_sample(Path(folder)) if plan.name == "uav" else stereo_sample(Path(folder))
        with plan.graph(values | {"loop": True, "rate": feed_fps / values["fps"]}, namespace="soak") as graph:
            stopwatch = _Stopwatch(plan)
            graph.add(stopwatch)
            graph.activate()
            for sixth in range(1, _SIXTHS + 1):
                windows.append(_measure(graph, stopwatch, 60 * minutes / _SIXTHS))
                say(f"to minute {minutes * sixth / _SIXTHS:.3g}: {windows[-1]}")
    return failures(windows[1], windows[-1])


def _full_hd_sample(folder: Path) -> dict[str, Any]:
    clip = write_enlarged_clip(folder / "1080p.mp4", (1920, 1080), frames=60)
    return {"source": str(clip), "fps": open_source(clip).fps, **PLAZA_VIEW}


def _measure(graph: Any, stopwatch: _Stopwatch, duration_s: float) -> Window:
    process, memory_bytes = psutil.Process(), []
    dropped_before = sum(node.dropped for node in graph.nodes.values())
    end_s = time.monotonic() + duration_s

    def sample() -> bool:
        memory_bytes.append(process.memory_info().rss)
        return time.monotonic() > end_s

    graph.wait(until=sample)
    latencies_s, stopwatch.latencies_s = stopwatch.latencies_s, []
    return Window(
        results=len(latencies_s),
        dropped=sum(node.dropped for node in graph.nodes.values()) - dropped_before,
        memory_mb=float(np.mean(memory_bytes)) / 1e6,
        p99_latency_ms=1000 * float(np.percentile(latencies_s or [np.nan], 99)),
    )


class _Stopwatch(Monitor):
    """Times each result from its frame's CameraInfo: the stamps of a sped-up recording run ahead of the clock."""

    def __init__(self, plan: GraphPlan) -> None:
        super().__init__(plan, say=lambda _: None, namespace="soak")
        self.latencies_s: list[float] = []
        self._sent_s: OrderedDict[int, float] = OrderedDict()
        self.listen(CameraInfo, plan.camera_info_topic, self._on_frame)

    def _on_frame(self, message: CameraInfo) -> None:
        self._sent_s[stamp_ns(message.header)] = time.monotonic()
        if len(self._sent_s) > _REMEMBERED_FRAMES:
            self._sent_s.popitem(last=False)

    def _on_result(self, message: Any) -> None:
        if (sent_s := self._sent_s.get(stamp_ns(message.header))) is not None:
            self.latencies_s.append(time.monotonic() - sent_s)
