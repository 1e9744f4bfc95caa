import subprocess
import sys

import psutil

from crowd_nodes.media.sources import open_source
from support.graph import running


def test_the_demo_leaves_whole_videos_and_stays_on_this_machine(tmp_path):
    command = [sys.executable, "-m", "crowd_nodes.cli", "demo"]
    with running(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo, demo.stdout:
        assert "UAV" in demo.stdout.readline()
        assert "frame 1: " in demo.stdout.readline()
        assert {each.laddr.ip for each in psutil.Process(demo.pid).net_connections("inet")} == {"127.0.0.1"}
        said = demo.stdout.read()
        assert demo.wait() == 0
    videos = [line.strip() for line in said.partition("Annotated videos:\n")[2].splitlines()]
    tracks, density, verdicts = (sum(1 for _ in open_source(tmp_path / video)) for video in videos)
    assert tracks == density == 150
    assert "uav: 150 frames" in said
    assert f"ground: {verdicts} frames" in said
