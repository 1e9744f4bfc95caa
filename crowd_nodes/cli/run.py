"""`crowd-nodes run`: a live graph in this process."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from crowd_nodes.common.errors import InputError

# What `count` and `verify` call them.
_ALIASES = {"calib": "calibration"}

command = typer.Typer(help="Run the uav or the ground graph live, in this process.", no_args_is_help=False)


def require_ros(private: bool = True) -> None:
    """Call before rclpy is imported, which loads the middleware. A `private` graph is to stay on this computer."""
    # Zenoh reads no discovery variable, and its router may lead anywhere. The distro's DDS is used in its place.
    if private and "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        del os.environ["RMW_IMPLEMENTATION"]
    if not all(importlib.util.find_spec(module) for module in ("rclpy", "crowd_nodes.msg")):
        raise InputError("the graphs need ROS 2, which pip has for x86-64 Linux only: build with colcon, and source it")


def parse_parameters(words: Sequence[str]) -> dict[str, str]:
    """`--name value`, `--name=value`, `--flag`, `--no-flag` and ROS's `name:=value`."""
    groups: list[list[str]] = []
    for word in words:
        if word.startswith("--"):
            groups.append(word[2:].split("=", 1))
        elif ":=" in word and "/" not in word.partition(":=")[0]:
            groups.append(word.split(":=", 1))
        elif groups:
            groups[-1].append(word)
        else:
            raise InputError("an input needs a name in front of it: --source INPUT")
    given: dict[str, list[str]] = {}
    for option, *texts in groups:
        name = option.lower().replace("-", "_")
        if not texts:
            name, texts = name.removeprefix("no_"), [str(not name.startswith("no_")).lower()]
        given.setdefault(_ALIASES.get(name, name), []).extend(texts)
    if len(given.get("calibration", ())) == 2:
        given["second_calibration"] = [given["calibration"].pop()]
    if repeated := [name for name, texts in given.items() if len(texts) > 1]:
        raise InputError(f"{repeated[0]} takes one value")
    return {name: texts[0] for name, texts in given.items()}


def _run(
    context: typer.Context,
    source: Annotated[str, typer.Option(help="A video, folder, bag, device or stream; else the image topics.")] = "",
    record: Annotated[Path | None, typer.Option(help="Write the images and results to this new bag.")] = None,
    config: Annotated[Path | None, typer.Option(help="A ROS parameter file, in place of the shipped one.")] = None,
    namespace: Annotated[str, typer.Option(help="Sets this vehicle apart from others.")] = "",
    list_parameters: Annotated[bool, typer.Option("--list", help="Describe the nodes' parameters.")] = False,
) -> None:
    require_ros(private=False)
    from crowd_nodes.ros.runtime.graphs import plan_of
    from crowd_nodes.ros.runtime.live import parameter_lines, run_graph

    plan = plan_of(str(context.info_name))
    if list_parameters:
        typer.echo("\n".join(parameter_lines(plan)))
        return
    values = parse_parameters(context.args)
    if source := values.pop("source", source):
        values["source" if plan.name == "uav" else "left"] = source
    run_graph(plan, values, config, namespace, record, typer.echo)


for _name, _job in (
    ("uav", "Find, track and map people from a drone. --console serves the operator's page; --alerts sends alerts."),
    ("ground", "Verify people with stereo."),
):
    command.command(
        _name,
        help=f"{_job} Any parameter of its nodes is an option too, as --name VALUE or name:=VALUE: see --list.",
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_run)
