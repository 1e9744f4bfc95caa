import pytest

from crowd_nodes.results.alerts.rules import AlertRules
from support.vehicles import Played


def alerts_of(script, **seen):
    """`script` is (seconds, the zone's level) in turn. None is no frames at all."""
    vehicle, rules, raised = Played(), AlertRules(hold_s=10), []
    for seconds, level in script:
        for _ in range(seconds):
            status = vehicle.see(Stage=level, **seen) if level else vehicle.status()
            raised += [(vehicle.now_s - 1000, alert) for alert in rules.update(status, vehicle.now_s)]
            vehicle.now_s += 1
    return raised


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([(60, "normal")], []),
        ([(1, "normal"), (1, "watch"), (60, "danger")], [(1, "WATCH: Stage"), (2, "DANGER: Stage")]),
        ([(1, "danger"), (20, "normal")], [(0, "DANGER: Stage"), (11, "Stage is down to normal")]),
        ([(1, "danger"), (8, "normal"), (5, "unknown"), (8, "normal")], [(0, "DANGER: Stage")]),
        ([(60, "unknown")], []),
        ([(60, "unresolved")], [(39, "BLIND: Stage cannot be judged")]),
        (
            [(1, "danger"), (20, "unknown"), (1, "danger")],
            [(0, "DANGER: Stage"), (10, "BLIND: Stage cannot be judged"), (21, "DANGER: Stage is seen again")],
        ),
        (
            [(1, "normal"), (30, None), (15, "normal")],
            [(12, "BLIND: the camera gives no usable picture"), (41, "The camera is back")],
        ),
        ([(60, None)], [(40, "BLIND: the camera gives no usable picture")]),
    ],
)
def test_bad_news_goes_at_once_and_good_news_when_it_has_lasted(script, expected):
    assert [(time_s, alert.title) for time_s, alert in alerts_of(script)] == expected


def test_a_zone_that_never_gets_a_pose_is_not_left_in_silence():
    assert [alert.kind for _, alert in alerts_of([(60, "unknown")], ground=None)] == ["blind"]


@pytest.mark.parametrize("period_s", [1, 11, 25, 45])
@pytest.mark.parametrize("other", ["normal", "unknown"])
def test_a_flapping_level_is_no_flood(period_s, other):
    raised = alerts_of([(period_s, "danger"), (period_s, other)] * (300 // period_s))
    assert raised[0][1].title == "DANGER: Stage"
    # Once the wait has grown, two alerts in two minutes.
    assert sum(240 <= time_s < 600 for time_s, _ in raised) <= 6


def test_an_alert_says_how_many_how_dense_when_and_where():
    (_, danger), (_, blind) = alerts_of([(1, "danger"), (20, None)])
    facts = danger.facts
    assert (facts["Level"], facts["People"], facts["Density"]) == (
        "danger, was normal",
        "120 (100 to 150)",
        "5.2 per m²",
    )
    assert facts["Place"] == "48.200000, 16.370000" and facts["Time"][-6] in "+-"
    assert blind.reason == "nothing comes from the graph; Stage was at danger"


def test_a_zone_that_disappears_is_announced():
    vehicle, rules = Played("north"), AlertRules(10)
    rules.update(vehicle.see(Stage="normal"), 0)
    assert [alert.title for alert in rules.update(vehicle.see(), 1)] == ["Stage was renamed or deleted (north)"]
