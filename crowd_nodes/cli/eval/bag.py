"""`crowd-nodes eval bag`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.cli.run import parse_parameters, require_ros
from crowd_nodes.common.errors import InputError

Parameters = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME:=VALUE]...", help="Any other parameter of the nodes: see `run uav --list`."),
]


def command(
    bag: Annotated[str, typer.Argument(help="An MCAP, SQLite or ROS 1 bag; BAG#/topic names the (left) images.")],
    parameters: Parameters = None,
    labels: Annotated[str, typer.Option(help="A file, a folder, or a topic of the bag. Default: its /labels.")] = "",
    graph: Annotated[str, typer.Option(help="uav or ground. Default: ground if the bag has a stereo pair.")] = "",
    right: Annotated[str, typer.Option(help="The right image topic, where it is not found by its name.")] = "",
    calib: Annotated[list[str] | None, typer.Option(help="The calibration's folder or file; twice for two.")] = None,
    model: Annotated[str, typer.Option(help="The model to score, if not the shipped one.")] = "",
    threshold: Annotated[str, typer.Option(metavar="FLOAT", help="Default: the model's own.")] = "",
    method: Annotated[str, typer.Option(help="relief or paper, for the ground graph.")] = "",
    config: Annotated[Path | None, typer.Option(help="A ROS parameter file, in place of the shipped one.")] = None,
    recorded: Annotated[bool, typer.Option("--recorded", help="Score the results that the bag holds.")] = False,
    results: Annotated[str, typer.Option(help="Their topic, if there are several. Implies --recorded.")] = "",
    out: Annotated[Path | None, typer.Option(help="A folder for scores.json, frames.csv and report.html.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the results in that folder.")] = False,
) -> None:
    """Score a graph on a bag: through its real nodes, every frame, the same numbers on each run."""
    from crowd_nodes.datasets.bags.footage import Footage
    from crowd_nodes.datasets.bags.pictures import pictures_of
    from crowd_nodes.datasets.bags.truth import read_truth
    from crowd_nodes.evaluation.bag_scores import recorded_outputs, score_bag
    from crowd_nodes.results.folders import SCORES, output_folder
    from crowd_nodes.results.scores.bag import bag_score_lines, write_bag_scores

    named = [("model", model), ("threshold", threshold), ("method", method), *(("calib", file) for file in calib or ())]
    values = parse_parameters([*(f"--{name}={value}" for name, value in named if value), *(parameters or ())])
    if (recorded or results) and (values or config):
        raise InputError(f"{next(iter(values), '--config')} has no effect on the results that a bag already holds")
    footage = Footage.open(bag, graph.lower(), right)
    truths = read_truth(footage, labels)
    inputs = [bag, labels, values, config, [truth.sample for truth in truths.values()]]
    folder = output_folder(out, overwrite, SCORES, inputs) if out else None
    if recorded or results:
        outputs, pictures, about = recorded_outputs(footage, results), pictures_of(footage), "its own results"
    else:
        require_ros()
        from crowd_nodes.ros.tools.bag_replay import Replay

        replay = Replay(footage, values, config)
        outputs, pictures = replay.run(), replay.pictures()
        # The parameter file names inputs too, and only the nodes read it.
        folder = output_folder(out, overwrite, SCORES, [inputs, replay.settings]) if out else None
        about = ", ".join(["replayed", *(f"{name} {value}" for name, value in values.items())])
    score = score_bag(footage, outputs, truths)
    typer.echo("\n".join(bag_score_lines(score)))
    if folder:
        write_bag_scores(folder.clear(), footage, score, pictures, about)
        typer.echo(f"Open {folder.path / 'report.html'}", err=True)
