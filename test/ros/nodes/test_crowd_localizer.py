"""The field cases of images and QoS, through the real node and real DDS."""

import array
import itertools
import math
import time

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, Image, PointCloud2

from crowd_nodes.api import CrowdCounter
from crowd_nodes.cli.main import main
from crowd_nodes.crowd.points import carrying
from crowd_nodes.inference.engine import Session
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import CrowdCount, CrowdPoints
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.base.diagnostics import ERROR, OK, STALE
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from crowd_nodes.samples import PLAZA_CLIP
from support import flights
from support.calibrated import sizing_model
from support.dots import dot_scene, positions
from support.graph import probed, values_of, wait_for
from support.images import ENCODINGS, encoded

DOTS = [(22, 30), (102, 62), (142, 102)]


class Camera:
    def __init__(self, graph, probe, kind=Image, topic="camera/image_raw", reliable=True):
        self.node, self.probe = graph.nodes["crowd_localizer"], probe
        self.results = probe.collect(CrowdPoints, "crowd/points")
        self.publisher = probe.sender(kind, topic, reliable)
        self.stamps = itertools.count(10**9, 10**7)

    def send(self, message):
        if isinstance(message, np.ndarray):
            message = encoded(message, "bgr8")
        if not hasattr(message, "header"):
            message = Image(**vars(message) | {"data": array.array("B", message.data)})
        message.header = conversions.make_header(next(self.stamps), "eye")
        self.publisher.publish(message)
        return message.header

    def ask(self, message):
        header = self.send(message)
        return wait_for(lambda: next((each for each in self.results if each.header == header), None), "a result")


@pytest.fixture
def camera(dot_model):
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=60) as (graph, probe):
        yield Camera(graph, probe)


def test_every_encoding_gives_the_same_people(camera):
    for encoding in ENCODINGS:
        assert positions(camera.ask(encoded(dot_scene(), encoding))) == DOTS, encoding
    assert positions(camera.ask(encoded(dot_scene(), "mono16", big_endian=True))) == DOTS


def test_padded_rows_and_changing_sizes_keep_their_coordinates(camera):
    padded = encoded(dot_scene(641, 480, [(630, 470)]), "bgr8", padding=1)
    assert padded.step == 1924
    assert positions(camera.ask(padded)) == [(630, 470)]
    for width, height, dot in [(16, 16, (10, 6)), (333, 777, (326, 770)), (3840, 2160, (1922, 1090))]:
        result = camera.ask(dot_scene(width, height, [dot]))
        assert (result.image_width, result.image_height, positions(result)) == (width, height, [dot])


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_compressed_images_are_found_by_themselves(dot_model, suffix):
    with probed([CrowdLocalizer], model=dot_model) as (graph, probe):
        camera = Camera(graph, probe, CompressedImage, "camera/image_raw/compressed")
        data = array.array("B", cv2.imencode(suffix, dot_scene())[1].tobytes())
        assert positions(camera.ask(CompressedImage(format=suffix[1:], data=data))) == DOTS


@pytest.mark.parametrize("reliable", [True, False])
def test_either_reliability_connects_on_both_sides(dot_model, reliable):
    with probed([CrowdLocalizer], model=dot_model) as (graph, probe):
        viewer = probe.collect(Image, "crowd/annotated", reliable=not reliable)
        camera = Camera(graph, probe, reliable=reliable)
        wait_for(lambda: viewer, "an annotated image", meanwhile=lambda: camera.send(dot_scene()))
        assert positions(wait_for(lambda: camera.results)[0]) == DOTS


def test_bad_frames_are_refused_with_their_cause_and_the_node_lives(camera):
    short, depth, huge = (encoded(dot_scene(), encoding) for encoding in ("bgr8", "mono16", "bgr8"))
    short.data, depth.encoding, huge.width, huge.height = short.data[:-5], "16UC1", 60_000, 60_000
    for message, cause in [(short, "malformed"), (depth, "depth image"), (huge, "past the limit")]:
        status = camera.probe.status(
            "crowd_localizer",
            lambda each, cause=cause: cause in each.message,
            meanwhile=lambda m=message: camera.send(m),
        )
        assert status.level == ERROR
        assert "camera/image_raw" in status.message
    assert {(each.count, each.fault[:7]) for each in camera.results} == {(-1, "refused")}
    assert camera.ask(dot_scene()).count == 3
    camera.probe.status("crowd_localizer", lambda each: each.level == OK)


def test_an_empty_scene_counts_zero_and_a_blind_one_does_not(camera):
    empty = camera.ask(dot_scene(dots=()))
    assert (empty.count, empty.fault, len(empty.x)) == (0, "", 0)
    blind = camera.ask(np.zeros((120, 160, 3), np.uint8))
    assert (blind.count, "black" in blind.fault) == (-1, True)
    assert camera.probe.status("crowd_localizer", lambda each: "black" in each.message).level == ERROR


