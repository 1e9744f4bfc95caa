"""Feeds a graph faster than it can work, for long, to see whether its memory or its latency creeps."""

from __future__ import annotations

import tempfile
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import CameraInfo

from crowd_nodes.bench.uav import write_enlarged_clip
from crowd_nodes.media.sources import open_source
from crowd_nodes.ros.messages.conversions import stamp_ns
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import GraphPlan
from crowd_nodes.ros.tools.demo import stereo_sample
from crowd_nodes.ros.tools.monitor import Monitor
from crowd_nodes.samples import PLAZA_VIEW

MAX_GROWTH = 0.10
_STRETCHES = 30
_EARLY, _LATE = slice(5, 10), slice(25, 30)
_REMEMBERED_FRAMES = 1000


@dataclass(frozen=True)
class Window:
    """A part of a soak: the latency of each result, the mean resident memory, and the CPU time used a second."""

    latencies_s: Sequence[float]
    dropped: int
    memory_mb: float
    cores: float

    @classmethod
    def joined(cls, parts: Sequence[Window]) -> Window:
        return cls(
            [latency_s for part in parts for latency_s in part.latencies_s],
            sum(part.dropped for part in parts),
            float(np.mean([part.memory_mb for part in parts])),
            float(np.mean([part.cores for part in parts])),
        )

    def latency_ms(self, percentile: float) -> float:
        return 1000 * float(np.percentile(self.latencies_s or [np.nan], percentile))

    def __str__(self) -> str:
        return (
            f"{len(self.latencies_s)} results, {self.dropped} dropped, memory {self.memory_mb:.0f} MB, "
            f"latency {self.latency_ms(50):.0f} ms (99th percentile {self.latency_ms(99):.0f} ms), "
            f"on {self.cores:.2f} cores"
        )


def failures(early: Window, late: Window) -> list[str]:
    starved = ", while other programs took more of the CPU" if late.cores < 0.95 * early.cores else ""
    is_slower = late.latency_ms(99) > (1 + MAX_GROWTH) * early.latency_ms(99)
    checks = {
        "no frame was dropped, so the graph was not overfed: raise --feed-fps": early.dropped and late.dropped,
        "results stopped": early.latencies_s and late.latencies_s,
        f"memory grew by over {MAX_GROWTH:.0%}": late.memory_mb <= (1 + MAX_GROWTH) * early.memory_mb,
        f"latency grew by over {MAX_GROWTH:.0%}{starved}": not is_slower,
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
            for node in list(graph.nodes.values())[1:]:
                stopwatch.want(node.outputs)
            graph.add(stopwatch)
            graph.activate()
            for stretch in range(1, _STRETCHES + 1):
                windows.append(_measure(graph, stopwatch, 60 * minutes / _STRETCHES))
                say(f"to minute {minutes * stretch / _STRETCHES:.4g}: {windows[-1]}")
    early, late = Window.joined(windows[_EARLY]), Window.joined(windows[_LATE])
    say(f"second sixth: {early}\nlast sixth: {late}")
    return failures(early, late)


def _full_hd_sample(folder: Path) -> dict[str, Any]:
    clip = write_enlarged_clip(folder / "1080p.mp4", (1920, 1080), frames=60)
    return {"source": str(clip), "fps": open_source(clip).fps, **PLAZA_VIEW}


def _measure(graph: Any, stopwatch: _Stopwatch, duration_s: float) -> Window:
    process, memory_bytes = psutil.Process(), []
    dropped_before = sum(node.dropped for node in graph.nodes.values())
    start_s, cpu_before_s = time.monotonic(), time.process_time()

    def sample() -> bool:
        memory_bytes.append(process.memory_info().rss)
        return time.monotonic() > start_s + duration_s

    graph.wait(until=sample)
    latencies_s, stopwatch.latencies_s = stopwatch.latencies_s, []
    dropped = sum(node.dropped for node in graph.nodes.values()) - dropped_before
    cores = (time.process_time() - cpu_before_s) / (time.monotonic() - start_s)
    return Window(latencies_s, dropped, float(np.mean(memory_bytes)) / 1e6, cores)


class _Stopwatch(Monitor):
    """Times each result from its frame's CameraInfo: the stamps of a sped-up recording run ahead of the clock."""

    def __init__(self, plan: GraphPlan) -> None:
        super().__init__(plan, say=lambda _: None, namespace="soak")
        self.latencies_s: list[float] = []
        self._sent_s: OrderedDict[int, float] = OrderedDict()
        self.listen(CameraInfo, plan.camera_info_topic, self._on_frame)

    def want(self, publishers: Sequence[Any]) -> None:
        """Pictures, clouds and markers are made only for a subscriber, and they must be soaked too."""
        for publisher in publishers:
            self.create_subscription(publisher.msg_type, publisher.topic_name, lambda _: None, 1, raw=True)

    def _on_frame(self, message: CameraInfo) -> None:
        self._sent_s[stamp_ns(message.header)] = time.monotonic()
        if len(self._sent_s) > _REMEMBERED_FRAMES:
            self._sent_s.popitem(last=False)

    def _on_result(self, message: Any) -> None:
        if (sent_s := self._sent_s.get(stamp_ns(message.header))) is not None:
            self.latencies_s.append(time.monotonic() - sent_s)
