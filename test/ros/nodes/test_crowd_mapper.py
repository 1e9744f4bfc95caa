import contextlib
import dataclasses
import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, QuaternionStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, NavSatFix, NavSatStatus, PointCloud2
from visualization_msgs.msg import MarkerArray

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.cli.main import main
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.common.pose import Pose
from crowd_nodes.common.zone import Level
from crowd_nodes.msg import CrowdCount, CrowdDetails, CrowdPoints, GroundPoints, ZoneCounts, ZoneState, ZoneStates
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.messages.ground import grid_density
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.crowd_mapper import CrowdMapper
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from crowd_nodes.ros.runtime.graphs import plan_of
from crowd_nodes.ros.runtime.runner import Graph
from support import flights
from support.bags import write_bag
from support.graph import Probe, fresh_namespace, node_process, probed, wait_for

CONFIG = Path(__file__).parents[3] / "config"
PERSON_M = [(3.0, -2.0)]


def header(time_s):
    return conversions.make_header(round(time_s * 1e9), "map")


def collect(probe, kind, topic):
    messages = probe.collect(kind, topic)
    wait_for(lambda: probe.count_publishers(probe.resolve_topic_name(topic)))
    return messages


class Drone:
    """Stands for the camera, the localizer and the autopilot."""

    def __init__(self, probe, frame_id="map"):
        self._frame_id = frame_id
        self.ground = collect(probe, GroundPoints, "crowd/ground")
        self._points = probe.sender(CrowdPoints, "crowd/points")
        self._info = probe.sender(CameraInfo, "camera/camera_info", latched=True)
        self._info.publish(conversions.to_camera_info(flights.CAMERA, header(0)))

    def send(self, people_m, at, time_s, fault=""):
        """Points alone, as in a bag of release 0.3.0."""
        points, frame = flights.observed(people_m, at).points, Frame(np.empty((1080, 1920, 0)))
        stamped = conversions.make_header(round(time_s * 1e9), self._frame_id)
        self._points.publish(conversions.to_crowd_points(points, frame, stamped, fault))

    def see(self, people_m, at, time_s, fault="", then=lambda: None):
        """The mapper's answer to one image."""
        answered = len(self.ground)
        self.send(people_m, at, time_s, fault)
        then()
        return wait_for(lambda: self.ground[answered:])[0]


def fly(poses, *times_s):
    """East at 10 m/s, from east = 0 at each tenth second."""
    for time_s in times_s:
        poses.publish(conversions.to_pose_stamped(flights.pose((time_s % 10 * 10, 0, 40)), header(time_s)))


def test_the_pose_is_that_of_the_stamp_or_none_and_a_clock_reset_is_survived():
    at = flights.pose((5, 0, 40))
    with probed([CrowdMapper], pose_wait_s=1) as (_, probe):
        drone, poses = Drone(probe), probe.sender(PoseStamped, "camera/pose")
        fly(poses, 100)
        late = drone.see(PERSON_M, at, 100.5, then=lambda: fly(poses, 101))
        assert (late.x[0], late.y[0]) == pytest.approx(PERSON_M[0], abs=0.01)
        assert (late.header, late.fault, len(late.latitude)) == (header(100.5), "", 0)

        broken = conversions.to_pose_stamped(at, header(101.5))
        broken.pose.position.x = float("nan")
        poses.publish(broken)
        missing = drone.see(PERSON_M, at, 101.5)
        assert len(missing.x) == 0
        assert "no pose on" in missing.fault
        probe.status("crowd_mapper", lambda status: "camera/pose" in status.message)

        fly(poses, 10, 11)
        assert drone.see(PERSON_M, at, 10.5).x[0] == pytest.approx(3, abs=0.01)


BANKED_FACING_NORTH = Pose(np.array([0, -20, 40.0]), Rotation.from_euler("ZX", [90, 15], degrees=True))


