import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.frame import Frame
from crowd_nodes.common.timeline import Timeline

IMAGE = np.zeros((2, 2, 3), np.uint8)


def placed(stamps_s, arrivals_s=None):
    timeline = Timeline()
    arrivals_ns = [round(each * 1e9) for each in arrivals_s] if arrivals_s else [None] * len(stamps_s)
    return [timeline.place(Frame(IMAGE, round(s * 1e9)), at) for s, at in zip(stamps_s, arrivals_ns, strict=True)]


def test_a_stamp_that_goes_back_or_far_ahead_restarts_the_sequence():
    frames = placed([5, 5.5, 9, 5, 5.5, 100, 100.5])
    assert [frame.restarts for frame in frames] == [True, False, False, True, False, True, False]
    assert [frame.time_s for frame in frames[:3]] == [5, 5.5, 9]


def test_a_time_lapse_is_one_sequence():
    assert not any(frame.restarts for frame in placed([0, 60, 120, 180])[2:])


def test_stamps_that_stand_still_take_their_pace_from_the_arrivals():
    frames = placed([0, 0, 0], [7, 7.25, 8])
    assert [(each.time_s, each.restarts, each.is_timed) for each in frames[1:]] == [
        (0.25, False, False),
        (1, False, False),
    ]


def test_stills_and_another_size_restart():
    timeline = Timeline()
    frames = [
        Frame(IMAGE, 1),
        Frame(IMAGE, 2, is_still=True),
        Frame(IMAGE, 3),
        Frame(IMAGE[:1], 4),
        Frame(IMAGE[:1], 5),
    ]
    assert [timeline.place(frame).restarts for frame in frames] == [True, True, True, True, False]


def test_only_a_wall_clock_stamp_gives_a_time_of_day():
    booted, dated = placed([5000, 1_700_000_000])
    assert (booted.clock, dated.clock.isoformat()) == (None, "2023-11-14T22:13:20+00:00")


@given(st.lists(st.integers(0, 100), min_size=2))
def test_time_always_rises_and_stamps_are_kept(stamps_s):
    frames = placed(stamps_s)
    assert (np.diff([frame.time_ns for frame in frames]) > 0).all()
    assert [frame.stamp_s for frame in frames] == stamps_s
