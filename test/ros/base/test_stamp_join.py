from crowd_nodes.ros.base.stamp_join import MAX_HELD_BYTES, StampJoin

NEEDED = ("pair", "boxes")


def test_a_complete_stamp_is_given_once_and_the_ones_before_it_are_forgotten():
    join = StampJoin(8)
    assert [join.add(stamp, "pair", stamp, NEEDED) for stamp in (9, 1, 2)] == [None] * 3
    assert join.add(1, "boxes", "found", NEEDED) == {"pair": 1, "boxes": "found"}
    assert join.add(2, "boxes", "found", NEEDED) == {"pair": 2, "boxes": "found"}
    assert join.add(9, "boxes", "late", NEEDED) is None


def test_it_holds_no_more_than_its_limits():
    for join, size_bytes in ((StampJoin(2), 0), (StampJoin(100), MAX_HELD_BYTES // 2)):
        for stamp in range(3):
            join.add(stamp, "pair", stamp, NEEDED, size_bytes)
        assert join.overflowed == {"pair": 0}
        assert join.add(1, "boxes", "", NEEDED) and not join.overflowed