def test_mavros_with_a_gimbal_whose_angle_changes():
    namespace, home = fresh_namespace(), flights.HOME_DEG
    with Graph([CrowdMapper], CONFIG / "mavros.yaml", {"**": {"pose_wait_s": 5}}, namespace) as graph:
        probe = graph.add(Probe(namespace))
        drone, fixes = Drone(probe), probe.sender(NavSatFix, "mavros/global_position/global")
        poses = probe.sender(PoseStamped, "mavros/local_position/pose")

        def step(time_s, pitch):
            latitude = float(home[0] - 20 / flights.METRES_PER_DEGREE[0])
            fixes.publish(
                NavSatFix(
                    header=header(time_s),
                    status=NavSatStatus(status=NavSatStatus.STATUS_FIX),
                    latitude=latitude,
                    longitude=home[1],
                )
            )
            poses.publish(conversions.to_pose_stamped(BANKED_FACING_NORTH, header(time_s)))
            return drone.see([(3, -10)], flights.pose((0, -20, 40), 0, pitch), time_s)

        assert step(1, -90).y[0] == pytest.approx(-10, abs=0.01)
        assert graph.nodes["crowd_mapper"].set_parameters([Parameter("pitch", value=-60)])[0].successful
        tilted = step(2, -60)
        degrees = np.array([tilted.latitude[0], tilted.longitude[0]])
        assert (degrees - home) * flights.METRES_PER_DEGREE == pytest.approx((-10, 3), abs=0.05)


def test_a_gimbals_attitude_is_that_of_the_images_stamp():
    with probed([CrowdMapper], pose_topic="body", gimbal_topic="gimbal", pose_wait_s=1) as (_, probe):
        drone, poses, gimbal = (
            Drone(probe),
            probe.sender(PoseStamped, "body"),
            probe.sender(QuaternionStamped, "gimbal"),
        )

        def tilt():
            for time_s, down_deg in ((1, 50), (2, 70)):
                turned = Pose(np.zeros(3), Rotation.from_euler("ZY", [60, down_deg], degrees=True))
                turn = conversions.to_pose_stamped(turned, header(time_s)).pose.orientation
                gimbal.publish(QuaternionStamped(header=header(time_s), quaternion=turn))

        for time_s in (1, 2, 3):
            poses.publish(conversions.to_pose_stamped(BANKED_FACING_NORTH, header(time_s)))
        answer = drone.see([(10, 0)], flights.pose((0, -20, 40), 30, -60), 1.5, then=tilt)
        assert (*answer.x, *answer.y) == pytest.approx((10, 0), abs=0.01)
        assert "/gimbal" in drone.see([(10, 0)], flights.pose((0, -20, 40), 30, -60), 2.5).fault


def test_the_pose_comes_from_tf_also_after_the_clock_goes_back():
    pytest.importorskip("tf2_ros")
    with probed([CrowdMapper], pose_topic="/tf", map_frame="field") as (_, probe):
        drone, sender = Drone(probe, "eye"), workspace.TransformSender(probe)
        for start_s in (100, 10):

            def fly_until_answered(start_s=start_s):
                def send():
                    for step in (0, 1):
                        stamped = conversions.make_header((start_s + step) * 10**9, "field")
                        sender.send(conversions.to_pose_stamped(flights.pose((10 * step, 0, 40)), stamped), "eye")

                wait_for(lambda: len(drone.ground) > (start_s == 10), meanwhile=send)

            answer = drone.see(PERSON_M, flights.pose((5, 0, 40)), start_s + 0.5, then=fly_until_answered)
            assert (answer.header.frame_id, answer.fault) == ("field", "")
            assert (*answer.x, *answer.y) == pytest.approx(PERSON_M[0], abs=0.01)


def test_without_tf2_a_pose_from_tf_is_refused_at_the_start(monkeypatch):
    monkeypatch.setattr(workspace, "tf2_ros", None)
    with pytest.raises(InputError, match="needs tf2_ros"), probed([CrowdMapper], pose_topic="/tf"):
        pass


def test_a_rectified_image_is_not_undistorted_again(tmp_path):
    camera, at, person_m = flights.SMALL_CAMERA, flights.pose((0, 0, 25)), (14.0, 7.0)
    raw = Camera.from_hfov(camera.width, camera.height, 60)
    raw = dataclasses.replace(raw, distortion=np.array([-0.2, 0, 0, 0, 0]), projection=camera.projection)
    values = {"model": str(flights.write_head_model(tmp_path / "m.onnx")), "altitude": 25, "pitch": -90}
    remapping, namespace = ["--ros-args", "-r", "camera/image_raw:=camera/image_rect"], fresh_namespace()
    with Graph([CrowdLocalizer, CrowdMapper], None, {"**": values}, namespace, remapping) as graph:
        probe = graph.add(Probe(namespace))
        ground = collect(probe, GroundPoints, "crowd/ground")
        probe.sender(CameraInfo, "camera/camera_info").publish(conversions.to_camera_info(raw, header(0)))
        probe.sender(Image, "camera/image_rect").publish(
            conversions.to_image(flights.render([person_m], at), header(1))
        )
        (answer,) = wait_for(lambda: ground)
    assert (*answer.x, *answer.y) == pytest.approx(person_m, abs=0.15)


