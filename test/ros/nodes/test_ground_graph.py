"""The three ground nodes over real DDS: the same results as `verify`, and the field's faults."""

import contextlib
import dataclasses
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from visualization_msgs.msg import Marker, MarkerArray

from crowd_nodes.calibration.camera_info import resized_camera
from crowd_nodes.cli.main import main
from crowd_nodes.common.boxes import Verdict
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.pose import Pose, body_from_optical
from crowd_nodes.msg import LabeledBox, LabeledBoxes, PairDetails, PersonTrack, PersonTracks
from crowd_nodes.ros.base.diagnostics import ERROR, STALE
from crowd_nodes.ros.base.workspace import TransformReader, TransformSender
from crowd_nodes.ros.messages import conversions
from crowd_nodes.ros.nodes.person_detector import PersonDetector
from crowd_nodes.ros.nodes.stereo_capture import StereoCapture
from crowd_nodes.ros.nodes.stereo_verifier import StereoVerifier
from crowd_nodes.ros.runtime.runner import Graph
from support.bags import write_bag
from support.graph import Probe, fresh_namespace, node_process, probed, wait_for
from support.yard import RIG, VERDICTS, depth_mm, read_rows, scene, shot, stereo_records, write_yard

NODES = (StereoCapture, PersonDetector, StereoVerifier)
MS = 10**6
CONFIG = Path(__file__).resolve().parents[3] / "config"


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    return write_yard(tmp_path_factory.mktemp("yard"))


@contextlib.contextmanager
def ground(yard, classes=NODES, config=None, **values):
    """Each value goes to the nodes that have it."""
    values |= {"model": str(yard / "model.onnx")}
    overrides = {node.NAME: {name: values[name] for name in values.keys() & node.rules().keys()} for node in classes}
    namespace = fresh_namespace()
    with Graph(classes, config, overrides=overrides, namespace=namespace, autostart=False) as graph:
        probe = graph.add(Probe(namespace))
        probe.results = probe.collect(LabeledBoxes, "people/verified")
        graph.activate()
        yield graph, probe


def verdicts(message):
    return [Verdict(box.verdict).name.lower() for box in message.boxes]


def rows_of(messages):
    return [
        (
            round(box.x1, 2),
            verdict,
            box.reason,
            "" if np.isnan(box.distance) else str(round(box.distance, 3)),
            box.track_id,
        )
        for message in messages
        for box, verdict in zip(message.boxes, verdicts(message), strict=True)
    ]


def rows_of_verify(yard, out, *words):
    assert (
        main(["verify", "--model", str(yard / "model.onnx"), "--out", str(out), "--no-annotate", *map(str, words)]) == 0
    )
    return [
        (float(row["x1"]), row["verdict"], row["reason"], row["distance_m"], int(row["track_id"] or -1))
        for row in read_rows(out / "people.csv")
    ]


class Cameras:
    """A stereo driver: `names` are its image topics, and camera_info stands beside them."""

    def __init__(self, probe, names=("left/image_raw", "right/image_raw"), reliable=True, kind=Image):
        self.probe, self.names = probe, names
        self._images = [probe.sender(kind, name, reliable) for name in names]
        self._encode = conversions.to_image if kind is Image else lambda *args: conversions.to_compressed(*args, 98)
        self._infos = None
        self.sent = 0

    def calibrate(self, cameras=None, binning=0):
        """Once, stamped zero."""
        topics = [name.partition("image")[0] + "camera_info" for name in self.names]
        self._infos = self._infos or [self.probe.sender(CameraInfo, topic) for topic in topics]
        for publisher, camera in zip(self._infos, cameras or RIG.cameras(), strict=True):
            info = conversions.to_camera_info(camera, conversions.make_header(0, "eye"))
            info.binning_x = info.binning_y = binning
            publisher.publish(info)
        return self

    def send(self, skew_ns=0, images=None, stamp_ns=None):
        self.sent += 1
        stamp_ns = 10**9 + self.sent * 100 * MS if stamp_ns is None else stamp_ns
        for publisher, image, late_ns in zip(self._images, images or shot(self.sent % 5), (0, skew_ns), strict=True):
            if image is not None:
                publisher.publish(self._encode(image, conversions.make_header(stamp_ns + late_ns, "eye")))
        return stamp_ns

    def ask(self, **options):
        start, stamp_ns = len(self.probe.results), self.send(**options)
        found = lambda: [each for each in self.probe.results[start:] if conversions.stamp_ns(each.header) == stamp_ns]  # noqa: E731
        return wait_for(found, "a result")[0]


