"""Both graphs, live over DDS, on the bundled footage."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rclpy.logging import LoggingSeverity, set_logger_level

from crowd_nodes.datasets.simulator.showcase import write_showcase
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import ZoneState, ZoneStates
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime.graphs import GraphPlan, plan_of
from crowd_nodes.ros.tools.monitor import Monitor
from crowd_nodes.samples import PLAZA_CLIP, PLAZA_VIEW, PLAZA_ZONES

Say = Callable[[str], None]

_MAP_INSETS = {"crowd/annotated": "crowd/density"}


def stereo_sample(folder: Path) -> dict[str, Any]:
    """Render the stereo scene, and give the parameters that play it."""
    fps = write_showcase(folder, PLAZA_CLIP)
    files = {"left": "left", "right": "right", "calibration": "left.yaml", "second_calibration": "right.yaml"}
    return {"fps": fps} | {name: str(folder / file) for name, file in files.items()}


def run_demo(out: Path, say: Say) -> None:
    dds.keep_on_this_machine()
    # It would ask for the clip's heading, which nobody knows.
    set_logger_level("demo.drone_camera", LoggingSeverity.ERROR)
    say("UAV graph: people, their tracks and their density, in a clip of a square")
    videos = {"crowd/annotated": out / "uav_tracks.mp4", "crowd/density_image": out / "uav_density.mp4"}
    _film(
        plan_of("uav"),
        {"source": str(PLAZA_CLIP), "zones": str(PLAZA_ZONES), **PLAZA_VIEW},
        videos,
        open_source(PLAZA_CLIP).fps,
        say,
    )

    say("Ground graph: real people and pictures of people, in a rendered stereo scene")
    stereo_videos = {"people/annotated": out / "ground_verdicts.mp4"}
    with tempfile.TemporaryDirectory() as scene:
        values = stereo_sample(Path(scene))
        _film(plan_of("ground"), values, stereo_videos, values["fps"], say)
    say("\n  ".join(["Annotated videos:", *map(str, (videos | stereo_videos).values())]))


def _film(plan: GraphPlan, values: Mapping[str, Any], videos: Mapping[str, Path], fps: float, say: Say) -> None:
    # Every frame, as fast as the graph can go: the videos are whole, and the frame rate is the computer's own.
    with plan.graph({**values, "lossless": True, "rate": 0}, namespace="demo") as graph:
        monitor = Monitor(plan, lambda line: say(f"  {line}"), "demo")
        for topic, path in videos.items():
            monitor.film(topic, path, fps, _MAP_INSETS.get(topic, ""))
        zone_states: list[ZoneStates] = []
        monitor.listen(ZoneStates, "crowd/zones", zone_states.append)
        graph.add(monitor)
        graph.activate()
        graph.wait()
    say(f"  {monitor.summary}")
    for history in zip(*(states.zones for states in zone_states), strict=True):
        say(f"  {_zone_summary(history)}")


def _zone_summary(history: Sequence[ZoneState]) -> str:
    last = history[-1]
    if last.is_line:
        return f"line {last.name}: {last.crossings_in} crossed in, {last.crossings_out} out"
    return f"zone {last.name}: at most {max(state.count for state in history)} at once"
