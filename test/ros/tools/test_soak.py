import dataclasses

import pytest

from crowd_nodes.ros.tools.soak import Window, failures

EARLY = Window(latencies_s=[0.1] * 95 + [0.2] * 5, dropped=2000, memory_mb=500, cores=2)


@pytest.mark.parametrize(
    ("late", "failure"),
    [
        ({"memory_mb": 551}, "memory grew"),
        ({"latencies_s": [0.1] * 95 + [0.221] * 5}, "latency grew"),
        ({"latencies_s": [0.4], "cores": 1}, "other programs"),
        ({"dropped": 0}, "not overfed"),
        ({"latencies_s": []}, "results stopped"),
    ],
)
def test_each_way_to_fail_a_soak(late, failure):
    (found,) = failures(EARLY, dataclasses.replace(EARLY, **late))
    assert failure in found


def test_growth_within_a_tenth_passes():
    assert not failures(EARLY, dataclasses.replace(EARLY, memory_mb=549, latencies_s=[0.219] * 100))


def test_minutes_are_joined_result_by_result():
    joined = Window.joined([Window([0.1] * 199, 3, 400, 1), Window([9.0], 4, 600, 1)])
    assert (joined.latency_ms(99), joined.dropped, joined.memory_mb) == (100, 7, 500)