def test_the_message_constants_are_the_verdicts():
    for kind in (LabeledBox, PersonTrack):
        assert [getattr(kind, verdict.name) for verdict in Verdict] == [0, 1, 2]


@pytest.mark.parametrize(("method", "fps"), [("relief", 10.0), ("relief", None), ("paper", 10.0)])
def test_folders_give_what_verify_gives(yard, tmp_path, method, fps):
    values = {"left": yard / "left", "right": yard / "right", "method": method} | ({"fps": fps} if fps else {})
    expected = rows_of_verify(yard, tmp_path, "--calib", yard, *(f"--{name}={each}" for name, each in values.items()))
    values = {name: str(value) for name, value in values.items()}
    with ground(yard, calibration=str(yard), lossless=True, rate=0, **values) as (graph, probe):
        graph.wait()
    assert len(probe.results) == 3 and rows_of(probe.results) == expected


def test_three_processes_on_a_three_frame_bag_give_what_verify_gives(yard, tmp_path):
    bag = write_bag(tmp_path, "mcap", stereo_records(skew_ns=5000, odometry=True))
    expected = rows_of_verify(yard, tmp_path / "out", "--left", bag)
    with probed() as (_, probe), contextlib.ExitStack() as processes:
        results, details = probe.collect(LabeledBoxes, "people/verified"), probe.collect(PairDetails, "stereo/details")
        values = {"person_detector": {"model": yard / "model.onnx"}, "stereo_capture": {"left": bag}}
        for name in ("stereo_verifier", "stereo_capture", "person_detector"):
            processes.enter_context(node_process(name, probe.get_namespace(), **values.get(name, {})))
            probe.status(name)
        wait_for(lambda: len(results) == len(details) == 3, "three results")
    assert rows_of(results) == expected
    assert [conversions.stamp_ns(each.header) for each in results] == [5000 * MS, 5100 * MS, 5200 * MS]
    assert [(each.skew_ns, each.body_pose[0].position.x) for each in details] == [(5000, x) for x in (0, 0.01, 0.02)]


def points_of(cloud):
    return np.frombuffer(cloud.data, [(field.name, "<f4") for field in cloud.fields])


def collect_views(graph, probe, **kinds):
    found = [probe.collect(kind, f"people/{name}") for name, kind in kinds.items()]
    outputs = [each for each in graph.nodes["stereo_verifier"].outputs if each.topic_name.rpartition("/")[2] in kinds]
    wait_for(lambda: all(each.get_subscription_count() for each in outputs))
    return found


