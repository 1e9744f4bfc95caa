"""The course of a soak: thirty stretches of measurement, with dropouts between them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import os
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from crowd_nodes.common.frame import Frame
from crowd_nodes.media.sources import open_source
from crowd_nodes.results.draw.annotated import VideoWriter
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import GraphPlan
from crowd_nodes.ros.runtime.runner import Graph
from crowd_nodes.ros.tools.demo import stereo_sample
from crowd_nodes.ros.tools.soak.camera import LoopbackCamera
from crowd_nodes.ros.tools.soak.observer import Observer
from crowd_nodes.ros.tools.soak.windows import Window, failures, summary
from crowd_nodes.samples import PLAZA_CLIP, PLAZA_VIEW, PLAZA_ZONES

_STRETCHES, _SIXTH = 30, 5
# What drops out after a stretch, by its place in each sixth. So the sixths that are compared are alike.
_DROPOUTS = {1: "closed", 2: "stalled", 3: "link"}
_NAMES = {"closed": "the camera hung up", "stalled": "the camera stalled", "link": "the link dropped"}
_REACTION_TIMEOUT_S = 30.0
_OVERFED_SHARE, _FEED_STEP = 0.15, 1.5
_FIXED_WORK = np.random.default_rng(0).random(20_000)


def soak(plan: GraphPlan, minutes: float, feed_fps: float, dropouts: bool, say: Callable[[str], None]) -> list[str]:
    """What failed. In the first sixth of the time, the feed is raised until the graph drops frames."""
    windows, failed = [], []
    with _running(plan, feed_fps) as run:
        for stretch in range(1, _STRETCHES + 1):
            windows.append(window := run.measure(60 * minutes / _STRETCHES))
            say(f"to minute {minutes * stretch / _STRETCHES:.4g}: {window}")
            if stretch <= _SIXTH and window.dropped < _OVERFED_SHARE * len(window.latencies_s):
                run.camera.fps *= _FEED_STEP
                say(f"the graph keeps up, so the feed rises to {run.camera.fps:.0f} frames a second")
            if dropouts and (kind := _DROPOUTS.get(stretch % _SIXTH)):
                failure = run.drop_out(kind)
                say(f"{_NAMES[kind]}: {failure or 'the graph said so, and recovered'}")
                failed += [f"{failure} when {_NAMES[kind]}"] if failure else []
    sixths = [windows[start : start + _SIXTH] for start in range(0, _STRETCHES, _SIXTH)]
    for number, sixth in enumerate(sixths, 1):
        say(f"sixth {number}: {Window.joined(sixth)}")
    say(summary(sixths))
    return [*dict.fromkeys(failed), *failures(sixths)]


class Run:
    """A graph that is not yet active, and the camera that it reads."""

    def __init__(self, plan: GraphPlan, graph: Graph, camera: LoopbackCamera) -> None:
        self._graph, self.camera = graph, camera
        self._source, *others = graph.nodes.values()
        self._observer = Observer(plan, self._source.get_namespace(), others[-1].full_name)
        for node in others:
            self._observer.want(node.outputs)
        graph.add(self._observer)
        graph.activate()
        self._happens(lambda: self._observer.shows_life)

    def measure(self, duration_s: float) -> Window:
        process, memory_bytes, threads, files, work_s = psutil.Process(), [], [], [], []
        self._observer.latencies_s, dropped_before = [], self._dropped()
        start_s, cpu_before_s = time.monotonic(), time.process_time()

        def sample() -> bool:
            memory_bytes.append(process.memory_info().rss)
            threads.append(process.num_threads())
            files.append(process.num_fds())
            work_s.append(timeit.timeit(lambda: np.sort(_FIXED_WORK), timer=time.thread_time, number=1))
            return time.monotonic() > start_s + duration_s

        self._graph.wait(until=sample)
        cores = (time.process_time() - cpu_before_s) / (time.monotonic() - start_s)
        latencies_s, dropped = list(self._observer.latencies_s), self._dropped() - dropped_before
        memory_mb, core_speed = float(np.mean(memory_bytes)) / 1e6, 1 / max(float(np.mean(work_s)), 1e-9)
        return Window(
            latencies_s, dropped, memory_mb, cores, int(np.median(threads)), int(np.median(files)), core_speed
        )

    def drop_out(self, kind: str) -> str:
        """Cut the frames off until the graph shows it, and bring them back. Gives what went wrong, or ""."""
        observer, source = self._observer, self._source
        if kind == "link":
            # To the other nodes, a lost link is the camera's topics going away and coming back as new ones.
            self._in_source_thread(source.trigger_deactivate, source.trigger_cleanup)
            restore = functools.partial(self._in_source_thread, source.configure, source.trigger_activate)
        else:
            self.camera.fault, restore = kind, functools.partial(setattr, self.camera, "fault", "")
        is_noticed = self._happens(lambda: observer.shows_silence)
        observer.latencies_s = []
        restore()
        if not self._happens(lambda: observer.shows_life):
            return "results did not come back"
        return "" if is_noticed else "the graph did not report silence"

    def _dropped(self) -> int:
        return sum(node.dropped for node in self._graph.nodes.values())

    def _happens(self, condition: Callable[[], bool]) -> bool:
        deadline_s = time.monotonic() + _REACTION_TIMEOUT_S
        self._graph.wait(lambda: condition() or time.monotonic() > deadline_s)
        return time.monotonic() <= deadline_s

    def _in_source_thread(self, *steps: Callable[[], object]) -> None:
        for step in steps:
            task = self._source.executor.create_task(step)
            self._graph.wait(task.done)
            task.result()


@contextlib.contextmanager
def _running(plan: GraphPlan, feed_fps: float) -> Iterator[Run]:
    dds.keep_on_this_machine()
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "clip.mp4")
        source, values = _uav_sample(clip) if plan.name == "uav" else _ground_sample(clip)
        with (
            contextlib.closing(LoopbackCamera(clip, feed_fps)) as camera,
            plan.graph(values | {source: camera.url}, namespace=f"soak_{os.getpid()}") as graph,
        ):
            yield Run(plan, graph, camera)


def _uav_sample(clip: Path) -> tuple[str, dict[str, Any]]:
    """Write the clip, and give the name of the parameter that takes its stream, and the other parameters."""
    with open_source(PLAZA_CLIP) as frames, contextlib.closing(VideoWriter(clip, frames.fps)) as video:
        for frame in itertools.islice(frames, 60):
            video.write(dataclasses.replace(frame, image=cv2.resize(frame.image, (1920, 1080))))
    return "source", {"zones": str(PLAZA_ZONES), **PLAZA_VIEW}


def _ground_sample(clip: Path) -> tuple[str, dict[str, Any]]:
    values = stereo_sample(clip.parent)
    sides = [open_source(values.pop(side)) for side in ("left", "right")]
    with contextlib.closing(VideoWriter(clip, values.pop("fps"))) as video:
        for left, right in zip(*sides, strict=True):
            video.write(Frame(np.hstack([left.image, right.image])))
    return "left", values
