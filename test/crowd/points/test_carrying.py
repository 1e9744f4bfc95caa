import dataclasses

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from crowd_nodes.common.frame import Frame
from crowd_nodes.crowd.pipeline import CrowdPipeline, CrowdSettings
from crowd_nodes.crowd.points import carrying
from crowd_nodes.crowd.points.view import View
from crowd_nodes.media.visibility import health
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from support.calibrated import painted_model

SIZE = (480, 320)
CROWD = np.array([(x, y) for x in range(120, 380, 40) for y in (120, 160, 200)])
SETTLED = 22  # at 25 fps, a frame soon after a pass, in a scene that is old enough for the longest carry


def ground(seed):
    random = np.random.default_rng(seed)
    layers = [sigma * cv2.GaussianBlur(random.normal(0, 1, (SIZE[1], 1400)), (0, 0), sigma) for sigma in (1, 3, 9)]
    grey = np.clip(110 + 70 * sum(layers), 0, 255).astype(np.uint8)
    return np.dstack([grey, grey, np.zeros_like(grey)])


GROUNDS = [ground(0), ground(1)]


def picture(people, pan_px=0, place=0):
    """A person is a dark disc round a red square, on which exactly one of the painted model's cells lies."""
    image = GROUNDS[place][:, pan_px : pan_px + SIZE[0]].copy()
    for x, y in np.rint(people).astype(int).tolist():
        cv2.circle(image, (x - pan_px, y), 5, (0, 0, 0), -1)
        image[y - 2 : y + 2, max(x - pan_px - 2, 0) : max(x - pan_px + 2, 0), 2] = 230
    return image


def make_pipeline(**settings):
    """Green holds the ground here, so the density map must not count."""
    return CrowdPipeline(CrowdSettings(**settings), painted_model(dense_people=1e6))


def run(images, fps=25, **settings):
    pipeline = make_pipeline(**settings)
    return [pipeline.process(Frame(image, round(index * 1e9 / fps))) for index, image in enumerate(images)]


def walk(step):
    return CROWD + np.where(CROWD[:, :1] % 80 == 0, (0, step), 0)


@pytest.fixture(autouse=True)
def texture_is_no_crowd(monkeypatch):
    """The random ground would pass for a crowd that the model has missed."""
    monkeypatch.setattr(health, "least_people", lambda at_least: np.zeros(at_least.shape[:2]))


@pytest.fixture(autouse=True)
def small_frames_stand_for_1080p(monkeypatch):
    monkeypatch.setattr(carrying, "FULL_PIXELS", SIZE[0] * SIZE[1])


@pytest.fixture(scope="module")
def walking():
    return [picture(walk(step), 2 * step) for step in range(45)]


def test_carried_points_stay_on_walkers_and_on_those_who_stand_under_a_panning_camera(walking):
    results = run(walking)
    assert sum(result.is_carried for result in results[20:]) >= 21
    ids = set()
    for step, result in enumerate(results):
        gaps_px, rows = KDTree(result.points.xy).query(walk(step) - (2 * step, 0))
        assert len(result.points) == len(CROWD)
        assert gaps_px.max() < 5  # the model's grid alone puts them up to 2.9 px off
        assert result.count == pytest.approx(len(CROWD), abs=3)
        ids.add(tuple(result.points.track_id[rows]))
    assert len(ids) == 1
    assert len(results[-1].tracks) == len(CROWD)
    speeds_px_s = np.array([np.sort(result.velocity_px_s[:, 1]) for result in results[20:]]).mean(axis=0)
    assert speeds_px_s == pytest.approx([0] * 12 + [25] * 9, abs=4)


def test_tracking_changes_no_carried_point(walking):
    for tracked, plain in zip(run(walking[:25]), run(walking[:25], track=False), strict=True):
        np.testing.assert_equal((tracked.points.xy, tracked.people), (plain.points.xy, plain.people))


@pytest.mark.parametrize("settings", [{"carry": False}, {"motion": False}])
def test_the_network_sees_every_frame_on_request(walking, settings):
    assert not any(result.is_carried for result in run(walking[:12], **settings))


@pytest.mark.parametrize("fps", [3, 10, 25, 30, 60])
def test_a_new_person_waits_at_most_three_tenths_of_a_second(fps):
    results = run([picture(CROWD, step) for step in range(round(1.4 * fps))], fps)
    passes = np.flatnonzero([not result.is_carried for result in results])
    assert (np.diff(passes).max() - 1) / fps <= 0.3
    assert np.diff(passes).max() / fps > 0.25