def test_the_views_stand_where_the_people_do_and_nothing_reads_as_free_when_blind_or_stopped(yard):
    with ground(yard) as (graph, probe):
        silent = dict.fromkeys(("cloud", "person_cloud", "clearing_cloud"), PointCloud2) | {"poses": PoseArray}
        *sound, arrays, pictures, tracks = collect_views(
            graph, probe, **silent, markers=MarkerArray, annotated=Image, tracks=PersonTracks
        )
        cameras = Cameras(probe).calibrate()
        result = cameras.ask()
        cameras.ask(images=(shot(2)[0], shot(2)[1] * 0))
        stopped = wait_for(lambda: len(pictures) == 2 and "nothing on" in arrays[-1].markers[-1].text and arrays[-1])
        assert "nothing on" in wait_for(lambda: not tracks[-1].tracks and tracks[-1]).fault
    (cloud,), (person_cloud,), (clearing_cloud,), (poses,) = sound
    assert cloud.header == pictures[0].header == poses.header == result.header and result.header.frame_id == "eye"
    points, arc = points_of(cloud), points_of(clearing_cloud)
    blocks = [marker for marker in arrays[0].markers if marker.type == Marker.CUBE]
    for box, block, distance_m in zip(result.boxes, blocks, scene().targets.distance_m, strict=True):
        own = points[points["verdict"] == box.verdict]
        assert box.distance == pytest.approx(distance_m, rel=0.05)
        assert [np.median(own[axis]) for axis in "xz"] == pytest.approx([box.position.x, box.position.z], abs=0.15)
        assert block.pose.position.x == pytest.approx(box.position.x, abs=0.2) and 1.4 < block.scale.y < 2.1
    assert points_of(person_cloud).tobytes() == points[points["verdict"] == Verdict.REAL].tobytes()
    assert [pose.position for pose in poses.poses] == [result.boxes[0].position]
    # Every cell of a costmap that a person can mark within 10 m lies on a clearing ray.
    bearing = np.arctan2(arc["x"], arc["z"])
    assert 10 * np.diff(bearing).max() < 0.05 and min(-bearing[0], bearing[-1]) > np.arctan(320 / RIG.focal_px)
    assert arrays[1].markers[1].text.startswith("right camera: the picture is black") and len(stopped.markers) == 2
    assert all(each.lifetime.sec == 3 and each.scale.x > 0 for array in arrays for each in array.markers[1:])


def test_vision_msgs_carry_the_same_people(yard):
    kinds = pytest.importorskip("vision_msgs.msg")
    with ground(yard) as (graph, probe):
        found = collect_views(graph, probe, detections_2d=kinds.Detection2DArray, detections_3d=kinds.Detection3DArray)
        boxes = Cameras(probe).calibrate().ask().boxes
        (flat,), (solid,) = wait_for(lambda: all(found) and found)
    assert [(each.id, each.results[0].hypothesis.class_id) for each in flat.detections] == [
        ("0", "person"),
        ("1", "picture"),
    ]
    for box, in_image, in_space in zip(boxes, flat.detections, solid.detections, strict=True):
        assert in_image.bbox.center.position.x - in_image.bbox.size_x / 2 == pytest.approx(box.x1)
        assert in_space.bbox.center.position == box.position and 1.4 < in_space.bbox.size.y < 2.1


def test_skew_lost_images_and_a_clock_that_jumps_back(yard):
    with ground(yard) as (_, probe):
        cameras = Cameras(probe).calibrate()
        for skew_ns in (0, 5000):
            assert verdicts(cameras.ask(skew_ns=skew_ns)) == VERDICTS
        assert "pseudo" not in verdicts(cameras.ask(skew_ns=8 * MS))[:1]
        late = cameras.ask(skew_ns=40 * MS)
        assert verdicts(late) == ["unknown"] * 2 and "40.0 ms apart" in late.fault
        cameras.send(images=(shot(0)[0], None))
        assert verdicts(cameras.ask()) == VERDICTS
        cameras.sent = 0
        assert [verdicts(cameras.ask()) for _ in range(2)] == [VERDICTS] * 2
        assert len(probe.results) == 7


def test_two_cameras_on_one_topic_are_a_fault_and_a_new_parameter_uses_no_id_again(yard):
    with ground(yard, calibration=str(yard)) as (graph, probe):
        cameras = Cameras(probe)
        before = cameras.ask()
        assert graph.nodes["stereo_verifier"].set_parameters([Parameter("camera_z", value=0.5)])[0].successful
        assert [[box.track_id for box in each.boxes] for each in (before, cameras.ask())] == [[0, 1], [2, 3]]
        other = Cameras(probe)
        other.sent = 10
        result = other.ask()
        assert "2 publishers" in result.fault and verdicts(result) == ["unknown"] * 2


