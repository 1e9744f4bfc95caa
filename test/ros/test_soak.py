import dataclasses
import math

import pytest

from crowd_nodes.ros.soak import Window, failures

EARLY = Window(results=1000, dropped=2000, memory_mb=500, p99_latency_ms=200)


@pytest.mark.parametrize(
    ("late", "failure"),
    [
        ({"memory_mb": 551}, "memory grew"),
        ({"p99_latency_ms": 221}, "latency grew"),
        ({"dropped": 0}, "not overfed"),
        ({"results": 0, "p99_latency_ms": math.nan}, "results stopped"),
    ],
)
def test_each_way_to_fail_a_soak(late, failure):
    (found,) = failures(EARLY, dataclasses.replace(EARLY, **late))
    assert failure in found


def test_growth_within_a_tenth_passes():
    assert not failures(EARLY, dataclasses.replace(EARLY, memory_mb=549, p99_latency_ms=219))
