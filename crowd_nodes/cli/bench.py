"""`crowd-nodes bench`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.bench.peer import peer_python
from crowd_nodes.bench.run import Benchmark, Plan, is_installed
from crowd_nodes.cli.options import with_settings
from crowd_nodes.cli.run import require_ros
from crowd_nodes.common.output import prepare_output_file
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.results.scores.figures import write_scores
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
    yolo_python = peer_python(yolo) if yolo else None
    time_live, time_eager = None, None
    if not source and is_installed("rclpy", "crowd_nodes.msg"):
        require_ros()
        from crowd_nodes.ros.tools.frame_rate import time_live_graph

        time_live = time_live_graph
    if paper and is_installed("torch", "timm"):
        from crowd_nodes.learning.networks.reference import time_paper_networks

        time_eager = time_paper_networks
    plan = Plan(crowd, source, frames, detector, paper, yolo_python, time_live, time_eager)
    figures = Benchmark(plan, typer.echo).run()
    if out:
        write_scores(out, figures)
