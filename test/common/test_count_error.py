import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.count_error import CountError


@given(st.floats(0, 3), st.floats(0, 5), st.integers(0, 10**6))
def test_an_interval_holds_its_count_and_moves_up_with_it(shared, lone, count):
    low, high = CountError(shared, lone).interval(count)
    assert 0 <= low <= count <= high
    assert CountError(shared, lone).interval(count + 50)[0] >= low


def test_a_large_count_has_the_shared_error_alone():
    assert CountError(0.1, 2).interval(100_000) == pytest.approx((100_000 / 1.1052, 100_000 * 1.1052), rel=1e-3)
