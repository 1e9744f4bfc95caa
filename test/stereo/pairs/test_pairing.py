from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Frame
from crowd_nodes.stereo.pairs.name_pairing import pair_by_name
from crowd_nodes.stereo.pairs.pairing import LEFT, RIGHT, StampPairer, pair_frames

MS = 10**6
MAX_SKEW_NS = 50 * MS


def live(lefts, rights, lag=0):
    """Each side is (stamp, number) pairs; the right images arrive `lag` frames late."""
    arrivals = [(number, LEFT, stamp) for stamp, number in lefts] + [(n + lag, RIGHT, stamp) for stamp, n in rights]
    pairer = StampPairer(MAX_SKEW_NS)
    return [pair for at, side, stamp in sorted(arrivals) for pair in pairer.add(side, stamp, at - lag * side)]


def offline(lefts, rights):
    sides = ([Frame(np.empty((1, 1, 3)), stamp, number) for stamp, number in side] for side in (lefts, rights))
    pairs = list(pair_frames(*sides, MAX_SKEW_NS))
    assert [left.index for left, _ in pairs] == [number for _, number in lefts]
    return [(left.index, right.index) for left, right in pairs if right]


def stream(count, period_ns, skew_ns=0, lost=(), loop=None):
    return [(number % (loop or count) * period_ns + skew_ns, number) for number in range(count) if number not in lost]


@pytest.mark.parametrize("pair", [live, offline])
@given(
    fps=st.sampled_from([5, 30, 60]),
    skew_ns=st.sampled_from([0, 5000, -5000, 8 * MS]),
    lost=st.lists(st.sets(st.integers(0, 39), max_size=6), min_size=2, max_size=2),
)
def test_a_lost_image_costs_its_own_pair_and_no_other(pair, fps, skew_ns, lost):
    pairs = pair(stream(40, 10**9 // fps, 0, lost[0]), stream(40, 10**9 // fps, skew_ns, lost[1]))
    assert pairs == [(number, number) for number in range(40) if number not in lost[0] | lost[1]]


@pytest.mark.parametrize("pair", [live, offline])
@pytest.mark.parametrize("lost", [((), ()), ({9}, ()), ((), {9}), ({10}, ()), ((), {10})])
def test_pairing_goes_on_when_stamps_jump_back(pair, lost):
    pairs = pair(stream(30, 100 * MS, 0, lost[0], loop=10), stream(30, 100 * MS, 5000, lost[1], loop=10))
    assert pairs == [(number, number) for number in range(30) if number not in {*lost[0], *lost[1]}]


@pytest.mark.parametrize("short_side", [LEFT, RIGHT])
def test_pairing_recovers_when_one_side_stops_well_before_the_jump(short_side):
    sides = [stream(40, 100 * MS, lost=range(14, 20) if side == short_side else (), loop=20) for side in (LEFT, RIGHT)]
    pairs = offline(*sides)
    assert all(left == right for left, right in pairs)
    assert pairs[-16:] == [(number, number) for number in range(24, 40)]


def test_one_early_stamp_costs_one_pair():
    lefts = [(0 if number == 8 else stamp, number) for stamp, number in stream(20, 100 * MS)]
    assert offline(lefts, stream(20, 100 * MS)) == [(number, number) for number in range(20) if number != 8]


def test_one_side_may_arrive_several_frames_late():
    assert live(stream(12, 33 * MS), stream(12, 33 * MS), lag=5) == [(number, number) for number in range(12)]


@pytest.mark.parametrize("pair", [live, offline])
def test_free_running_cameras_pair_up_to_the_limit_and_not_past_it(pair):
    assert len(pair(stream(8, 200 * MS), stream(8, 200 * MS, 40 * MS))) == 8
    assert pair(stream(8, 200 * MS), stream(8, 200 * MS, 60 * MS)) == []


def named(lefts, rights, folders=("l", "r"), root=Path()):
    for folder in folders:
        (root / folder).mkdir(exist_ok=True)
    sides = [
        [root / folder / name for name in names.split()] for folder, names in zip(folders, (lefts, rights), strict=True)
    ]
    pairs = pair_by_name(*sides)
    return " ".join(
        f"{left.name}={right.name if right else ''}" for left, right in zip(pairs.lefts, pairs.rights, strict=True)
    )


@pytest.mark.parametrize(
    ("lefts", "rights", "expected"),
    [
        ("img1.jpg img2.jpg img10.JPG", "img1.png IMG10.jpg", "img1.jpg=img1.png img2.jpg= img10.JPG=IMG10.jpg"),
        ("left1.png left2.png", "right0.png right2.png", "left1.png= left2.png=right2.png"),
        ("a_L.png b_L.png", "b_R.png c_R.png", "a_L.png= b_L.png=b_R.png"),
        ("s7_0.png s8_0.png", "s7_1.png s8_1.png", "s7_0.png=s7_1.png s8_0.png=s8_1.png"),
        ("img_0.png img_1.png", "img_1.png img_2.png", "img_0.png= img_1.png=img_1.png"),
        ("port_007.png port_008.png", "starboard_8.png", "port_007.png= port_008.png=starboard_8.png"),
        ("a.png", "b.png", "a.png=b.png"),
    ],
)
def test_files_pair_by_name(tmp_path, lefts, rights, expected):
    assert named(lefts, rights, root=tmp_path) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("left1.png left2.png right2.png", "left1.png= left2.png=right2.png"),
        ("s7_0.png s7_1.png s8_0.png s8_1.png", "s7_0.png=s7_1.png s8_0.png=s8_1.png"),
        ("i_0.png i_1.png i_2.png", "i_0.png=i_0.png i_1.png=i_1.png i_2.png=i_2.png"),
    ],
)
def test_one_folder_may_hold_both_sides(tmp_path, names, expected):
    assert named(names, names, ("both", "both"), tmp_path) == expected


def test_names_with_nothing_in_common_are_not_paired_by_their_order(tmp_path):
    with pytest.raises(InputError, match="no left image has a right one"):
        named("a.png b.png", "c.png d.png", root=tmp_path)
