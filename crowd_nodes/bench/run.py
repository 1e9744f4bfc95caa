"""One benchmark run: every measurement, each in a process of its own."""

from __future__ import annotations

import functools
import importlib.util
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.bench import features, ground, networks, peer, tracking, uav
from crowd_nodes.bench.comparison import CAMERA_FPS, DETECTOR, FULL_HD_SECTIONS, LIVE, LOCALIZER, YOLO, compare
from crowd_nodes.bench.inputs import VIDEO, Inputs, check_people
from crowd_nodes.bench.timing import Figures, in_subprocess
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.datasets.simulator.showcase import Showcase
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.stereo.pipeline import StereoSettings

_PAPER, _VIEWERS = "paper at 1080p", 5
_LEAST_PAIRS = 4
_SHORTER = {"4K": 2, "crowd": 2, "worst": 5, "labelled": 5}  # slow inputs have so many times fewer frames


@dataclass(frozen=True)
class Plan:
    """`time_live` and `time_eager` need ROS and torch, which this layer may not import. They are None without them.

    With a `source`, that takes the place of all the videos. `only` picks sections by their names.
    """

    crowd: CrowdSettings
    inputs: Inputs
    source: str
    frames: int
    only: re.Pattern[str]
    detector: str
    paper: bool
    yolo_python: Path | None
    time_live: Callable[..., Figures] | None
    time_eager: Callable[[int], Figures] | None


def is_installed(*modules: str) -> bool:
    return all(map(importlib.util.find_spec, modules))


class Benchmark:
    """Shows each section of figures as soon as it has it."""

    def __init__(self, plan: Plan, say: Callable[[str], None]) -> None:
        self._plan, self._say = plan, say
        crowd = plan.crowd
        self._stereo = StereoSettings(
            model=plan.detector, engine=crowd.engine, precision=crowd.precision, threads=crowd.threads
        )
        self._results: dict[str, Figures] = {}

    def run(self) -> dict[str, Figures]:
        plan = self._plan
        if plan.source:
            self._time("uav", uav.time_file, plan.source, plan.crowd, plan.frames)
        else:
            self._time_videos()
            self._time_live_graphs()
        self._time("tracking", tracking.time_tracking)
        if self._wants("ground"):
            count = max(plan.frames // 2, _LEAST_PAIRS)
            scene = plan.inputs.get("pairs", min(count, Showcase.length))
            self._time("ground", ground.time_pairs, scene, count, self._stereo)
        if self._wants("peak", LOCALIZER, DETECTOR, YOLO, _PAPER):
            self._time_networks()
        if plan.time_eager:
            self._time("eager torch", plan.time_eager, plan.crowd.threads)
        for section, case in features.CASES.items():
            can_run = not plan.source and plan.inputs.can_make(case.kind) and (plan.time_live or not case.needs_ros)
            if can_run and self._wants(section):
                self._show(section, features.time_case(case, plan.inputs))
        self._show("ratios", compare(self._results))
        return self._results

    def _wants(self, *sections: str) -> bool:
        return any(map(self._plan.only.search, sections))

    def _time(self, section: str, measure: Callable[..., Figures], *arguments: object) -> None:
        if self._wants(section):
            self._show(section, in_subprocess(measure, *arguments))

    def _show(self, section: str, figures: Figures) -> Figures:
        self._results[section] = figures
        self._say("\n".join([section, *(f"  {name:<64}{value:>9.2f}" for name, value in figures.items())]))
        return figures

    def _time_videos(self) -> None:
        plan = self._plan
        for kind, section in (FULL_HD_SECTIONS | {"4K": "uav 4K", "crowd": "uav 4K, 10,000 people"}).items():
            if self._wants(section) and plan.inputs.can_make(kind):
                frames = max(plan.frames // _SHORTER.get(kind, 1), 2)
                path = plan.inputs.get(kind, frames) / ("" if kind == "labelled" else VIDEO)
                self._time(section, uav.time_file, str(path), plan.crowd, frames)
                check_people(kind, self._results[section][uav.PEOPLE])

    def _time_live_graphs(self) -> None:
        plan, inputs = self._plan, self._plan.inputs
        graphs = [(section, kind, CAMERA_FPS, 0, 0) for kind, section in LIVE.items()]
        graphs.append(("live, flight at its own rate", "flight", 0, 0, 0))
        graphs.append((f"live, with the console and {_VIEWERS} viewers", "hover", CAMERA_FPS, 0, _VIEWERS))
        graphs.append((f"live, with {features.MANY_ZONES} zones", "hover", CAMERA_FPS, features.MANY_ZONES, 0))
        for section, kind, fps, zones, viewers in graphs:
            if plan.time_live and inputs.can_make(kind) and self._wants(section):
                video = inputs.get(kind, plan.frames) / VIDEO
                zone_file = str(inputs.get("zones", zones) / "zones.yaml") if zones else ""
                self._time(section, plan.time_live, str(video), plan.crowd, fps, zone_file, viewers)

    def _time_networks(self) -> None:
        plan, crowd = self._plan, self._plan.crowd
        peaks = (
            self._show("peak", in_subprocess(networks.time_peaks, crowd.threads)) if is_installed("openvino") else {}
        )
        ours: dict[str, networks.ModelRun] = {LOCALIZER: (crowd.model, networks.FULL_HD_INPUT, crowd)}
        if networks.is_ours(plan.detector):
            ours[DETECTOR] = plan.detector, networks.DETECTOR_INPUT, self._stereo
        with tempfile.TemporaryDirectory() as folder:
            python, rounds = plan.yolo_python, max(plan.frames // 15, 1)
            yolo = python and functools.partial(peer.yolo, python, Path(folder), crowd.threads, bool(peaks))
            timed = in_subprocess(networks.time_networks, ours, yolo, min(rounds, 30), peaks)
        if plan.paper and "paper" in shipped_models():
            ours = {_PAPER: ("paper", networks.FULL_HD_INPUT, crowd)}
            timed |= in_subprocess(networks.time_networks, ours, None, 1, peaks)
        for section, figures in timed.items():
            self._show(section, figures)