def test_a_replay_of_our_own_pairs_keeps_what_their_one_stamp_hides(yard):
    names = ("bag/stereo/left/image_rect", "bag/stereo/right/image_rect")
    with ground(yard, left_topic=names[0], right_topic=names[1]) as (_, probe):
        details = probe.sender(PairDetails, "bag/stereo/details")
        cameras = Cameras(probe, names).calibrate()
        for number, hidden in enumerate(({"skew_ns": 40 * MS}, {"right_missing": True}, {}), 1):
            details.publish(PairDetails(header=conversions.make_header(cameras.send(), "eye"), **hidden))
            wait_for(lambda number=number: len(probe.results) == number)
        skewed, one_eyed, sound = probe.results
        assert "40.0 ms apart" in skewed.fault and "missing" in one_eyed.fault and verdicts(sound) == VERDICTS
        assert "nothing came on" in cameras.ask().fault


def test_best_effort_compressed_cameras_connect(yard):
    with ground(yard, calibration=str(yard)) as (_, probe):
        names = ("left/image_raw/compressed", "right/image_raw/compressed")
        cameras = Cameras(probe, names, reliable=False, kind=CompressedImage)
        wait_for(lambda: probe.results, "a result", cameras.send, period_s=0.2)
        assert verdicts(probe.results[0])[0] == "real"


def test_a_side_by_side_topic(yard):
    with ground(yard, calibration=str(yard), left_topic="both", right_topic="both") as (_, probe):
        probe.sender(Image, "both").publish(conversions.to_image(np.hstack(shot(0)), conversions.make_header(MS, "")))
        (result,) = wait_for(lambda: probe.results)
        assert verdicts(result) == VERDICTS
        assert result.header.frame_id == f"{probe.get_namespace()[1:]}/stereo_left_optical"


def test_each_fault_of_the_cameras_is_named_and_gives_no_verdict_until_it_is_mended(yard):
    left, right = RIG.cameras()
    with_tx = lambda factor: dataclasses.replace(right, projection=right.projection * (1, 1, 1, factor))  # noqa: E731
    senseless = {
        "not calibrated": (dataclasses.replace(left, matrix=np.zeros((3, 3))), right),
        "swapped": (left, with_tx(-1)),
        "same Tx": (right, right),
        "millimetres": (left, with_tx(1000)),
        "another resolution": [resized_camera(camera, 1280, 960) for camera in (left, right)],
    }
    with ground(yard, stale_timeout_s=0.5) as (_, probe):
        stale = probe.status("stereo_capture", lambda status: status.level == STALE)
        assert "/left/image_raw" in stale.message and "/right/image_raw" in stale.message
        cameras = Cameras(probe)

        def says(text, **options):
            send = lambda: cameras.send(**options)  # noqa: E731
            probe.status("stereo_capture", lambda status: text in status.message, meanwhile=send, period_s=0.1)

        says("calibration is missing: nothing has come on")
        for cause, infos in senseless.items():
            cameras.calibrate(infos)
            says(cause)
        assert not probe.results
        # As OAK-D's driver sends it, with the right camera's Tx on the left one.
        cameras.calibrate((right, left))
        says("stamp stands still", stamp_ns=0)
        says("no pairs", skew_ns=3600 * 10**9)
        assert verdicts(cameras.ask()) == VERDICTS