def test_best_effort_odometry_that_starts_after_the_mapper():
    given = {"pose_topic": "odom", "mount": "gimbal", "pitch": -90, "pose_wait_s": 5}
    with probed() as (_, probe), node_process("crowd_mapper", probe.get_namespace(), **given):
        drone, odometry = Drone(probe), probe.sender(Odometry, "odom", reliable=False)
        message = Odometry(header=header(1))
        message.pose.pose = conversions.to_pose_stamped(BANKED_FACING_NORTH, header(1)).pose

        def repeat_until_answered():
            wait_for(lambda: drone.ground, meanwhile=lambda: odometry.publish(message))

        answer = drone.see([(3, -10)], flights.pose((0, -20, 40)), 1, then=repeat_until_answered)
        assert (answer.x[0], answer.y[0]) == pytest.approx((3, -10), abs=0.01)


def test_a_fixed_camera_gives_zones_grid_cloud_and_markers():
    at, people_m = flights.pose((0, 0, 50)), flights.packed(4, 3, (0, 9))
    with probed([CrowdMapper], altitude=50, pitch=-90, zones=str(CONFIG / "zones.yaml"), stale_timeout_s=60) as (
        graph,
        probe,
    ):
        kinds = {"zones": ZoneStates, "density": OccupancyGrid, "cloud": PointCloud2, "markers": MarkerArray}
        received = [collect(probe, kind, f"crowd/{name}") for name, kind in kinds.items()]
        drone = Drone(probe)
        outputs = [each for each in graph.nodes["crowd_mapper"].outputs if each.msg_type in kinds.values()]
        wait_for(lambda: all(output.get_subscription_count() for output in outputs))
        drone.see(people_m, at, 1)
        drone.see([], at, 2, "the picture is black")
        wait_for(lambda: all(len(messages) == 2 for messages in received))
        (zones, blind_zones), (grid, blind_grid), (cloud, _), (markers, _) = received

    stage, stairs, gate = zones.zones
    assert (stage.level, stage.count, stairs.level, gate.is_line) == (ZoneState.WARNING, 144, ZoneState.NORMAL, True)
    assert (blind_zones.zones[0].level, blind_zones.zones[0].count) == (ZoneState.UNKNOWN, -1)
    corner = grid.info.origin.position
    row, column = (int(metres / grid.info.resolution) for metres in (9 - corner.y, 0 - corner.x))
    assert (grid_density(grid)[row, column], grid_density(grid)[9, 9], grid.data[0]) == (4, 0, -1)
    assert set(blind_grid.data) == {-1}
    assert np.allclose(
        np.frombuffer(cloud.data, "<f4").reshape(144, -1)[:, :3], np.c_[people_m, [1.6] * 144], atol=0.01
    )
    assert {"footprint", "zones"} < {marker.ns for marker in markers.markers}
    assert any(marker.text.startswith("Stage front: warning") for marker in markers.markers)


def test_poses_at_one_hertz_lose_no_frame():
    with probed([CrowdMapper]) as (graph, probe):
        drone, poses = Drone(probe), probe.sender(PoseStamped, "camera/pose")
        fly(poses, 100)
        for step in range(1, 30):
            drone.send(PERSON_M, flights.pose((step / 3, 0, 40)), 100 + step / 30)
        wait_for(lambda: sum(map(len, graph.nodes["crowd_mapper"].hold_queues)) == 29)
        fly(poses, 101)
        wait_for(lambda: len(drone.ground) == 29)
    assert [(*each.x, *each.y) for each in drone.ground] == [pytest.approx(PERSON_M[0], abs=0.01)] * 29


FIXED_CAMERA = {"altitude": 50, "pitch": -90, "zones": str(CONFIG / "zones.yaml")}
OVERHEAD = flights.pose((0, 0, 50))


