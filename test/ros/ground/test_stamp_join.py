from crowd_nodes.ros.ground.stamp_join import MAX_HELD_BYTES, StampJoin


def joined(max_stamps=4):
    found = []
    return StampJoin(lambda *items: found.append(items), max_stamps), found


def test_either_may_come_first_and_a_clock_may_jump_back():
    join, found = joined()
    join.add_first(9, "skipped")
    join.add_first(2, "a")
    join.add_second(2, "A")
    join.add_second(1, "B")
    join.add_first(1, "b")
    join.add_second(9, "late")
    assert found == [("a", "A"), ("b", "B")] and not join.is_overfull


def test_what_waits_is_bounded_in_number_and_in_bytes():
    for count, size_bytes in ((5, 0), (3, MAX_HELD_BYTES // 2)):
        join, found = joined()
        for stamp_ns in range(count):
            join.add_first(stamp_ns, stamp_ns, size_bytes)
        join.add_second(0, "too late")
        assert join.is_overfull and not found
        join.add_second(1, "in time")
        assert found == [(1, "in time")] and not join.is_overfull