def test_nor_does_one_that_is_blown_out_fogged_defocused_or_frozen(camera):
    scene = dot_scene(dots=())
    blinded = {
        "blown out": scene | 255,
        "fogged": next(open_source(PLAZA_CLIP).frames()).image // 4 + 120,
        "out of focus": cv2.GaussianBlur(scene.repeat(8, 0).repeat(8, 1)[:480, :640] * 2, (0, 0), 6),
        "frozen": scene,
    }
    for cause, image in blinded.items():
        wait_for(lambda cause=cause, image=image: cause in camera.ask(image).fault, cause, period_s=0)
        assert camera.results[-1].count != 0
    assert camera.probe.status("crowd_localizer", lambda each: "frozen" in each.message).level == ERROR


def test_a_silent_topic_is_named_and_recovers(dot_model, capfd):
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=0.5) as (graph, probe):
        status = probe.status("crowd_localizer", lambda each: each.level == STALE)
        assert f"{probe.get_namespace()}/camera/image_raw" in status.message
        assert "nobody publishes it" in status.message
        assert status.message in capfd.readouterr().err
        camera, seeds = Camera(graph, probe), itertools.count()
        probe.status(
            "crowd_localizer", lambda each: each.level == OK, meanwhile=lambda: camera.send(dot_scene(seed=next(seeds)))
        )
        assert "silent" in probe.status("crowd_localizer", lambda each: each.level == STALE).message


def test_the_count_has_an_interval_and_becomes_unknown_in_silence(dot_model):
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=0.5) as (graph, probe):
        counts, camera = probe.collect(CrowdCount, "crowd/count"), Camera(graph, probe)
        header = camera.ask(dot_scene()).header
        (seen,) = wait_for(lambda: [each for each in counts if each.header == header])
        assert seen.low <= seen.count == 3 <= seen.high < math.inf
        assert (seen.seen, seen.fault) == (1, "")
        silent = wait_for(lambda: counts[-1] is not seen and counts[-1])
    assert (silent.count, silent.high, silent.seen, bool(silent.fault)) == (-1, math.inf, 0, True)


def test_two_cameras_on_one_topic_are_a_fault(camera):
    first, second = camera.publisher, camera.probe.sender(Image, "camera/image_raw")
    wait_for(lambda: camera.node.count_publishers(first.topic_name) == 2)
    for camera.publisher in (first, second):
        camera.ask(dot_scene())
    for camera.publisher in (first, first, second):
        result = camera.ask(dot_scene())
        assert (result.count, "2 publishers" in result.fault) == (-1, True)
    camera.probe.destroy_publisher(first)
    wait_for(lambda: camera.ask(dot_scene(seed=len(camera.results))).count == 3, "the fault to clear")


def test_zero_and_constant_stamps_work(camera):
    for count in range(1, 4):
        camera.publisher.publish(conversions.to_image(dot_scene(seed=count), conversions.make_header(0, "")))
        wait_for(lambda count=count: len(camera.results) == count)
    assert [positions(result) for result in camera.results] == [DOTS] * 3


def test_the_newest_frame_wins_and_drops_are_counted(camera):
    # The lock stands for a model that is still busy with the first frame.
    with camera.node._pipeline_lock:
        headers = [camera.send(dot_scene())]
        wait_for(lambda: not camera.node.idle and not camera.node._worker._jobs)
        for waiting in range(6):
            headers.append(camera.send(dot_scene()))
            wait_for(lambda waiting=waiting: camera.node._worker._jobs and camera.node.dropped == waiting)
    camera.probe.status("crowd_localizer", lambda each: values_of(each)["processed"] == "2")
    assert [result.header for result in camera.results] == [headers[0], headers[-1]]
    assert values_of(camera.probe.status("crowd_localizer"))["dropped"] == "5"


def test_pictures_are_drawn_only_for_subscribers(camera, monkeypatch):
    drawn = []
    monkeypatch.setattr(conversions, "to_image", lambda *a, real=conversions.to_image: drawn.append(1) or real(*a))
    camera.ask(dot_scene())
    wait_for(lambda: camera.node.idle)
    assert not drawn
    topics = {"crowd/annotated": Image, "crowd/density_image": Image, "crowd/image_cloud": PointCloud2}
    views = [camera.probe.collect(kind, topic) for topic, kind in topics.items()]
    wait_for(lambda: all(views), meanwhile=lambda: camera.ask(dot_scene()))
    annotated, density, cloud = (messages[0] for messages in views)
    assert (annotated.width, density.width, annotated.header.frame_id) == (160, 160, "eye")
    xy = np.frombuffer(cloud.data, "<f4").reshape(cloud.width, -1)[:, :2]
    assert sorted(map(tuple, xy * 8 + (80, 60))) == DOTS


