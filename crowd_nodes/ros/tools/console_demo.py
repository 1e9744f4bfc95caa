"""The console, live on the bundled footage."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from rclpy.logging import LoggingSeverity, set_logger_level

from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.samples import PLAZA_CLIP, PLAZA_VIEW


def run_console_demo(port: int, say: Callable[[str], None]) -> None:
    """Until Ctrl-C. Its zones and its log are temporary."""
    dds.keep_on_this_machine()
    # It would ask for the clip's heading, which nobody knows.
    set_logger_level("demo.drone_camera", LoggingSeverity.ERROR)
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        zones = shutil.copyfile(PLAZA_CLIP.with_name("plaza_console_zones.yaml"), Path(folder, "zones.yaml"))
        values = {"source": str(PLAZA_CLIP), "loop": True, "zones": str(zones), **PLAZA_VIEW}
        values |= {"console": True, "console_port": port, "alert_log": str(Path(folder, "alerts.jsonl"))}
        with plan_of("uav").graph(values, namespace="demo", with_listeners=True) as graph:
            graph.activate()
            say("One zone has very low alert levels, so that a few walkers raise alerts. Ctrl-C ends the demo.")
            graph.wait(until=lambda: False)
