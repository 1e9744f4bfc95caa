import dataclasses

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.zone import Level, Zone
from crowd_nodes.crowd.mapping.crossings import Crossings
from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.crowd.mapping.zones import Alarm
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from support.flights import CAMERA, observed, packed, pixels, pose


@pytest.fixture
def look(tmp_path):
    """The state of an 8 m square around the origin."""
    (tmp_path / "zones.yaml").write_text("zones: [{name: square, points: [[-4, -4], [4, -4], [4, 4], [-4, 4]]}]")
    mapper = Mapper(MapperSettings(zones=str(tmp_path / "zones.yaml")))

    def state(people_m, position_m=(0, 0, 30), time_s=0.0, fault="", **more):
        observation = dataclasses.replace(observed(people_m, pose(position_m), time_s, fault), **more)
        return mapper.process(observation, CAMERA, pose(position_m)).zones[0]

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


@pytest.mark.parametrize(("points", "level"), [(2, Level.UNRESOLVED), (7, Level.UNRESOLVED), (12, Level.DANGER)])
def test_a_few_points_that_stand_for_many_raise_no_alert_and_are_not_normal(look, points, level):
    knot_m = np.random.default_rng(0).uniform(-1, 1, (points, 2))
    assert look(knot_m, people=np.full(points, 36 / points, np.float32)).level == level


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


def hidden(columns, cause=Blindness.VEILED):
    cells = np.zeros((18, 32), np.uint8)
    cells[:, columns] = cause
    return Visibility(cells, 1920, 1080)


def watching(*zones):
    mapper = Mapper(MapperSettings())
    mapper.zones = list(zones)
    mapper.set_origin(None)
    return mapper


def test_a_hidden_part_makes_a_zone_unknown_and_widens_its_interval(look):
    people_m, error = packed(1, 3, (-0.5, 0.5)), CountError(0.2, 0)
    clear = look(people_m, visibility=hidden(slice(0, 4)), error=error)
    assert (clear.level, clear.seen, clear.count, clear.low, clear.high) == (Level.NORMAL, 1, 36, 29, 44)
    part = look(people_m, visibility=hidden(slice(18, 22)), error=error)
    assert (part.level, part.reason, part.high) == (Level.UNKNOWN, "19% of it is fogged or covered", 54)
    whole = look([], visibility=hidden(slice(12, 20), Blindness.DARK))
    assert (whole.level, whole.count, whole.high, whole.reason) == (Level.UNKNOWN, -1, np.inf, "100% of it is black")


def test_under_smoke_an_alert_lasts_longer_and_ends_as_unknown(look):
    look(packed(5.3))
    levels = [look([(-3, 0)], time_s=time_s, visibility=hidden(slice(15, 20))).level for time_s in range(1, 10)]
    assert levels == [Level.DANGER] * 7 + [Level.UNKNOWN] * 2


def test_a_large_zone_cannot_hide_a_crowd_in_its_last_tenth():
    at = pose((0, 0, 50))
    observation = dataclasses.replace(observed([], at), visibility=hidden(slice(10, 12)))
    (state,) = watching(Zone("field", shapely.box(-30, -18, 30, 18))).process(observation, CAMERA, at).zones
    assert (state.seen > 0.9, state.level) == (True, Level.UNKNOWN)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.floats(15, 60), st.floats(0, 360), st.floats(-90, -25))
def test_no_unseen_zone_is_normal_and_no_unseen_ground_is_empty(seed, height_m, heading, pitch):
    random, at = np.random.default_rng(seed), pose((0, 0, height_m), heading, pitch)
    coarse = random.integers(1, 7, (6, 8)) * (random.random((6, 8)) < random.uniform(0, 0.5))
    visibility = Visibility(coarse.repeat(3, 0).repeat(4, 1).astype(np.uint8), 1920, 1080)
    forward = at.rotation.as_matrix()[:, 2]
    corners_m = height_m * (-forward[:2] / forward[2] + random.uniform(-0.6, 0.6, (12, 2)))
    mapper = watching(*(Zone(str(n), shapely.box(*corner, *corner + 6)) for n, corner in enumerate(corners_m)))
    result = mapper.process(dataclasses.replace(observed([], at), visibility=visibility), CAMERA, at)
    for corner_m, state in zip(corners_m, result.zones, strict=True):
        places_m = packed(25, 3, corner_m + 3.1)
        xy = pixels(places_m, at)
        in_view = ((xy >= 0) & (xy < (1920, 1080))).all(axis=1)
        seen = in_view & (visibility.at(xy) == Blindness.NONE)
        assert state.seen == pytest.approx(seen.mean(), abs=0.05)
        assert state.level != Level.NORMAL or (seen.mean() > 0.85 and not state.reason)
        assert state.level == Level.NORMAL or state.reason
        assert seen.any() or not in_view.all() or np.isnan(result.grid.at(corner_m[None] + 3)).all()


