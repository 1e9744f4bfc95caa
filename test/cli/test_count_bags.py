import numpy as np
import pytest
from rclpy.serialization import serialize_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import NavSatFix, NavSatStatus

from crowd_nodes.cli.main import main
from crowd_nodes.common.pose import Pose
from crowd_nodes.media.bags.writer import BagWriter
from crowd_nodes.ros.messages import conversions
from support import flights


def count_bag(folder, pose_topic, pose_at, *options):
    """Three images of one person, from a drone that flies east at 4 m/s. The poses end before the last image."""
    with BagWriter(folder / "bag") as bag:

        def write(topic, message):
            kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
            bag.write(topic, kind, conversions.stamp_ns(message.header), serialize_message(message))

        for step in range(3):
            on_time, later = (conversions.make_header((100 + step) * 10**9 + lag, "map") for lag in (0, 10**9 // 2))
            image = flights.render([(5, 2)], flights.pose((4 * step + 2, 0, 25)))
            write(pose_topic, conversions.to_pose_stamped(pose_at((4 * step, 0, 25)), on_time))
            if not step:
                write(
                    "/camera/fix",
                    NavSatFix(header=on_time, status=NavSatStatus(status=0), latitude=48.2, longitude=16.37),
                )
            write("/camera/camera_info", conversions.to_camera_info(flights.SMALL_CAMERA, later))
            write("/camera/image_raw", conversions.to_image(image, later))
    model = flights.write_head_model(folder / "dots.onnx")
    assert main(map(str, ["count", folder / "bag", "--out", folder / "out", "--model", model, *options])) == 0
    return flights.read_rows(folder / "out/points.csv")


def body_facing_north(position_m):
    return Pose(np.array(position_m, float), Rotation.from_euler("z", 90, degrees=True))


def test_a_recording_of_the_graph_needs_no_options(tmp_path, capsys):
    _, second, last = count_bag(tmp_path, "/camera/pose", flights.pose)
    assert (float(second["east"]), float(second["north"])) == pytest.approx((5, 2), abs=0.1)
    assert (float(second["lat"]) - 48.2) * flights.METRES_PER_DEGREE[0] == pytest.approx(2, abs=0.1)
    assert last["east"] == ""
    assert "1 of 3 frames have no ground positions" in capsys.readouterr().err


def test_an_autopilots_poses_with_a_mount(tmp_path):
    first, *_ = count_bag(tmp_path, "/mavros/pose", body_facing_north, "--mount", "gimbal", "--pitch", -90)
    assert (float(first["east"]), float(first["north"])) == pytest.approx((5, 2), abs=0.1)


def test_an_autopilots_poses_without_one_are_not_used(tmp_path, capsys):
    assert {row["east"] for row in count_bag(tmp_path, "/mavros/pose", body_facing_north)} == {""}
    assert "say whose pose this is" in capsys.readouterr().err
