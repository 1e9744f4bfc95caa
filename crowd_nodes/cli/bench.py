"""`crowd-nodes bench`."""

from __future__ import annotations

import functools
import importlib.util
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.bench import ground, networks, peer, uav
from crowd_nodes.bench.comparison import CAMERA_FPS, DETECTOR, LIVE, LOCALIZER, compare
from crowd_nodes.bench.timing import Figures, apart
from crowd_nodes.cli.options import with_settings
from crowd_nodes.common.output import prepare_output_file
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.datasets.simulator.showcase import write_showcase
from crowd_nodes.evaluation.score_report import write_scores
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.samples import PLAZA_CLIP
from crowd_nodes.stereo.pipeline import StereoSettings


@with_settings
def command(
    crowd: CrowdSettings,
    source: Annotated[str, typer.Option(help="Your own footage. Default: the bundled clip at 1080p and 4K.")] = "",
    frames: Annotated[int, typer.Option(min=2, max=100_000, help="Frames of it to time.")] = 60,
    detector: Annotated[str, typer.Option(help="The ground graph's model.")] = StereoSettings().model,
    paper: Annotated[bool, typer.Option(help="Also time `paper`, and the papers' networks in torch.")] = True,
    yolo: Annotated[Path | None, typer.Option(help="A virtualenv with ultralytics, to time YOLO11n too.")] = None,
    out: Annotated[Path | None, typer.Option(help="A JSON file for the figures.")] = None,
) -> None:
    """Time both pipelines, their stages, and each network on each engine. Run it on an idle machine."""
    if out:
        prepare_output_file(out)
    yolo_python = peer.peer_python(yolo) if yolo else None
    stereo = StereoSettings(model=detector, engine=crowd.engine, precision=crowd.precision, threads=crowd.threads)
    results: dict[str, Figures] = {}

    def show(section: str, figures: Figures) -> Figures:
        results[section] = figures
        typer.echo("\n".join([section, *(f"  {name:<52}{value:>9.2f}" for name, value in figures.items())]))
        return figures

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if source:
            show("uav", apart(uav.time_file, source, crowd, frames))
        else:
            _time_bundled_clip(folder, crowd, frames, show)
        show("tracking", apart(uav.time_tracking))
        show("ground", apart(ground.time_pairs, folder / "scene", write_showcase(folder / "scene", PLAZA_CLIP), stereo))
        peaks = show("peak", apart(networks.time_peaks, crowd.threads)) if _has("openvino") else {}
        ours: dict[str, networks.Ours] = {LOCALIZER: (crowd.model, networks.FULL_HD_INPUT, crowd)}
        if networks.is_ours(detector):
            ours[DETECTOR] = detector, networks.DETECTOR_INPUT, stereo
        other = functools.partial(peer.yolo, yolo_python, folder, crowd.threads, bool(peaks)) if yolo_python else None
        timed = apart(networks.time_networks, ours, other, max(min(frames // 4, 30), 1), peaks)
    if paper and "paper" in shipped_models():
        ours = {"paper at 1080p": ("paper", networks.FULL_HD_INPUT, crowd)}
        timed |= apart(networks.time_networks, ours, None, 2, peaks)
    for section, figures in timed.items():
        show(section, figures)
    if paper and _has("torch", "timm"):
        from crowd_nodes.learning.networks.reference import time_paper_networks

        show("eager torch", apart(time_paper_networks, crowd.threads))
    show("ratios", compare(results))
    if out:
        write_scores(out, results)


def _time_bundled_clip(
    folder: Path, crowd: CrowdSettings, frames: int, show: Callable[[str, Figures], Figures]
) -> None:
    clip = str(uav.write_enlarged_clip(folder / "1080p.mp4", uav.FULL_HD, frames))
    network_fps = 1000 / show("uav 1080p", apart(uav.time_file, clip, crowd, frames))["network, ms"]
    if _has("rclpy", "crowd_nodes.msg"):
        from crowd_nodes.ros.tools.frame_rate import time_live_graph

        # Frames that are dropped cost time too, as they are decoded.
        for section, camera_fps in zip(LIVE, (network_fps, CAMERA_FPS), strict=True):
            show(section, apart(time_live_graph, clip, crowd, camera_fps, frames))
    count = max(frames // 4, 2)
    large_clip = str(uav.write_enlarged_clip(folder / "4K.mp4", uav.ULTRA_HD, count))
    show("uav 4K", apart(uav.time_file, large_clip, crowd, count))


def _has(*modules: str) -> bool:
    return all(map(importlib.util.find_spec, modules))