def test_a_few_points_close_together_raise_no_alert_unless_the_levels_ask_for_it(look):
    tree_m = np.random.default_rng(0).normal(0, 0.3, (11, 2))
    state = look(tree_m)
    assert (state.level, state.peak_density > 2) == (Level.NORMAL, True)
    strict, at = watching(Zone("stage", shapely.box(-4, -4, 4, 4), levels=(0.2, 1, 2))), pose((0, 0, 30))
    assert strict.process(observed([(0, 0)], at), CAMERA, at).zones[0].level == Level.WATCH


@pytest.mark.parametrize(("shared", "level"), [(0.1, Level.NORMAL), (0.5, Level.UNRESOLVED)])
def test_normal_needs_the_upper_end_to_agree(look, shared, level):
    state = look(packed(1.5), error=CountError(shared, 0))
    assert (state.level, "allows up to 2." in state.reason) == (level, level != Level.NORMAL)


def test_a_point_may_stand_for_several_people(look):
    people_m = packed(1, centre_m=(0.5, 0.5))
    state = look(people_m, people=np.full(len(people_m), 6.0))
    assert (state.count, state.level) == (6 * 64, Level.DANGER)


@pytest.mark.parametrize(("resolved_px", "level"), [(12, Level.NORMAL), (13, Level.UNRESOLVED)])
def test_the_models_own_size_decides_what_is_resolved(look, resolved_px, level):
    state = look([(0, 0)], (0, 0, 50), resolved_px=resolved_px)
    assert (state.level, np.isfinite(state.high)) == (level, level == Level.NORMAL)


@pytest.mark.parametrize(
    ("size", "level", "words"),
    [(1.1, Level.NORMAL, ""), (1.5, Level.UNRESOLVED, "large"), (0.2, Level.UNRESOLVED, "small")],
)
def test_peoples_size_may_contradict_the_height(look, size, level, words):
    state = look(packed(1), person_px=size * 0.6 * CAMERA.matrix[0, 0] / 28.4)
    assert state.level == level
    assert f"look too {words}" in state.reason if words else not state.reason


@pytest.mark.parametrize(("height_m", "share"), [(12, 0.4), (45, 0.6), (150, 1.8)])
def test_the_usual_errors_of_a_models_sizes_contradict_nothing(look, height_m, share):
    person_px = share * 0.6 * CAMERA.matrix[0, 0] / (height_m - 1.6)
    assert "contradict" not in look(packed(1), (0, 0, height_m), person_px=person_px).reason


@pytest.mark.parametrize(("stated_m", "level"), [(40, Level.DANGER), (49, Level.WARNING), (56, Level.WATCH)])
def test_a_crush_that_reads_lower_by_a_wrong_height_says_so(look, stated_m, level):
    crush_m = packed(6) * (stated_m - 1.6) / 38.4
    state = look(crush_m, (0, 0, stated_m), person_px=0.45 * CAMERA.matrix[0, 0] / 38.4)
    assert (state.level, "contradict the height" in state.reason) == (level, level != Level.DANGER)


@pytest.mark.parametrize("columns", [slice(19, 20), slice(0, 32)])
def test_a_zone_with_a_crowd_that_was_not_counted_is_unresolved(look, columns):
    visibility = hidden(columns, Blindness.UNCOUNTED)
    visibility.cells[:7] = Blindness.NONE
    state = look([(-3, 0)], fault=visibility.fault, visibility=visibility)
    assert (state.level, state.high, "could not be counted" in state.reason) == (Level.UNRESOLVED, np.inf, True)


