"""A whole graph in this process, as `crowd-nodes run` starts it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage

from crowd_nodes.ros.base import diagnostics
from crowd_nodes.ros.runtime.graphs import GraphPlan
from crowd_nodes.ros.runtime.runner import Graph
from crowd_nodes.ros.tools.monitor import Monitor
from crowd_nodes.ros.tools.recorder import Recorder


def run_graph(
    plan: GraphPlan,
    values: Mapping[str, Any],
    config: Path | None,
    namespace: str,
    record: Path | None,
    say: Callable[[str], None],
) -> None:
    """Run until a recording has ended, or until Ctrl-C, which is how a live graph is meant to end."""
    with contextlib.suppress(KeyboardInterrupt), plan.graph(values, config, namespace, with_listeners=True) as graph:
        monitor = Monitor(plan, say, namespace)
        graph.add(monitor)
        if record:
            graph.add(Recorder(record, _recorded_topics(plan, graph), namespace=namespace or None))
        graph.activate()
        try:
            graph.wait()
        finally:
            say(f"{monitor.summary}; {sum(node.dropped for node in graph.nodes.values())} dropped")


def _recorded_topics(plan: GraphPlan, graph: Graph) -> dict[str, type]:
    """The UAV's images are recorded as they travel. With a driver for a camera, that may be either way."""
    topics = plan.recorded | {diagnostics.TOPIC: DiagnosticArray}
    if localizer := graph.nodes.get("crowd_localizer"):
        transport = localizer.settings.transport
        if transport == "compressed" or (transport == "auto" and not graph.nodes["drone_camera"].playback):
            topics["camera/image_raw/compressed"] = CompressedImage
        if transport == "compressed":
            del topics["camera/image_raw"]
    return topics


def parameter_lines(plan: GraphPlan) -> Iterator[str]:
    """Every parameter of the graph once, with the nodes that take it."""
    for name, rule in plan.rules().items():
        nodes = ", ".join(node.NAME for node in plan.all_nodes if name in node.rules())
        default = "not given" if rule.optional or rule.default == "" else str(rule.default).lower()
        choices = f" One of: {', '.join(rule.choices)}." if rule.choices else ""
        yield f"--{name.replace('_', '-')}  [{default}]  ({nodes})\n    {rule.description}{choices}"
