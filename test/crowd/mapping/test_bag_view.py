import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.pose import Pose
from crowd_nodes.crowd.mapping.placement import Mount, MountSettings
from crowd_nodes.crowd.mapping.recorded_view import RecordedView, RecordingSettings
from crowd_nodes.media.bags.contents import message_gimbal
from crowd_nodes.media.sources import open_source
from support import flights
from support.bags import write_bag

SECOND = 10**9
CAMERA = Camera.pinhole(8, 6, 7)


def enu(heading_deg, pitch_deg=0):
    """A frame with x forward and z up."""
    right, down, forward = flights.axes(heading_deg, pitch_deg).T
    return Rotation.from_matrix(np.column_stack([forward, -right, -down]))


def body(second):
    return Pose(np.array([100.0, 2.0 * second, 40.0]), enu(30, -5))


def views(tmp_path, extras, topic="/cam/image_raw", frame_id="eye", **given):
    """The view and images of a bag with `extras` at 1, 2 and 3 s, and images at 1.5 and 2.5 s."""

    def records(messages):
        for second in (1, 2, 3):
            yield from extras(messages, second)
            if second < 3:
                image = messages.image(second * SECOND + SECOND // 2, np.zeros((6, 8, 3), np.uint8))
                image.header.frame_id = frame_id
                yield topic, image

    source = open_source(write_bag(tmp_path, "mcap", records))
    view = RecordedView(RecordingSettings(**given), source, None)
    return view, [view.at(frame, 0) for frame in source]


def mavros(messages, second):
    yield "/mavros/local_position/pose", messages.pose(second * SECOND, body(second))
    yield "/mavros/local_position/odom", messages.odometry(second * SECOND, 0.0)
    place = flights.HOME_DEG + body(second).position_m[1::-1] / flights.METRES_PER_DEGREE + (second == 1)
    status = messages.make("sensor_msgs/NavSatStatus", -2 if second == 1 else 0, 1)
    fix = messages.make("sensor_msgs/NavSatFix", messages.header(second * SECOND), status, *place, 0.0, np.zeros(9), 0)
    yield "/mavros/global_position/global", fix


def test_a_mavros_bag_is_tied_to_the_earth_by_its_first_true_fix(tmp_path):
    view, ((_, pose), _) = views(tmp_path, mavros, mount="gimbal", pitch=-60, hfov=70)
    assert (view.origin.latitude_deg, view.origin.longitude_deg) == pytest.approx(flights.HOME_DEG, abs=1e-7)
    assert np.allclose(pose.position_m, (100, 3, 40)) and np.allclose(pose.rotation.as_matrix(), flights.axes(30, -60))


def test_a_gimbals_topic_turns_the_camera(tmp_path):
    def extras(messages, second):
        yield from mavros(messages, second)
        turn = messages.make("geometry_msgs/Quaternion", *enu(75, -20 * second).as_quat())
        yield "/gimbal", messages.make("geometry_msgs/QuaternionStamped", messages.header(second * SECOND), turn)

    _, (_, (_, pose)) = views(tmp_path, extras, gimbal_topic="/gimbal", hfov=70)
    assert np.allclose(pose.rotation.as_matrix(), flights.axes(75, -50))


@given(st.integers(-180, 180), st.integers(-90, 30), st.sampled_from([(0, 30), (32, 30), (48, 30), (16, 0), (64, 0)]))
def test_a_mavlink_gimbal_counts_from_the_nose_or_from_north(yaw, pitch, flags_and_zero):
    flags, zero_deg = flags_and_zero
    turn = Rotation.from_euler("ZY", [yaw, pitch], degrees=True).as_quat()
    gimbal = message_gimbal(SimpleNamespace(q=SimpleNamespace(**dict(zip("xyzw", turn, strict=True))), flags=flags))
    pose = Mount(MountSettings(gimbal_topic="g"), "odom").camera_pose(body(0), gimbal.towards(gimbal, 0.5))
    assert np.allclose(pose.rotation.as_matrix(), flights.axes(zero_deg + yaw, pitch))


def test_the_pose_comes_from_tf_with_no_options(tmp_path):
    def extras(messages, second):
        def link(parent, child, position_m, rotation):
            header = dataclasses.replace(messages.header(second * SECOND), frame_id=parent)
            parts = (
                messages.make("geometry_msgs/Vector3", *position_m),
                messages.make("geometry_msgs/Quaternion", *rotation.as_quat()),
            )
            transform = messages.make("geometry_msgs/Transform", *parts)
            return messages.make(
                "tf2_msgs/TFMessage", [messages.make("geometry_msgs/TransformStamped", header, child, transform)]
            )

        yield "/tf", link("map", "base_link", body(second).position_m, enu(0))
        yield "/tf", link("base_link", "gimbal", (1.0, 0.0, 0.0), enu(90, -20 * second))
        if second == 1:
            yield "/tf_static", link("gimbal", "cam_optical", (0.0, 0.0, 0.0), flights.pose((0, 0, 0), 90, 0).rotation)
            yield "/cam/camera_info", messages.info(0, CAMERA)

    _, (_, (_, pose)) = views(tmp_path, extras, frame_id="cam_optical")
    assert np.allclose(pose.position_m, (100, 6, 40)) and np.allclose(pose.rotation.as_matrix(), flights.axes(0, -50))


@pytest.mark.parametrize(("topic", "focal_px", "k1"), [("/cam/image_raw", 7, -0.3), ("/cam/image_rect_color", 5, 0)])
def test_a_rectified_topic_takes_p_and_no_distortion_and_a_zoom_is_followed(tmp_path, topic, focal_px, k1):
    def extras(messages, second):
        raw, rectified = Camera.pinhole(8, 6, 7 * second), Camera.pinhole(8, 6, 5 * second)
        camera = dataclasses.replace(raw, distortion=np.array([-0.3, 0, 0, 0, 0]), projection=rectified.projection)
        yield "/cam/camera_info", messages.info(second * SECOND, camera)

    _, found = views(tmp_path, extras, topic, altitude=30, pitch=-90)
    assert [(each.matrix[0, 0], each.distortion[0]) for each, _ in found] == [(focal_px, k1), (2 * focal_px, k1)]
