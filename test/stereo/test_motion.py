"""Rendered people, seen from a robot that drives and turns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crowd_nodes.stereo.motion import KalmanFilter, Motion
from support.drives import velocity_errors

vectors = st.lists(st.floats(-3, 3), min_size=3, max_size=3).map(np.array)


@given(vectors, vectors, st.floats(0.02, 0.5))
def test_the_filter_settles_on_a_steady_velocity(start_m, velocity_m_s, period_s):
    noise_m2 = 0.05**2 * np.eye(3)
    point = KalmanFilter(start_m, noise_m2)
    for step in range(1, 60):
        point.predict(period_s)
        point.correct(start_m + velocity_m_s * period_s * step, noise_m2)
    assert point.velocity_m_s == pytest.approx(velocity_m_s, abs=0.05)


@given(vectors, vectors, vectors, vectors)
def test_both_frames_tell_the_same_motion(turn, origin_m, position_m, velocity_m_s):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), origin_m
    motion = Motion.of(position_m[None], velocity_m_s[None], pose)
    later_m = pose @ np.append(motion.position_m[0] + motion.velocity_m_s[0], 1)
    assert later_m[:3] == pytest.approx(motion.odom_position_m[0] + motion.odom_velocity_m_s[0], abs=1e-9)


def test_a_walker_and_a_standing_person_from_a_moving_turning_robot():
    walker_m_s, standing_m_s, switches = velocity_errors(seed=0, frames=14)
    assert np.median(walker_m_s) < 0.2 and np.median(standing_m_s) < 0.15 and switches == 0
