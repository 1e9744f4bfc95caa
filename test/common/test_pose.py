import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.pose import Pose, PoseHistory
from support import flights

SECOND = 10**9


def history_of(*stamps_s):
    history = PoseHistory()
    for stamp_s in stamps_s:
        history.add(round(stamp_s * SECOND), Pose.looking((stamp_s, 0, 10), 0, -90))
    return history


@given(st.floats(-360, 360), st.floats(-120, 45))
def test_heading_is_clockwise_from_north_and_pitch_is_up(heading, pitch):
    assert np.allclose(Pose.looking((0, 0, 0), heading, pitch).rotation.as_matrix(), flights.axes(heading, pitch))


def test_interpolation_takes_the_short_way_round():
    history = PoseHistory()
    history.add(0, Pose.looking((0, 0, 10), 350, -45))
    history.add(SECOND, Pose.looking((4, 0, 10), 30, -45))
    between = history.at(SECOND // 4)
    assert np.allclose(between.position_m, (1, 0, 10))
    assert np.allclose(between.rotation.as_matrix(), flights.axes(0, -45))


@pytest.mark.parametrize("stamp_s", [0.9, 2.001 + 3, 3.0])
def test_no_pose_before_after_or_in_a_gap(stamp_s):
    assert history_of(1, 2, 5).at(round(stamp_s * SECOND)) is None


def test_a_late_pose_takes_its_place_and_a_clock_reset_drops_the_rest():
    assert history_of(10, 10.2, 10.1).at(round(10.15 * SECOND)).position_m[0] == pytest.approx(10.15)
    reset = history_of(10, 11, 1, 2)
    assert reset.at(round(10.5 * SECOND)) is None
    assert reset.at(round(1.5 * SECOND)).position_m[0] == pytest.approx(1.5)


@pytest.mark.parametrize(("position", "quaternion"), [((np.nan, 0, 0), (0, 0, 0, 1)), ((0, 0, 0), (0, 0, 0, 0))])
def test_senseless_poses_are_refused(position, quaternion):
    with pytest.raises(InputError, match="pose"):
        Pose.of(position, quaternion)


@given(st.floats(-85, 85), st.floats(-180, 180), st.floats(-2000, 2000), st.floats(-2000, 2000))
def test_metres_survive_the_trip_through_degrees(latitude, longitude, east, north):
    origin = GeoOrigin(latitude, longitude)
    assert np.allclose(origin.to_metres(origin.to_degrees((east, north))), (east, north), atol=0.01)