@pytest.mark.parametrize("stopped", ["camera", "pose", "mapper"])
def test_normal_is_withdrawn_when_something_stops(stopped):
    given = {"zones": FIXED_CAMERA["zones"], "pose_wait_s": 0.5, "stale_timeout_s": 0.5 if stopped == "camera" else 60}
    with probed([CrowdMapper], **given) as (graph, probe):
        kinds = {"zones": ZoneStates, "zone_counts": ZoneCounts, "markers": MarkerArray, "density": OccupancyGrid}
        zones, counts, markers, grids = (collect(probe, kind, f"crowd/{name}") for name, kind in kinds.items())
        drone, poses = Drone(probe), probe.sender(PoseStamped, "camera/pose")
        poses.publish(conversions.to_pose_stamped(OVERHEAD, header(1)))
        drone.see(PERSON_M, OVERHEAD, 1)
        wait_for(lambda: any(each.zones[0].level == ZoneState.NORMAL for each in zones))
        if stopped == "pose":
            drone.see(PERSON_M, OVERHEAD, 2)
        elif stopped == "mapper":
            graph.nodes["crowd_mapper"].trigger_deactivate()
        wait_for(lambda: zones[-1].zones[0].level == counts[-1].zones[0].level == ZoneState.UNKNOWN)
        wait_for(lambda: set(grids[-1].data) == {-1})
        wait_for(lambda: any(marker.text == "Stage front: unknown" for marker in markers[-1].markers))
        reason = zones[-1].zones[0].reason
    assert re.search({"camera": "no frame|nothing on", "pose": "no pose", "mapper": "stopped"}[stopped], reason)
    assert counts[-1].zones[0].high == math.inf
    lifetimes_s = {each.lifetime.sec + each.lifetime.nanosec / 1e9 for array in markers for each in array.markers}
    assert lifetimes_s == {given["stale_timeout_s"]}


