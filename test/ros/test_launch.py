"""The launch files, compared with the nodes, with CMake's executables and with `run`."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from crowd_nodes.ros.base.parameters import LAUNCH_PREFIX
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.samples import PLAZA_CLIP
from support.graph import fresh_namespace

ROOT = Path(__file__).resolve().parents[2]
GRAPHS = ("uav", "ground")
LAUNCH_FILES = sorted(ROOT.glob("launch/*.launch.xml"))


def own_nodes(path):
    return [node for node in ElementTree.parse(path).iter("node") if node.get("pkg") == "crowd_nodes"]


@pytest.mark.parametrize("name", GRAPHS)
def test_launch_starts_the_nodes_and_the_parameter_file_of_run(name):
    path, plan = ROOT / f"launch/{name}.launch.xml", plan_of(name)
    nodes = own_nodes(path)
    assert [node.get("exec") for node in nodes] == [each.NAME for each in plan.all_nodes]
    assert f'default="$(find-pkg-share crowd_nodes)/config/{name}.yaml"' in path.read_text()
    installed = re.search(r"foreach\(node (.*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
    for node, node_class in zip(nodes, plan.all_nodes, strict=True):
        rules = node_class.rules()
        assert node_class.NAME in installed
        assert node_class.__module__ == f"crowd_nodes.ros.nodes.{node_class.NAME}"
        assert node.get("respawn") == "true"
        assert node.find("remap") is None
        assert node.find("param").get("from") == "$(var config)"
        names = {param.get("name").removeprefix(LAUNCH_PREFIX) for param in node.findall("param[@name]")}
        assert names <= {*rules, "use_sim_time", "config"}


@pytest.mark.parametrize("path", LAUNCH_FILES, ids=lambda path: path.name)
def test_every_argument_is_used_and_every_package_is_a_dependency(path):
    root = ElementTree.parse(path).getroot()
    declared = {each.get("name") for each in (*root.findall("arg"), *root.iter("let"))}
    used = set(re.findall(r"\$\(var (\w+)\)", path.read_text()))
    # An included file sees the arguments of the one that includes it.
    patterns = [Path(each.get("file")).name.replace("$(var graph)", "[ug]*") for each in root.iter("include")]
    included = [file for pattern in patterns for file in (ROOT / "launch").glob(pattern)]
    passed_on = {each.get("name") for file in included for each in ElementTree.parse(file).findall("arg")}
    assert used <= declared <= used | passed_on
    dependencies = {each.text for each in ElementTree.parse(ROOT / "package.xml").getroot()}
    assert {node.get("pkg") for node in root.iter("node")} <= dependencies


@pytest.mark.parametrize("name", GRAPHS)
def test_the_topics_meet_and_rviz_shows_real_ones(name):
    plan, namespace = plan_of(name), fresh_namespace()
    with plan.graph({"source": str(PLAZA_CLIP)} if name == "uav" else {}, namespace=namespace) as graph:
        published = {each.topic_name for node in graph.nodes.values() for each in node.publishers}
        downstream = list(graph.nodes.values())[1:]
        subscribed = {each.topic_name for node in downstream for each in node.subscriptions}
    displays = yaml.safe_load((ROOT / f"config/{name}.rviz").read_text())["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    named = {f"{namespace}/{topic}" for topic in (*shown, *plan.recorded, plan.result[1], plan.camera_info_topic)}
    from_outside = {f"{namespace}/{topic}" for topic in ("odom", "people/detections_right", "crowd/zone_edit")}
    assert shown
    assert subscribed | named <= published | from_outside
