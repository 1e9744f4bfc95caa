import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.ros.base.parameters import merge_launch_arguments, read_parameter_file, typed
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
        CLEAN.upper(),
        CLEAN.replace("/**/", "").replace("0.25", "25e-2").replace("false", "'False'"),
        CLEAN.replace("/**/crowd_localizer", "/**"),
    ],
)
def test_a_parameter_file_as_people_save_it(tmp_path, dot_model, text):
    (tmp_path / "uav.yaml").write_bytes(text.encode())
    with Graph([CrowdLocalizer], tmp_path / "uav.yaml", {"**": {"model": dot_model}}, fresh_namespace()) as graph:
        settings = graph.nodes["crowd_localizer"].settings
    assert (settings.threshold, settings.track, settings.engine) == (0.25, False, "cpu")


@given(
    st.text(":-[]{}#\n\t aros_pametr*/1", max_size=40) | st.just("a:\n  ros__parameters: [1]") | st.just("&a {b: *a}")
)
def test_any_text_is_read_or_refused_by_name(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(text)
    try:
        assert all(isinstance(values, dict) for values in read_parameter_file(path).values())
    except InputError as error:
        assert str(error).startswith(str(path))


def test_values_take_their_settings_type():
    rule = DroneCamera.rules()["altitude"]
    assert [repr(typed("altitude", rule, value)) for value in (50, "50", 50.0)] == ["50.0"] * 3
    assert math.isnan(typed("altitude", rule, ".NaN"))
    with pytest.raises(InputError, match="altitude must be a number, not '50,5'"):
        typed("altitude", rule, "50,5")


def test_only_launch_arguments_that_were_given_replace_the_file():
    overrides = {"model": "paper", "launch.model": "", "pitch": -60.0, "launch.pitch": 0}
    assert merge_launch_arguments(overrides) == {"model": "paper", "pitch": 0}
