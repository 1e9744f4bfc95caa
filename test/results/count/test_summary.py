import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.media.visibility.regions import Blindness
from crowd_nodes.results.count.summary import RunSummary
from support.counted import counted_frame

BLACK = [[Blindness.DARK]]


def summary_of(levels, times_s=None):
    summary = RunSummary(is_sequence=times_s is not None)
    for level, time_s in zip(levels, times_s or range(len(levels)), strict=True):
        state = ZoneState("pit", False, level, "" if level >= Level.NORMAL else f"because {level.name}", 3, 1.0, 1.0)
        summary.add(counted_frame(time_s, zones=[state]))
    return summary


@given(st.lists(st.sampled_from(Level), min_size=1, max_size=12))
def test_a_zone_is_normal_only_if_it_always_was_and_no_alert_is_lost(levels):
    zone = summary_of(levels).zones["pit"].properties
    assert (zone["highest_level"] == "normal") == (set(levels) == {Level.NORMAL})
    assert max(levels) <= Level.NORMAL or zone["highest_level"] == max(levels).name.lower()
    assert zone["unknown_share"] == pytest.approx(levels.count(Level.UNKNOWN) / len(levels), abs=1e-3)
    assert zone["unresolved_share"] == pytest.approx(levels.count(Level.UNRESOLVED) / len(levels), abs=1e-3)


def test_a_zone_that_was_blind_in_nine_of_ten_frames_is_unknown():
    zone = summary_of([Level.NORMAL] + [Level.UNKNOWN] * 9).zones["pit"].properties
    assert (zone["highest_level"], zone["doubt"]) == ("unknown", "in 9 of 10 frames; mostly: because UNKNOWN")


def test_a_pause_in_the_frames_is_blind_time_but_a_slow_source_is_not():
    paused = summary_of([Level.NORMAL] * 4, [0, 0.1, 60.2, 60.3])
    assert paused.zones["pit"].highest_level is Level.UNKNOWN
    assert paused.blind_text == "over 99% (60.0 s)" and paused.losses == ["no frames came for 60.0 s, in one pause"]
    assert summary_of([Level.NORMAL] * 4, [0, 10, 20, 31]).zones["pit"].highest_level is Level.NORMAL


def test_an_alert_that_ends_out_of_sight_says_so():
    alerts = summary_of([Level.WATCH, Level.DANGER, Level.UNKNOWN, Level.WATCH, Level.NORMAL]).alerts
    assert [(alert.level, alert.ending) for alert in alerts] == [
        (Level.DANGER, "became unknown"),
        (Level.WATCH, "back to normal"),
    ]


def test_blind_frames_are_in_no_mean_and_no_peak_and_are_told():
    summary = RunSummary(is_sequence=False)
    summary.add(counted_frame(0, 0, BLACK))
    assert (summary.most_people, summary.mean_count) == ("unknown", None)
    summary.add(counted_frame(1, 500, BLACK))
    assert summary.most_people == "at least 500"
    summary.add(counted_frame(2, 99, [[0, 0, 0, Blindness.GLARE]]))
    assert summary.mean_count == 99
    assert summary.lines == [
        "Frames: 3. Most people in one: 99 (81 to 162).",
        "Blind: 67% (2 of 3).",
        "On average, 25% of the picture was not seen.",
    ]
