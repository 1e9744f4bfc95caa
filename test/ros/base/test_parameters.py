import math

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.base.parameters import merge_launch_arguments, typed
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from crowd_nodes.ros.runtime.runner import Graph
from support.graph import fresh_namespace

CLEAN = "/**/crowd_localizer:\n  ros__parameters:\n    threshold: 0.25\n    track: false\n    engine: cpu\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("0.25", "25e-2").replace("false", "'False'"),
        CLEAN.replace("/**/crowd_localizer", "/**") + "crowd_localizer_2:\n  ros__parameters:\n    track: true\n",
    ],
)
def test_a_parameter_file_as_people_save_it(tmp_path, dot_model, text):
    (tmp_path / "uav.yaml").write_bytes(text.encode())
    with Graph([CrowdLocalizer], tmp_path / "uav.yaml", {"**": {"model": dot_model}}, fresh_namespace()) as graph:
        settings = graph.nodes["crowd_localizer"].settings
    assert (settings.threshold, settings.track, settings.engine) == (0.25, False, "cpu")


def test_each_namespace_takes_its_own_section(tmp_path):
    sections = {"north": 30, "south": 60}
    text = "".join(f"/{name}/drone_camera:\n  ros__parameters:\n    altitude: {at}\n" for name, at in sections.items())
    (tmp_path / "fleet.yaml").write_text(text)
    for name, altitude in sections.items():
        with Graph([DroneCamera], tmp_path / "fleet.yaml", namespace=name) as graph:
            assert graph.nodes["drone_camera"].settings.altitude == altitude


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("localizer", "localiser"), "did you mean crowd_localizer?"),
        (CLEAN.upper(), "did you mean crowd_localizer?"),
        (CLEAN.replace("/**/", ""), "write /\\*\\*/crowd_localizer"),
        (CLEAN.replace("  ros__parameters:\n", ""), "before ros__parameters at line 2"),
        (CLEAN + "    source: rtsp://pilot:s3cret@host: 1", "near line 6"),
    ],
)
def test_a_file_that_would_not_take_effect_is_refused(tmp_path, text, cause):
    (tmp_path / "uav.yaml").write_text(text)
    with pytest.raises(InputError, match=f"uav.yaml: .*{cause}") as error:
        Graph([CrowdLocalizer], tmp_path / "uav.yaml", namespace=fresh_namespace()).__enter__()
    assert "s3cret" not in str(error.value)


def test_a_launch_file_cannot_name_a_missing_parameter_file():
    with pytest.raises(FileNotFoundError, match="nowhere"):
        Graph([DroneCamera], overrides={"drone_camera": {"launch.config": "nowhere.yaml"}}).__enter__()


def test_values_take_their_settings_type():
    rule = DroneCamera.rules()["altitude"]
    assert [repr(typed("altitude", rule, value)) for value in (50, "50", 50.0)] == ["50.0"] * 3
    assert math.isnan(typed("altitude", rule, ".NaN"))
    with pytest.raises(InputError, match="altitude must be a number, not '50,5'"):
        typed("altitude", rule, "50,5")


def test_only_launch_arguments_that_were_given_replace_the_file():
    overrides = {"model": "paper", "launch.model": "", "pitch": -60.0, "launch.pitch": 0}
    assert merge_launch_arguments(overrides) == {"model": "paper", "pitch": 0}