def test_zones_in_pixels_count_without_a_pose():
    left, door = shapely.box(0, 0, 960, 1080), shapely.LineString([(0, 500), (1920, 500)])
    mapper, at = watching(Zone("left", left, in_pixels=True), Zone("door", door, in_pixels=True)), pose((0, 0, 30))
    for step in range(8):
        walking = observed([(-5, step / 2 - 1), (5, 3)], at, step / 2)
        area, line = mapper.unmapped(dataclasses.replace(walking, visibility=hidden([])), "no pose").zones
    assert (area.count, area.level, line.crossings_in, line.crossings_out) == (1, Level.UNKNOWN, 1, 0)
    assert mapper.placed_zones == []


def test_totals_outlive_a_new_mapper_and_restarted_ids_cross_nothing():
    def see(mapper, north_m, step, started_ns=0):
        link = FrameLink(started_ns, (step - 1) * 10**9)
        walking = dataclasses.replace(observed([(0, north_m)], pose((0, 0, 30)), step), link=link)
        mapper.process(walking, CAMERA, pose((0, 0, 30)))
        return mapper.totals["gate"]

    old, new = watching(Zone("gate", GATE)), watching(Zone("gate", GATE))
    assert [see(old, -1, 1), see(old, 1, 2), see(old, -1, 3, started_ns=3)] == [(0, 0), (1, 0), (1, 0)]
    new.continue_from(old)
    assert [see(new, 1, 4), see(new, -1, 5)] == [(1, 0), (1, 1)]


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
        (GATE, [(1, -6), *[None] * 10, (1, 6)], (1, 0)),
        (GATE, [(1, -0.5), (4, -2), (6, 0), (4, 2), (1, 2), (1, 0.5)], (0, 0)),
        (shapely.box(0, 0, 2, 2), [(-1, 1), (1, 1), (3, 1), (1, 1)], (2, 1)),
    ],
)
def test_crossings(shape, path, expected):
    crossings, total = Crossings([shapely.box(50, 50, 52, 52), shape]), np.zeros((2, 2))
    for step, place in enumerate(path):
        ground_m = np.array([place] if place else [], float).reshape(-1, 2)
        total += crossings.update(step / 5, np.full(len(ground_m), 7), ground_m)
    assert total.tolist() == [[0, 0], list(expected)]


@pytest.mark.parametrize(("track_id", "time_s"), [(-1, 10.1), (7, 0.0)])
def test_untracked_points_and_a_clock_reset_cross_nothing(track_id, time_s):
    crossings = Crossings([GATE])
    crossings.update(10, np.array([track_id]), np.array([(1, -0.5)]))
    assert not crossings.update(time_s, np.array([track_id]), np.array([(1, 0.5)])).any()


@pytest.mark.parametrize(("per_m2", "flow_m_s", "expected"), [(4, 0, 0), (4, 0.3, 1), (0.5, 0, 1)])
def test_a_track_that_hops_in_a_standing_crush_crosses_nothing(per_m2, flow_m_s, expected):
    crossings, others_m = Crossings([GATE]), packed(per_m2, 4)
    for step, north_m in enumerate((-0.3, 0.3)):
        ground_m = np.vstack([(0.1, north_m), others_m])
        crossed = crossings.update(
            step / 5, np.arange(len(ground_m)), ground_m, np.tile((0, flow_m_s), (len(ground_m), 1))
        )
    assert crossed[0, 0] == expected


@pytest.mark.parametrize(("per_m2", "expected"), [(4, 3), (0.5, 10)])
def test_in_a_dense_crowd_a_track_stands_for_as_many_people_as_its_points(per_m2, expected):
    crossings, inward = Crossings([GATE]), 0
    ground_m = np.vstack([(0.1, 0), packed(per_m2, 4)])
    for step in range(20):
        ground_m[0, 1], track_id = (-0.3, 0.3)[step % 2], np.r_[1000 + step // 2, 1 : len(ground_m)]
        flow_m_s, people = np.tile((0, 0.3), (len(ground_m), 1)), np.full(len(ground_m), 0.3)
        inward += crossings.update(step / 5, track_id, ground_m, flow_m_s, people)[0, 0]
    assert inward == expected
