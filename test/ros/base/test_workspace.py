"""The contract of cv_bridge, message_filters and tf2 and of what stands in for them, run on whichever are installed."""

import array
import contextlib

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.encodings import message_to_bgr, rosbags_bridge
from crowd_nodes.ros.base import workspace
from crowd_nodes.ros.messages.conversions import make_header, stamp_ns
from support.graph import probed, wait_for
from support.images import ENCODINGS, encoded

MS = 10**6


@pytest.fixture(params=["rosbags.image", "cv_bridge"])
def bridge(request):
    module = pytest.importorskip(request.param)
    return module.CvBridge().imgmsg_to_cv2 if request.param == "cv_bridge" else rosbags_bridge


def test_the_bridge_gives_the_same_colours_in_every_encoding(bridge):
    corners = np.array([[(200, 40, 40), (40, 220, 40)], [(40, 40, 250), (90, 160, 200)]], np.uint8)
    picture = cv2.resize(corners, (64, 48))
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    for encoding in ENCODINGS:
        for layout in ({}, {"padding": 1, "big_endian": True}, {"padding": 64, "bits": 16}):
            fields = vars(encoded(picture, encoding, **layout))
            message = Image(**fields | {"data": array.array("B", fields["data"])})
            error = cv2.absdiff(message_to_bgr(message, "topic", bridge), grey if "mono" in encoding else picture)
            assert error.mean() < 2, (encoding, layout)


@pytest.fixture(params=["own", "message_filters"])
def pairs_of(request, monkeypatch):
    module = None if request.param == "own" else pytest.importorskip("message_filters")
    monkeypatch.setattr(workspace, "message_filters", module)

    def feed(arrivals):
        pairs = []
        pairer = workspace.StampPairer(lambda *pair: pairs.append(tuple(stamp_ns(one.header) for one in pair)), 0.05)
        for side, nanoseconds in arrivals:
            (pairer.add_left if side == "L" else pairer.add_right)(Image(header=make_header(nanoseconds, side)))
        return pairs

    return feed


def both_sides(stamps, skew_ns=0):
    return [arrival for stamp in stamps for arrival in (("L", stamp), ("R", stamp + skew_ns))]


@pytest.mark.parametrize("skew_ns", [0, 5000, 8 * MS])
def test_skewed_stamps_are_paired(pairs_of, skew_ns):
    stamps = range(1000 * MS, 1300 * MS, 33 * MS)
    assert pairs_of(both_sides(stamps, skew_ns)) == [(stamp, stamp + skew_ns) for stamp in stamps]


def test_a_lost_image_costs_its_own_pair_only(pairs_of):
    stamps = list(range(1000 * MS, 1300 * MS, 33 * MS))
    arrivals = [arrival for arrival in both_sides(stamps) if arrival != ("L", stamps[4])]
    assert pairs_of(arrivals) == [(stamp, stamp) for stamp in stamps if stamp != stamps[4]]


def test_pairing_goes_on_after_stamps_jump_back(pairs_of):
    unmatched = [("L", (9000 + 33 * step) * MS) for step in range(40)]
    stamps = range(1000 * MS, 1100 * MS, 33 * MS)
    assert pairs_of(unmatched + both_sides(stamps)) == [(stamp, stamp) for stamp in stamps]


def test_constant_stamps_pair_in_order_of_arrival(pairs_of):
    assert pairs_of(both_sides([0, 0, 0])) == [(0, 0)] * 3


def placed(frame_id, nanoseconds, z_m):
    pose = PoseStamped(header=make_header(nanoseconds, frame_id))
    pose.pose.position.z = z_m
    return pose


def height_m(reader, child, nanoseconds):
    with contextlib.suppress(InputError):
        return reader.pose("map", child, nanoseconds).position_m[2]


def test_poses_go_through_tf_and_are_interpolated():
    pytest.importorskip("tf2_ros")
    with probed() as (_, probe), contextlib.closing(workspace.TransformReader(probe)) as reader:
        sender = workspace.TransformSender(probe)

        def fly():
            sender.send(placed("map", 1000 * MS, 30.0), "body")
            sender.send(placed("map", 2000 * MS, 40.0), "body")

        for mount_m in (1.0, 2.0):
            sender.send_static(placed("body", 0, mount_m), "eye")
            wait_for(lambda mount_m=mount_m: height_m(reader, "eye", 1500 * MS) == 35 + mount_m, meanwhile=fly)
        with pytest.raises(InputError, match="no transform from map to eye"):
            reader.pose("map", "eye", 3000 * MS)


def test_without_tf2_nothing_is_sent_and_a_look_up_says_why(monkeypatch):
    monkeypatch.setattr(workspace, "tf2_ros", None)
    with probed() as (_, probe):
        sender = workspace.TransformSender(probe)
        sender.send(placed("map", MS, 30.0), "body")
        sender.send_static(placed("body", 0, 1.0), "eye")
        with pytest.raises(InputError, match="needs tf2_ros"):
            workspace.TransformReader(probe).pose("map", "eye", MS)