def test_a_binned_fisheye_gives_true_metres(yard):
    fisheyes = [
        dataclasses.replace(camera, distortion=np.zeros(4), distortion_model="equidistant") for camera in RIG.cameras()
    ]
    grid = np.indices((RIG.width, RIG.height), np.float32).T.reshape(-1, 1, 2)
    matrix = fisheyes[0].matrix
    bent = cv2.fisheye.undistortPoints(grid, matrix, np.zeros(4), P=matrix).reshape(RIG.height, RIG.width, 2)
    with ground(yard) as (_, probe):
        cameras = Cameras(probe).calibrate([resized_camera(camera, 1280, 960) for camera in fisheyes], binning=2)
        result = cameras.ask(images=[cv2.remap(image, bent, None, cv2.INTER_CUBIC) for image in shot(0)])
    assert verdicts(result)[0] == "real"
    assert [box.distance for box in result.boxes] == pytest.approx(scene().targets.distance_m, rel=0.04)


def test_a_covered_lens_a_knock_and_one_picture_twice_give_unknown_and_a_diagnostic(yard):
    left, right = shot(0)
    faults = {
        "left camera: the picture is black": (left // 30, right),
        "out of alignment": (left, np.roll(right, 6, axis=0)),
        "same picture": (left, left),
    }
    with ground(yard, calibration=str(yard)) as (_, probe):
        cameras = Cameras(probe)
        for cause, images in faults.items():
            result = cameras.ask(images=images)
            assert verdicts(result) == ["unknown"] * 2 and cause in result.fault
            assert probe.status("stereo_verifier", lambda status, cause=cause: cause in status.message).level == ERROR
        assert verdicts(cameras.ask()) == VERDICTS


def ask_with_odometry(probe, cameras, tracks, **options):
    """The robot is at x = 10.5 m. Its odometry brackets the stamp."""
    odometry = probe.sender(Odometry, "odom")

    def ask():
        stamp_ns = 10**9 + (cameras.sent + 1) * 100 * MS
        for offset_ns, x_m in ((-10 * MS, 10.4), (10 * MS, 10.6)):
            message = Odometry(header=conversions.make_header(stamp_ns + offset_ns, "world"))
            message.pose.pose.position.x = x_m
            odometry.publish(message)
        cameras.ask(**options)

    return wait_for(lambda: next((each for each in tracks if each.odom_frame_id), None), "odometry", ask)


def test_the_verifier_takes_another_rectifiers_pairs_and_the_robots_odometry(yard):
    with ground(yard, NODES[1:], camera_x=0.3) as (graph, probe):
        tracks, poses = collect_views(graph, probe, tracks=PersonTracks, poses=PoseArray)
        cameras = Cameras(probe, ("stereo/left/image_rect", "stereo/right/image_rect"))
        uncalibrated = cameras.ask()
        assert verdicts(uncalibrated) == ["unknown"] * 2 and "calibration is missing" in uncalibrated.fault
        cameras.calibrate()
        assert "40.0 ms apart" in cameras.ask(skew_ns=40 * MS).fault
        person = ask_with_odometry(probe, cameras, tracks, skew_ns=5000).tracks[0]
        assert verdicts(probe.results[-1]) == VERDICTS
        placed = wait_for(lambda: [each for each in poses if each.header.frame_id == "world"])[0]
    at, in_odom = person.position, person.odom_position
    assert (in_odom.x, in_odom.y, in_odom.z) == pytest.approx((10.5 + 0.3 + at.z, -at.x, 1 - at.y))
    assert placed.poses[0].position == in_odom


def test_the_mount_comes_from_tf(yard):
    pytest.importorskip("tf2_ros")
    with ground(yard, camera_x=0.3, base_frame="cart") as (graph, probe):
        mount = Pose(np.array([-0.2, 0, 0.5]), body_from_optical(180, 0))
        sender = TransformSender(probe)
        sender.send_static(conversions.to_pose_stamped(mount, conversions.make_header(0, "cart")), "eye")
        (tracks,), cameras = collect_views(graph, probe, tracks=PersonTracks), Cameras(probe).calibrate()
        ask_with_odometry(probe, cameras, tracks)
        person = ask_with_odometry(probe, cameras, collect_views(graph, probe, tracks=PersonTracks)[0]).tracks[0]
    assert person.odom_position.x == pytest.approx(10.5 - 0.2 - person.position.z)


@pytest.mark.parametrize(
    "values", [{"frame_id": "other/stereo_left_optical"}, {"frame_id": "bag_eye", "mount_any_frame": True}]
)
def test_the_mount_of_the_parameters_reaches_tf(yard, values):
    pytest.importorskip("tf2_ros")
    with ground(yard, camera_z=0.4, **values) as (_, probe):
        reader = TransformReader(probe)
        Cameras(probe).calibrate().ask()

        def mount():
            with contextlib.suppress(InputError):
                return reader.pose("base_link", values["frame_id"], 0)

        found = wait_for(mount, "the mount")
    assert found.position_m + found.rotation.apply((0, 0, 2)) == pytest.approx((2, 0, 0.4))


def raw(pixels, encoding, header):
    data = conversions.to_array("B", np.ascontiguousarray(pixels).view(np.uint8))
    return Image(header=header, height=480, width=640, encoding=encoding, step=len(data) // 480, data=data)


def compressed_depth(header):
    data = struct.pack("<iff", 0, 0, 0) + cv2.imencode(".png", depth_mm())[1].tobytes()
    return CompressedImage(header=header, format="16UC1; compressedDepth png", data=data)


# Each driver's colour topic, conversion and encoding; its depth topic and message; and its distortion model.
DRIVERS = {
    "realsense": (
        ("/camera/camera/color/image_raw", cv2.COLOR_BGR2RGB, "rgb8"),
        ("/camera/camera/aligned_depth_to_color/image_raw", lambda header: raw(depth_mm(), "16UC1", header)),
        ("plumb_bob", [0.0] * 5),
    ),
    "zed": (
        ("/zed/zed_node/rgb/color/rect/image", cv2.COLOR_BGR2BGRA, "bgra8"),
        (
            "/zed/zed_node/depth/depth_registered",
            lambda header: raw(np.where(depth_mm(), depth_mm() / 1000, np.nan).astype("<f4"), "32FC1", header),
        ),
        ("rational_polynomial", [0.0] * 8),
    ),
    "oakd": (
        ("/oak/rgb/image_rect", cv2.COLOR_BGRA2BGR, "bgr8"),
        ("/oak/stereo/image_raw/compressedDepth", compressed_depth),
        ("rational_polynomial", [2.0, -9.0, 0.001, 0.0, 30.0, 1.8, -8.0, 28.0]),
    ),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_depth_drivers_topics_work_with_its_config(yard, driver):
    (topic, conversion, encoding), (depth_topic, depth_message), (model, distortion) = DRIVERS[driver]
    with ground(yard, config=CONFIG / f"ground_{driver}.yaml") as (_, probe):
        colour, depth = probe.sender(Image, topic), probe.sender(type(depth_message(Image().header)), depth_topic)
        camera = dataclasses.replace(RIG.cameras()[0], distortion=np.array(distortion), distortion_model=model)
        info = probe.sender(CameraInfo, topic.rpartition("/")[0] + "/camera_info")
        for number, depth_frame_id in enumerate(("colour_optical", "depth_optical"), 1):
            header = conversions.make_header(number * 100 * MS, "colour_optical")
            info.publish(conversions.to_camera_info(camera, header))
            colour.publish(raw(cv2.cvtColor(shot(number)[0], conversion), encoding, header))
            depth.publish(depth_message(conversions.make_header((number * 100 + 3) * MS, depth_frame_id)))
            wait_for(lambda number=number: len(probe.results) == number)
    aligned, unaligned = probe.results
    assert verdicts(aligned) == VERDICTS and "aligned to the colour image" in unaligned.fault
    assert [box.distance for box in aligned.boxes] == pytest.approx(scene().targets.distance_m, rel=0.04)