def test_a_frame_of_a_third_of_the_pixels_is_carried_a_third_as_long(walking, monkeypatch):
    monkeypatch.setattr(carrying, "FULL_PIXELS", 3 * SIZE[0] * SIZE[1])
    assert sum(result.is_carried for result in run(walking[:33])[18:]) == 10


def covered(image):
    image[:, 100:190] = 0
    return image


def brightened(image):
    image[:80, :, :2] = cv2.add(image[:80, :, :2].copy(), (60, 60, 0, 0))
    return image


@pytest.mark.parametrize(
    ("image", "is_carried"),
    [
        pytest.param(picture(CROWD, SETTLED), True, id="nothing happens"),
        pytest.param(picture(CROWD, SETTLED, place=1), False, id="a cut"),
        pytest.param(picture(CROWD, SETTLED + 16), False, id="a fast turn"),
        pytest.param(picture(CROWD[:8], SETTLED), False, id="people vanish"),
        pytest.param(picture(CROWD, SETTLED) // 16, False, id="darkness"),
        pytest.param(covered(picture(CROWD, SETTLED)), False, id="a cover"),
        pytest.param(brightened(picture(CROWD, SETTLED)), False, id="a floodlight"),
    ],
)
def test_a_sudden_change_brings_a_pass_at_once(image, is_carried):
    results = run([*(picture(CROWD, step) for step in range(SETTLED)), image])
    assert results[-2].is_carried
    assert results[-1].is_carried == is_carried


@pytest.mark.parametrize(
    ("columns", "clears", "is_carried"),
    [(slice(0, 2), False, True), (slice(0, 2), True, False), (slice(3, 5), False, False)],
    ids=["empty ground goes blind", "it clears", "people's ground goes blind"],
)
def test_a_new_map_brings_a_pass_only_if_it_changes_who_can_be_seen(columns, clears, is_carried):
    pipeline, cells = make_pipeline(), np.zeros((10, 15), np.uint8)
    cells[5:, columns] = Blindness.VEILED
    for step in range(SETTLED + 1):
        visibility = Visibility(cells * ((step == SETTLED) != clears), *SIZE)
        result = pipeline.process(View(Frame(picture(CROWD, step), step * 40_000_000), visibility))
    assert result.is_carried == is_carried


def test_a_frozen_picture_is_never_carried():
    results = run([picture(CROWD)] * 20, fps=10)
    assert "frozen" in results[-1].fault
    assert not any(result.is_carried for result in results if result.fault)


def test_a_crowd_that_the_points_do_not_account_for_is_never_carried(walking, monkeypatch):
    monkeypatch.setattr(health, "least_people", lambda at_least: np.full(at_least.shape[:2], 9.0))
    assert all(result.fault and not result.is_carried for result in run(walking[:8]))


def test_people_who_leave_the_view_leave_the_count():
    results = run([picture(CROWD, 6 * step) for step in range(42)])
    for step, result in enumerate(results):
        columns = CROWD[:, 0] - 6 * step
        assert np.sum(columns >= 4) <= len(result.points) <= np.sum(columns >= -4)


def test_new_settings_bring_a_pass_and_keep_the_evidence_of_motion(walking):
    old, new = make_pipeline(), make_pipeline(track_gap_s=1)
    for step in range(SETTLED):
        frame = Frame(walking[step], step * 40_000_000)
        old.process(frame)
    new.continue_from(old)
    result = new.process(dataclasses.replace(frame, image=walking[SETTLED], stamp_ns=SETTLED * 40_000_000))
    assert not result.is_carried
    assert np.sum(result.points.score > 0.97) == 9


def test_looking_ahead_changes_no_result(walking):
    pipeline, frames = make_pipeline(), (Frame(image, step * 40_000_000) for step, image in enumerate(walking[:25]))
    for ahead, plain in zip(map(pipeline.process, pipeline.look_ahead(frames, 4)), run(walking[:25]), strict=True):
        np.testing.assert_equal((ahead.points.xy, ahead.tracks.xy), (plain.points.xy, plain.tracks.xy))


def test_nothing_is_carried_while_the_evidence_of_motion_grows(walking):
    assert [result.is_carried for result in run(walking[:15])] == [False] * 13 + [True] * 2


def test_a_near_person_is_followed_by_a_window_of_their_size():
    """The middle of a plain coat shows no movement."""
    before, after = (cv2.circle(np.full((120, 120), 200, np.uint8), (x, 60), 7, 40, -1) for x in (60, 62))
    xy, is_lost = carrying._flow(before, after, np.eye(3), np.float32([(120, 120)]), 48)
    assert xy == pytest.approx(np.array([(124, 120)]), abs=0.5)
    assert not is_lost.any()
