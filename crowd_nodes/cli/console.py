"""`crowd-nodes console`: the operator's page and alerts on their own, as on a ground station."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Annotated

import typer

from crowd_nodes.cli.options import with_settings
from crowd_nodes.cli.run import require_ros
from crowd_nodes.results.alerts.settings import AlertSettings
from crowd_nodes.results.console.settings import ConsoleSettings


@with_settings
def command(
    page: ConsoleSettings,
    alerts: AlertSettings,
    vehicles: Annotated[str, typer.Option(help="Namespaces with commas between them, or auto for all.")] = "auto",
    stale_timeout_s: Annotated[float, typer.Option(help="The longest that old data may be shown, in seconds.")] = 3.0,
) -> None:
    """Serve the live console for graphs that run elsewhere, and send their alerts."""
    require_ros(private=False)
    from crowd_nodes.ros.nodes.crowd_operator import CrowdOperator
    from crowd_nodes.ros.runtime.runner import Graph

    values = dataclasses.asdict(page) | dataclasses.asdict(alerts)
    values |= {"console": True, "vehicles": vehicles, "stale_timeout_s": stale_timeout_s}
    # A vehicle's own graph may have a node of the same name.
    graph = Graph([CrowdOperator], overrides={CrowdOperator.NAME: values}, namespace="ground_station")
    with contextlib.suppress(KeyboardInterrupt), graph:
        graph.wait(until=lambda: False)