def test_parameters_change_live_and_a_bad_one_changes_nothing(camera):
    def put(name, value):
        return camera.node.set_parameters([Parameter(name, value=value)])[0]

    assert "threshold must be from 0 to 1" in put("threshold", 7.0).reason
    assert "nowhere.onnx" in put("model", "nowhere.onnx").reason
    assert not put("transport", "raw").successful
    assert camera.ask(dot_scene()).count == 3
    assert put("threshold", 1).successful
    assert camera.ask((dot_scene() * 0.9).astype(np.uint8)).count == 0


def test_people_keep_their_tracks_through_a_change_of_parameters(camera):
    camera.ask(dot_scene(dots=DOTS[2:]))
    before = camera.ask(dot_scene(seed=1))
    assert camera.node.set_parameters([Parameter("track_gap_s", value=5)])[0].successful
    after = camera.ask(dot_scene(seed=2))
    assert list(after.track_id) == list(before.track_id) != [0, 1, 2]


def test_the_lifecycle_can_be_driven_round(camera):
    camera.node.trigger_deactivate()
    camera.send(dot_scene())
    time.sleep(0.3)
    assert camera.probe.status("crowd_localizer").message == "not active"
    assert not camera.results
    camera.node.trigger_cleanup()
    camera.node.configure()
    camera.node.trigger_activate()
    wait_for(lambda: camera.results, meanwhile=lambda: camera.send(dot_scene()))
    assert camera.results[0].count == 3


def test_the_pose_sets_the_scale_in_the_graph_as_in_count(tmp_path, monkeypatch, dot_model, capsys):
    model, widths = sizing_model(8, 480)
    monkeypatch.setattr(Session, "as_model", lambda *_: model)
    cv2.imwrite(image := str(tmp_path / "low.png"), dot_scene(480, 270))
    view = {"altitude": 5, "pitch": -90, "hfov": 70, "model": dot_model}
    options = [f"--{name}={value}" for name, value in view.items()]
    assert main(["count", image, "--out", str(tmp_path / "out"), "--no-annotate", *options]) == 0
    assert "size contradicts the height" in " ".join("".join(capsys.readouterr()).split())
    with probed([DroneCamera, CrowdLocalizer], source=image, **view) as (_, probe):
        probe.status("crowd_localizer", lambda status: "size contradicts the height" in status.message)
    assert widths == [128, 480, 160] * 2


def test_a_live_pose_sets_the_scale_until_it_is_stale_and_no_image_waits_for_one(monkeypatch, dot_model):
    model, widths = sizing_model(60, 480)
    monkeypatch.setattr(Session, "as_model", lambda *_: model)
    given = {"pose_topic": "body", "mount": "gimbal", "pitch": -90, "hfov": 70, "carry": False}
    with probed([CrowdLocalizer], model=dot_model, stale_timeout_s=60, **given) as (graph, probe):
        camera, poses = Camera(graph, probe), probe.sender(PoseStamped, "body")

        def first_width():
            widths.clear()
            camera.ask(dot_scene(480, 270))
            return widths[0]

        assert first_width() == 480
        poses.publish(conversions.to_pose_stamped(flights.pose((0, 0, 5)), conversions.make_header(10**9, "map")))
        wait_for(lambda: first_width() == 128, "the pose to shrink the image")
        camera.stamps = itertools.count(3 * 10**9)
        assert first_width() == 480


def test_tf_sets_the_scale_also_after_the_clock_goes_back(monkeypatch, dot_model):
    pytest.importorskip("tf2_ros")
    model, widths = sizing_model(60, 480)
    monkeypatch.setattr(Session, "as_model", lambda *_: model)
    with probed([CrowdLocalizer], model=dot_model, pose_topic="/tf", hfov=70, carry=False) as (graph, probe):
        camera, sender = Camera(graph, probe), workspace.TransformSender(probe)
        for start_s in (1000, 10):
            camera.stamps = itertools.count(start_s * 10**9, 10**7)

            def is_shrunk():
                header = conversions.make_header(next(camera.stamps), "map")
                sender.send(conversions.to_pose_stamped(flights.pose((0, 0, 5)), header), "eye")
                widths.clear()
                camera.ask(dot_scene(480, 270))
                return widths[0] == 128

            wait_for(is_shrunk, "the pose to shrink the image")


def test_the_graph_carries_the_same_points_as_the_api(tmp_path, monkeypatch):
    model, video = flights.write_head_model(tmp_path / "m.onnx"), flights.write_flight(tmp_path / "f.mp4", frames=14)
    monkeypatch.setattr(carrying, "FULL_PIXELS", 1)
    expected = [result.points for result in CrowdCounter(model=model).process_all(video)]
    every_frame = [result.points for result in CrowdCounter(model=model, carry=False).process_all(video)]
    assert not np.array_equal(expected, every_frame)
    with probed([DroneCamera, CrowdLocalizer], source=str(video), model=str(model), lossless=True) as (_, probe):
        received = probe.collect(CrowdPoints, "crowd/points")
        wait_for(lambda: len(received) == len(expected))
    assert np.array([np.c_[each.x, each.y] for each in received]) == pytest.approx(np.array(expected), abs=0.01)
