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
        iifname "radio" meta l4proto udp counter comment "datagrams"
        iifname "radio" ip frag-off & 0x3fff != 0 counter comment "fragments"
        iifname "radio" numgen random mod 100 < 5 counter drop comment "lost"
    }
}
"""


def on(host, *command):
    return ["ip", "netns", "exec", host, *command]


def environment_with(**variables):
    return {name: value for name, value in os.environ.items() if not name.endswith("PROFILES_FILE")} | variables


def packets_at(host):
    rules = subprocess.check_output(on(host, "nft", "list", "ruleset"), text=True)
    return {name: int(count) for count, name in re.findall(r'packets (\d+) .*comment "(\w+)"', rules)}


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
    environment = environment_with(CROWD_NODES_DDS="radio", ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    camera = node_command("drone_camera", "/far", source=video, loop="true", transport="compressed")
    graph = [sys.executable, "-m", "crowd_nodes.cli", "run", "uav", "--namespace", "far", "--model", dot_model]
    graph += ["--threshold", "1", "--no-track"]
    log = tmp_path / "station.log"
    with (
        log.open("w") as output,
        running(on(drone, *camera), env=environment),
        running(on(station, *graph), env=environment, stdout=output),
    ):
        wait_for(lambda: max(map(int, re.findall(r"frame (\d+):", log.read_text())), default=0) >= 50, "50 results")
    packets = packets_at(station)
    # An image is over a hundred packets, so hardly one came whole at the first try.
    assert packets["lost"] > 200
    assert packets["fragments"] == 0


def test_the_demos_settings_and_localhost_keep_dds_off_the_network(hosts):
    drone, station = hosts
    script = """
import sys, time, rclpy
from crowd_nodes.ros.runtime import dds
from crowd_nodes.ros.runtime import runner
if sys.argv[1] == "demo":
    dds.keep_on_this_machine()
runner.start_ros()
node = rclpy.create_node("lonely")
time.sleep(1)
node.destroy_node()
rclpy.shutdown()
"""

    def datagrams_after(mode, **variables):
        subprocess.run(on(drone, sys.executable, "-c", script, mode), env=environment_with(**variables), check=True)
        return packets_at(station)["datagrams"]

    assert datagrams_after("demo", ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", ROS_STATIC_PEERS="10.77.0.2") == 0
    assert datagrams_after("node", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST") == 0
    assert datagrams_after("node", ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET") > 0
