from crowd_nodes.common.zone import Level
from crowd_nodes.results.live.values import Count, Picture
from support.vehicles import Played


def test_all_is_withdrawn_in_time_for_the_page_and_comes_back():
    vehicle = Played()
    vehicle.add_venue([("all", Count(900))])
    live = vehicle.see(Stage="normal")
    assert (live.count.count, live.zones[0].level, live.venue[0][1].count) == (200, Level.NORMAL, 900)
    assert live.picture and live.ground and 0 < live.fresh_for_s < 2.5

    vehicle.now_s += 2.5
    old = vehicle.status()
    assert (old.count.count, old.zones[0].level, old.zones[0].count) == (-1, Level.UNKNOWN, -1)
    assert (old.picture, old.ground, old.venue, old.count.fault, old.link_fault) == (
        None,
        None,
        [],
        "no new frames",
        "",
    )

    vehicle.now_s += 3
    assert vehicle.status().link_fault == "nothing comes from the graph"
    assert vehicle.see(Stage="watch").zones[0].level == Level.WATCH


def test_a_living_localizer_does_not_keep_a_dead_mappers_zones_fresh():
    vehicle = Played()
    vehicle.see(Stage="normal")
    vehicle.now_s += 2.5
    vehicle.add_count(Count(7, 5, 9, 1.0))
    vehicle.add_picture(Picture(1, b"new"))
    status = vehicle.status()
    assert (status.count.count, status.picture.jpeg, status.pictured) == (7, b"new", None)
    assert (status.zones[0].level, status.zones[0].reason) == (Level.UNKNOWN, "nothing comes from the mapper")


def test_a_picture_waits_for_its_own_scene():
    vehicle = Played()
    shown = vehicle.see().picture
    vehicle.now_s += 0.25
    vehicle.add_picture(Picture(1, b"ahead of the mapper"))
    assert vehicle.status().picture is shown


def test_the_trend_has_a_gap_where_the_camera_was_blind():
    vehicle = Played()
    for fault in ("", "black", "black", ""):
        vehicle.now_s += 2
        vehicle.see(fault)
    assert [(age_s, count.count) for age_s, count in vehicle.trend()] == [(6, 200), (0, 200)]