def test_the_totals_outlive_a_change_of_parameters_and_a_respawn(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    (tmp_path / "gate.yaml").write_text("lines:\n  - {name: gate, points: [[-5, 0], [5, 0]]}\n")
    namespace, values = fresh_namespace(), {"**": FIXED_CAMERA | {"zones": str(tmp_path / "gate.yaml")}}
    times_s, totals = itertools.count(1, 0.5), []

    def walk_through(drone, zones):
        for north_m in (-1.2, -0.8, -0.4, 0.4, 0.8, 1.2):
            answer = drone.see([(0, north_m)], OVERHEAD, next(times_s))
        (gate,) = wait_for(lambda: [each for each in zones if each.header == answer.header])[0].zones
        totals.append((gate.crossings_in, gate.crossings_out))

    for _ in range(2):
        with Graph([CrowdMapper], None, values, namespace) as graph:
            probe = graph.add(Probe(namespace))
            zones, drone = collect(probe, ZoneStates, "crowd/zones"), Drone(probe)
            walk_through(drone, zones)
            assert graph.nodes["crowd_mapper"].set_parameters([Parameter("watch_density", value=1.5)])[0].successful
            walk_through(drone, zones)
    assert totals == [(1, 0), (2, 0), (3, 0), (4, 0)]


def test_points_whose_details_are_lost_give_no_level():
    with probed([CrowdMapper], **FIXED_CAMERA) as (graph, probe):
        drone, details = Drone(probe), probe.sender(CrowdDetails, "crowd/points/details")
        wait_for(lambda: graph.nodes["crowd_mapper"].count_publishers(details.topic_name))
        assert "crowd/points/details" in drone.see(PERSON_M, OVERHEAD, 1).fault
        # As when an older bag is played beside a localizer that gets no images.
        idle = probe.sender(CrowdPoints, "crowd/points")
        wait_for(lambda: graph.nodes["crowd_mapper"].count_publishers(idle.topic_name) == 2)
        assert drone.see(PERSON_M, OVERHEAD, 2).fault == ""


def test_the_message_has_the_levels_of_the_core():
    assert all(getattr(ZoneState, level.name) == level for level in Level)


def test_a_looped_bag_is_tracked_and_mapped_anew_in_each_pass(tmp_path):
    def records(messages):
        for step in range(6):
            stamp_ns, at = (500 + 2 * step) * 10**8, flights.pose((step / 5, 0, 25))
            yield "/camera/pose", messages.pose(stamp_ns, at)
            yield "/camera/camera_info", messages.info(stamp_ns, flights.SMALL_CAMERA)
            yield "/camera/image_raw", messages.image(stamp_ns, flights.render(PERSON_M, at))

    values = {"source": write_bag(tmp_path, "mcap", records), "model": flights.write_head_model(tmp_path / "m.onnx")}
    values = {name: str(path) for name, path in values.items()} | {"loop": True, "rate": 0, "pose_wait_s": 5}
    with probed([DroneCamera, CrowdLocalizer, CrowdMapper], **values) as (_, probe):
        received = probe.collect(GroundPoints, "crowd/ground")
        ends = lambda: [each for each in received if each.header.stamp == header(51).stamp]  # noqa: E731
        wait_for(lambda: len(ends()) >= 3)
    assert [(*each.x, *each.y) for each in received] == [pytest.approx(PERSON_M[0], abs=0.15)] * len(received)
    tracks = [each.track_id[0] for each in ends()]
    assert len(set(tracks) - {-1}) == len(tracks)


def test_two_drones_side_by_side_each_agree_with_count(tmp_path):
    model = str(flights.write_head_model(tmp_path / "dots.onnx"))
    video = str(flights.write_flight(tmp_path / "flight.mp4", frames=8))
    settings = {"north": {"hfov": 70, "heading": 0}, "true": {"hfov": 70}}
    with contextlib.ExitStack() as stack:
        received = {}
        for name, given in settings.items():
            values = {"**": {"source": video, "model": model, "lossless": True, "pose_wait_s": 5, **given}}
            graph = Graph([DroneCamera, CrowdLocalizer, CrowdMapper], None, values, namespace := fresh_namespace())
            received[name] = stack.enter_context(graph).add(Probe(namespace)).collect(GroundPoints, "crowd/ground")
        wait_for(lambda: all(len(messages) == 8 for messages in received.values()))

    for name, given in settings.items():
        options = [f"--{option}={value}" for option, value in given.items()]
        assert main(["count", video, "--out", str(tmp_path / name), "--model", model, "--no-annotate", *options]) == 0
        rows, live = flights.read_rows(tmp_path / name / "points.csv")[-6:], received[name][-1]
        for column, values, tolerance in (
            ("east", live.x, 0.01),
            ("speed", live.speed, 0.01),
            ("lat", live.latitude, 1e-7),
        ):
            assert list(values) == pytest.approx([float(row[column]) for row in rows], abs=tolerance)
    assert list(received["north"][-1].x) != pytest.approx(list(received["true"][-1].x), abs=0.5)


def test_the_graph_gives_the_counts_and_zones_of_count_on_a_bag_of_a_vehicles_poses(tmp_path):
    """With a partly covered lens, and a topic for the poses that has to be named."""

    def records(messages):
        for step in range(12):
            stamp_ns, at = 10**9 + step * 2 * 10**8, flights.pose((0, step / 5, 25))
            image = flights.render(flights.walkers(step / 5), at)
            image[:, :130] *= step < 8
            yield "/other/pose", messages.pose(stamp_ns, flights.pose((50, 50, 50)))
            yield "/body", messages.pose(stamp_ns, Pose(at.position_m, BANKED_FACING_NORTH.rotation))
            yield "/cam/image_raw", messages.image(stamp_ns, image)

    bag, zones = str(write_bag(tmp_path, "mcap", records)), tmp_path / "zones.yaml"
    zones.write_text(
        "zones:\n- {name: west, points: [[-14, -4], [-2, -4], [-2, 6], [-14, 6]]}\n"
        "- {name: east, points: [[2, -4], [9, -4], [9, 6], [2, 6]]}\n"
        "lines:\n- {name: gate, points: [[0, -5], [0, 5]]}\n"
    )
    values = {"model": str(flights.write_head_model(tmp_path / "m.onnx")), "zones": str(zones), "hfov": 70}
    values |= {"pose_topic": "/body", "mount": "gimbal", "pitch": -90}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    assert main(["count", bag, "--out", str(tmp_path / "out"), "--no-annotate", *options]) == 0
    live = values | {"source": bag, "rate": 0, "stale_timeout_s": 60}
    with plan_of("uav").graph(live, namespace=(namespace := fresh_namespace())) as graph:
        probe = graph.add(Probe(namespace))
        kinds = {"count": CrowdCount, "zones": ZoneStates, "zone_counts": ZoneCounts}
        counts, states, zone_counts = (collect(probe, kind, f"crowd/{name}") for name, kind in kinds.items())
        graph.activate()
        wait_for(lambda: len(counts) == len(states) == len(zone_counts) == 12)

    def agree(messages, rows, columns):
        for column, empty in columns.items():
            expected = [float(row[column] or empty) for row in rows]
            assert [getattr(each, column) for each in messages] == pytest.approx(expected, abs=0.01), column

    agree(
        counts[:12], flights.read_rows(tmp_path / "out/counts.csv"), {"count": -1, "low": 0, "high": "inf", "seen": 0}
    )
    rows = flights.read_rows(tmp_path / "out/zone_states.csv")
    zones, intervals = ([zone for each in messages[:12] for zone in each.zones] for messages in (states, zone_counts))
    agree(zones, rows, {"crossings_in": 0, "crossings_out": 0})
    agree(intervals, rows, {"count": -1, "low": 0, "high": "inf", "seen": 0})
    levels = [[Level(zone.level).name.lower() for zone in each] for each in (zones, intervals)]
    assert levels == [[row["level"] or "unknown" for row in rows]] * 2
    assert zones[-1].crossings_in + zones[-1].crossings_out == 3
    assert counts[11].seen < counts[0].seen
