import math
from dataclasses import dataclass

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    altitude: float = setting(math.nan, "Optional.", 0, 500)
    gain: float = setting(1.0, "Unbounded.")
    threads: int = setting(0, "Whole.", 0, 8)
    method: str = setting("relief", "A choice.", choices=("relief", "paper"))
    track: bool = setting(True, "A switch.")


def test_values_take_the_type_of_the_default():
    settings = Example(altitude=50, threads=2.0, method="PAPER")
    assert [repr(settings.altitude), repr(settings.threads), settings.method] == ["50.0", "2", "paper"]
    assert math.isnan(Example().altitude)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"altitude": -1}, "altitude must be from 0 to 500, not -1"),
        ({"altitude": "high"}, "altitude must be a number"),
        ({"gain": math.nan}, "gain must be from"),
        ({"gain": math.inf}, "gain must be from"),
        ({"threads": 1.5}, "threads must be a whole number"),
        ({"threads": True}, "threads must be a whole number"),
        ({"threads": 10**400}, "threads must be from 0 to 8"),
        ({"method": "surf"}, "method must be one of relief, paper"),
        ({"track": 1}, "track must be true or false"),
    ],
)
def test_a_wrong_value_is_named(given, cause):
    with pytest.raises(InputError, match=cause):
        Example(**given)
