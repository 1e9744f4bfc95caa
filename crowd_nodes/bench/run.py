"""One benchmark run: every measurement, each in a process of its own."""

from __future__ import annotations

import functools
import importlib.util
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.bench import ground, networks, peer, tracking, uav
from crowd_nodes.bench.comparison import CAMERA_FPS, DETECTOR, LIVE, LOCALIZER, compare
from crowd_nodes.bench.timing import Figures, in_subprocess
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.datasets.simulator.showcase import write_showcase
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.samples import PLAZA_CLIP
from crowd_nodes.stereo.pipeline import StereoSettings


@dataclass(frozen=True)
class Plan:
    """`time_live` and `time_eager` need ROS and torch, which this layer may not import. They are None without them."""

    crowd: CrowdSettings
    source: str
    frames: int
    detector: str
    paper: bool
    yolo_python: Path | None
    time_live: Callable[[str, CrowdSettings, float, int], Figures] | None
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
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            if plan.source:
                self._show("uav", in_subprocess(uav.time_file, plan.source, plan.crowd, plan.frames))
            else:
                self._time_bundled_clip(folder)
            self._show("tracking", in_subprocess(tracking.time_tracking))
            fps = write_showcase(folder / "scene", PLAZA_CLIP)
            self._show("ground", in_subprocess(ground.time_pairs, folder / "scene", fps, self._stereo))
            self._time_networks(folder)
        if plan.time_eager:
            self._show("eager torch", in_subprocess(plan.time_eager, plan.crowd.threads))
        self._show("ratios", compare(self._results))
        return self._results

    def _show(self, section: str, figures: Figures) -> Figures:
        self._results[section] = figures
        self._say("\n".join([section, *(f"  {name:<52}{value:>9.2f}" for name, value in figures.items())]))
        return figures

    def _time_bundled_clip(self, folder: Path) -> None:
        crowd, frames = self._plan.crowd, self._plan.frames
        clip = str(uav.write_enlarged_clip(folder / "1080p.mp4", uav.FULL_HD, frames))
        network_fps = 1000 / self._show("uav 1080p", in_subprocess(uav.time_file, clip, crowd, frames))["network, ms"]
        if time_live := self._plan.time_live:
            # Frames that are dropped cost time too, as they are decoded.
            for section, camera_fps in zip(LIVE, (network_fps, CAMERA_FPS), strict=True):
                self._show(section, in_subprocess(time_live, clip, crowd, camera_fps, frames))
        count = max(frames // 4, 2)
        large_clip = str(uav.write_enlarged_clip(folder / "4K.mp4", uav.ULTRA_HD, count))
        self._show("uav 4K", in_subprocess(uav.time_file, large_clip, crowd, count))

    def _time_networks(self, folder: Path) -> None:
        plan, crowd = self._plan, self._plan.crowd
        peaks = (
            self._show("peak", in_subprocess(networks.time_peaks, crowd.threads)) if is_installed("openvino") else {}
        )
        ours: dict[str, networks.ModelRun] = {LOCALIZER: (crowd.model, networks.FULL_HD_INPUT, crowd)}
        if networks.is_ours(plan.detector):
            ours[DETECTOR] = plan.detector, networks.DETECTOR_INPUT, self._stereo
        yolo = plan.yolo_python and functools.partial(peer.yolo, plan.yolo_python, folder, crowd.threads, bool(peaks))
        timed = in_subprocess(networks.time_networks, ours, yolo, max(min(plan.frames // 4, 30), 1), peaks)
        if plan.paper and "paper" in shipped_models():
            ours = {"paper at 1080p": ("paper", networks.FULL_HD_INPUT, crowd)}
            timed |= in_subprocess(networks.time_networks, ours, None, 2, peaks)
        for section, figures in timed.items():
            self._show(section, figures)
