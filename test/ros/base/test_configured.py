"""What a node shows of its parameters, and how it takes requests that it cannot meet."""

import socket

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter

from crowd_nodes.cli.main import main
from crowd_nodes.ros.base.diagnostics import STALE
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from crowd_nodes.ros.tools.recorder import Recorder
from support.graph import probed, wait_for

SECRET = "s3cr3tw0rd"


def call(probe, kind, name, **request):
    client = probe.create_client(kind, name)
    wait_for(client.service_is_ready)
    future = client.call_async(kind.Request(**request))
    wait_for(future.done)
    return future.result()


@pytest.fixture
def closed_port():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_no_part_of_a_urls_secret_leaves_the_node(closed_port, tmp_path, capfd):
    url = f"rtsp://pilot:{SECRET}@127.0.0.1:{closed_port}/live/{SECRET}?loginpas={SECRET}&p={SECRET}"
    with probed() as (graph, probe):
        namespace = probe.get_namespace()
        logs, events = probe.collect(Log, "/rosout"), probe.collect(ParameterEvent, "/parameter_events")
        topics = {"/diagnostics": DiagnosticArray, "/rosout": Log, "/parameter_events": ParameterEvent}
        graph.add(Recorder(tmp_path / "bag", topics, namespace=namespace))
        camera = graph.add(DroneCamera(namespace=namespace, parameter_overrides=[Parameter("source", value=url)]))
        camera.configure()
        camera.trigger_activate()
        probe.status("drone_camera", lambda each: each.level == STALE)
        shown = call(probe, GetParameters, "drone_camera/get_parameters", names=["source"]).values[0].string_value
        refusals = camera.set_parameters([Parameter(name, value=url) for name in ("source", "calibration", "rate")])
        # As `ros2 param load` does with a dump.
        assert camera.set_parameters([Parameter("source", value=shown)])[0].successful
        assert camera.settings.source == url
        wait_for(lambda: shown in str(events) and str(closed_port) in str(logs))
    assert shown.startswith(f"rtsp://127.0.0.1:{closed_port}/live")
    assert not any(each.successful for each in refusals)
    assert SECRET not in str([probe.statuses, logs, events, shown, refusals, capfd.readouterr()])
    assert not any(SECRET.encode() in path.read_bytes() for path in (tmp_path / "bag").iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["--source", f"rtsp//pilot:{SECRET}@127.0.0.1/live"],
        ["--altitude", f"rtsp://pilot:{SECRET}@127.0.0.1/live"],
        ["--model", f"rtsp://pilot:{SECRET}@127.0.0.1/live"],
        ["--config", f"rtsp://pilot:{SECRET}@127.0.0.1/live"],
        [f"--source:rtsp://pilot:{SECRET}@127.0.0.1/live"],
    ],
)
def test_nor_does_that_of_a_mistyped_or_misplaced_url(words, capfd):
    assert main(["run", "uav", *words]) == 1
    assert SECRET not in str(capfd.readouterr())


def test_a_lifecycle_manager_that_configures_an_active_node_does_not_end_it():
    with probed([DroneCamera]) as (_, probe):
        configure = Transition(id=Transition.TRANSITION_CONFIGURE)
        assert not call(probe, ChangeState, "drone_camera/change_state", transition=configure).success
        assert probe.status("drone_camera").message == "active"
