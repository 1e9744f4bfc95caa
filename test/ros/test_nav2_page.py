"""The walk-through's own commands, and its Nav2 settings against the graph's topics."""

import re
from pathlib import Path

import yaml

from crowd_nodes.cli.main import main
from crowd_nodes.ros.runtime.graphs import plan_of
from support.graph import fresh_namespace
from support.manual import run_page
from support.yard import read_rows

PAGE = Path(__file__).resolve().parents[2] / "docs/camera_to_nav2.md"


def test_the_commands_find_people_and_no_fault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(PAGE, main)
    rows = read_rows(tmp_path / "results/people.csv")
    assert {row["verdict"] for row in rows} >= {"real", "pseudo"} and not any(row["fault"] for row in rows)


def test_the_settings_name_real_topics_and_clear_all_that_they_mark():
    costmap, monitor = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S))
    layer = costmap["local_costmap"]["local_costmap"]["ros__parameters"]["people_layer"]
    sources = [layer[name] for name in layer["observation_sources"].split()]
    namespace = fresh_namespace()
    with plan_of("ground").graph({}, namespace=namespace) as graph:
        published = {each.topic_name.removeprefix(namespace) for each in graph.nodes["stereo_verifier"].outputs}
    assert {
        each["topic"] for each in (*sources, monitor["collision_monitor"]["ros__parameters"]["people"])
    } <= published
    (clearing,) = (each for each in sources if each["clearing"])
    assert all(each["obstacle_max_range"] < clearing["raytrace_max_range"] for each in sources if each["marking"])
    assert any(each.get("expected_update_rate") for each in sources) and not clearing["marking"]
