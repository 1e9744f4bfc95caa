"""`crowd-nodes demo`."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.run import require_ros
from crowd_nodes.results.console.settings import ConsoleSettings
from crowd_nodes.results.folders import DEMO, output_folder
from crowd_nodes.samples import PLAZA_CLIP


def command(
    out: Annotated[Path | None, typer.Option(help="Where the videos go. Default: a new folder in out/.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the videos in --out.")] = False,
    console: Annotated[bool, typer.Option("--console", help="Serve the live console until Ctrl-C instead.")] = False,
    console_port: Annotated[int, typer.Option(help="The console's port.")] = ConsoleSettings.console_port,
) -> None:
    """Run both graphs live on the bundled samples, with no network, and leave annotated videos."""
    require_ros()
    if console:
        from crowd_nodes.ros.tools.console_demo import run_console_demo

        run_console_demo(console_port, typer.echo)
        return
    from crowd_nodes.ros.tools.demo import run_demo

    fresh = (folder for number in itertools.count(1) if not (folder := Path("out", f"demo-{number}")).exists())
    run_demo(output_folder(out or next(fresh), overwrite, DEMO, [PLAZA_CLIP]).clear(), typer.echo)
