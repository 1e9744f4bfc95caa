import subprocess
import sys

from crowd_nodes.media.sources import open_source


def test_the_demo_leaves_whole_videos(tmp_path):
    command = [sys.executable, "-m", "crowd_nodes.cli", "demo"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=600)
    videos = [line.strip() for line in said.partition("Annotated videos:\n")[2].splitlines()]
    tracks, density, verdicts = (sum(1 for _ in open_source(tmp_path / video)) for video in videos)
    assert tracks == density == 150
    assert "zone Crossroads" in said
    assert "uav: 150 frames" in said
    assert f"ground: {verdicts} frames" in said
