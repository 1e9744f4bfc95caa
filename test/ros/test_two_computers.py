"""The camera on one host and the rest on another, over a link that loses a twentieth of its packets."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import sys

import cv2
import pytest

from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP
from support.graph import node_command, running, wait_for
from support.images import write_video

# Before the kernel puts IP fragments together, as on a real link.
LOSSY_LINK = """
table ip radio {
    chain incoming {
        type filter hook prerouting priority -450;
        iifname "radio" ip frag-off & 0x3fff != 0 counter comment "fragments"
        iifname "radio" numgen random mod 100 < 5 counter drop comment "lost"
    }
}
"""


def on(host, *command):
    return ["ip", "netns", "exec", host, *command]


@pytest.fixture
def hosts():
    """Two network namespaces, joined to each other and to nothing else."""
    drone, station = names = [f"crowd_nodes_{os.getpid()}_{role}" for role in ("drone", "station")]
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("needs iproute2 and nftables")
    with contextlib.ExitStack() as cleanup:
        for name in names:
            if subprocess.run(["ip", "netns", "add", name], capture_output=True, check=False).returncode:
                pytest.skip("needs the right to make network namespaces")
            cleanup.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
        subprocess.run(f"ip -n {drone} link add radio type veth peer name radio netns {station}".split(), check=True)
        for number, name in enumerate(names, 1):
            for step in (
                f"address add 10.77.0.{number}/24 dev radio",
                "link set radio up",
                "link set lo up",
                "route add 224.0.0.0/4 dev radio",
            ):
                subprocess.run(["ip", "-n", name, *step.split()], check=True)
            subprocess.run(on(name, "nft", "-f", "-"), input=LOSSY_LINK, text=True, check=True)
        yield names


def test_results_keep_flowing_over_a_lossy_link(hosts, tmp_path, dot_model):
    drone, station = hosts
    frames = itertools.islice(open_source(PLAZA_CLIP), 20)
    video = write_video(tmp_path / "720p.mp4", [cv2.resize(frame.image, (1280, 720)) for frame in frames])
    environment = {name: value for name, value in os.environ.items() if not name.endswith("PROFILES_FILE")}
    environment |= {"CROWD_NODES_DDS": "radio", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    camera = node_command("drone_camera", "/far", source=video, loop="true", transport="compressed")
    graph = [sys.executable, "-m", "crowd_nodes.cli", "run", "uav", "--namespace", "far", "--model", dot_model]
    log = tmp_path / "station.log"
    with (
        log.open("w") as output,
        running(on(drone, *camera), env=environment),
        running(on(station, *graph), env=environment, stdout=output),
    ):
        wait_for(lambda: max(map(int, re.findall(r"frame (\d+):", log.read_text())), default=0) >= 50, "50 results")
    rules = subprocess.run(on(station, "nft", "list", "ruleset"), capture_output=True, text=True, check=True).stdout
    packets = {name: int(count) for count, name in re.findall(r'packets (\d+) .*comment "(\w+)"', rules)}
    # An image is over a hundred packets, so hardly one came whole at the first try.
    assert packets["lost"] > 200
    assert packets["fragments"] == 0
