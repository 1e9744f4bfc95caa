import numpy as np
import pytest
import shapely

from crowd_nodes.common.zone import Level
from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.crowd.mapping.movement import Crossings
from crowd_nodes.crowd.mapping.zones import Alarm
from support.flights import CAMERA, observed, packed, pose


@pytest.fixture
def look(tmp_path):
    """The state of an 8 m square around the origin."""
    (tmp_path / "zones.yaml").write_text("zones: [{name: square, points: [[-4, -4], [4, -4], [4, 4], [-4, 4]]}]")
    mapper = Mapper(MapperSettings(zones=str(tmp_path / "zones.yaml")))

    def state(people_m, position_m=(0, 0, 30), time_s=0.0, fault=""):
        return mapper.process(observed(people_m, pose(position_m), time_s, fault), CAMERA, pose(position_m)).zones[0]

    return state


@pytest.mark.parametrize(
    ("per_m2", "level"), [(1, Level.NORMAL), (2.2, Level.WATCH), (3.8, Level.WARNING), (5.3, Level.DANGER)]
)
def test_count_density_and_level(look, per_m2, level):
    people_m = packed(per_m2, centre_m=(0.01, 0.01))
    state = look(people_m)
    assert (state.level, state.seen, state.reason) == (level, 1, "")
    assert state.count == np.all(np.abs(people_m) < 4, axis=1).sum()
    assert state.peak_density == pytest.approx(per_m2, rel=0.05)


def test_an_alert_does_not_flicker_and_falls_only_after_a_while():
    alarm = Alarm((2, 3.5, 5))
    assert {alarm.update(per_m2, 0.5) for per_m2 in [3.6, 3.3] * 10} == {Level.WARNING}
    assert [alarm.update(1, 0.5) for _ in range(4)] == [Level.WARNING] * 3 + [Level.NORMAL]
    assert alarm.update(5, 0.5) == Level.DANGER


def test_from_too_high_a_zone_is_not_safe_but_an_alert_still_stands(look):
    state = look(packed(1), (0, 0, 120))
    assert state.level == Level.UNRESOLVED
    assert "too high" in state.reason
    assert look(packed(2.2), (0, 0, 120)).level == Level.WATCH


def test_what_is_not_seen_is_not_safe(look):
    half = look([(1, 1)], (28.4 * np.tan(np.radians(35)), 0, 30))
    assert (half.level, half.count, half.seen) == (Level.UNKNOWN, 1, pytest.approx(0.5, abs=0.01))
    away = look([], (100, 0, 30))
    assert (away.level, away.count, away.reason) == (Level.UNKNOWN, -1, "out of view")


def test_blindness_is_unknown_and_does_not_end_an_alert(look):
    look(packed(5.3))
    for time_s in range(1, 10):
        blind = look([], time_s=time_s, fault="the picture is black")
        assert (blind.level, blind.count, blind.reason) == (Level.UNKNOWN, -1, "the picture is black")
    assert look(packed(4.7), time_s=10).level == Level.DANGER


GATE = shapely.LineString([(-2, 0), (0, 0), (2, 0)])


@pytest.mark.parametrize(
    ("shape", "path", "expected"),
    [
        (GATE, [(1, -1), (1, 0), (1, 1)], (1, 0)),
        (GATE, [(0, 1), (0, -1)], (0, 1)),
        (GATE, [(1, -1), (1, 1), (1, -1)], (1, 1)),
        (GATE, [(1, -1), *[(1, 0.1), (1, -0.1)] * 40, (1, 1)], (1, 0)),
        (GATE, [(1, -1), (1, 0.1), (1, -1)], (0, 0)),
        (GATE, [(3, -1), (3, 1)], (0, 0)),
        (GATE, [(1, -1), None, None, (1, 1)], (1, 0)),
        (GATE, [(1, -20), (1, 20)], (0, 0)),
        (shapely.box(0, 0, 2, 2), [(-1, 1), (1, 1), (3, 1), (1, 1)], (2, 1)),
    ],
)
def test_crossings(shape, path, expected):
    crossings = Crossings(shape)
    for step, place in enumerate(path):
        ground_m = np.array([place] if place else [], float).reshape(-1, 2)
        crossings.update(step / 5, np.full(len(ground_m), 7), ground_m)
    assert (crossings.inward, crossings.outward) == expected


@pytest.mark.parametrize(("track_id", "time_s"), [(-1, 10.1), (7, 0.0)])
def test_untracked_points_and_a_clock_reset_cross_nothing(track_id, time_s):
    crossings = Crossings(GATE)
    crossings.update(10, np.array([track_id]), np.array([(1, -0.5)]))
    crossings.update(time_s, np.array([track_id]), np.array([(1, 0.5)]))
    assert crossings.inward == 0
