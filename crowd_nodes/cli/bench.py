"""`crowd-nodes bench`."""

from __future__ import annotations

import importlib.util
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.pipeline import CrowdSettings
from crowd_nodes.evaluation.bench import ground, uav
from crowd_nodes.evaluation.bench.comparison import compare
from crowd_nodes.evaluation.bench.timing import Figures, apart
from crowd_nodes.evaluation.report.against_labels import write_scores
from crowd_nodes.evaluation.simulator.showcase import write_showcase
from crowd_nodes.samples import PLAZA_CLIP
from crowd_nodes.stereo.pipeline import StereoSettings


@with_settings
def command(
    crowd: CrowdSettings,
    source: Annotated[str, typer.Option(help="Your own footage. Default: the bundled clip at 1080p and 4K.")] = "",
    frames: Annotated[int, typer.Option(min=2, max=100_000, help="Frames of it to time.")] = 60,
    detector: Annotated[str, typer.Option(help="The ground graph's model.")] = StereoSettings().model,
    paper: Annotated[bool, typer.Option(help="Also time the papers' networks, if torch is installed.")] = True,
    out: Annotated[Path | None, typer.Option(help="A JSON file for the figures.")] = None,
) -> None:
    """Time each stage of both pipelines, and measure their peak memory. Run it on an idle machine."""
    if out and out.exists():
        raise InputError(f"{out}: the file exists; name another")
    stereo = StereoSettings(model=detector, engine=crowd.engine, threads=crowd.threads)
    results: dict[str, Figures] = {}

    def show(section: str, figures: Figures) -> None:
        results[section] = figures
        typer.echo("\n".join([section, *(f"  {name:<52}{value:>9.2f}" for name, value in figures.items())]))

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if source:
            show("uav", apart(uav.time_file, source, crowd, frames))
        else:
            for name, size, count in (("1080p", uav.FULL_HD, frames), ("4K", uav.ULTRA_HD, max(frames // 4, 2))):
                clip = uav.write_enlarged_clip(folder / f"{name}.mp4", size, count)
                show(f"uav {name}", apart(uav.time_file, str(clip), crowd, count))
        show("tracking", apart(uav.time_tracking))
        show("ground", apart(ground.time_pairs, folder / "scene", write_showcase(folder / "scene", PLAZA_CLIP), stereo))
    if paper and all(map(importlib.util.find_spec, ("torch", "timm"))):
        from crowd_nodes.learning.reference import time_paper_networks

        show("eager torch", apart(time_paper_networks, crowd.threads))
    show("ratios", compare(results))
    if out:
        write_scores(out, results)
