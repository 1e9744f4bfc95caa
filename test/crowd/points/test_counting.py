import dataclasses

import numpy as np
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.inference.info import ModelInfo
from support.calibrated import painted, painted_model


def locate(image, model=None, **settings):
    return Localizer(LocalizerSettings(**settings), model or painted_model()).locate(image)


def lattice(score, step=16, size=(320, 256)):
    return [(x, y, score) for x in range(10, size[0] - 4, step) for y in range(10, size[1] - 4, step)]


def test_nobody_is_zero_with_an_interval_that_allows_a_missed_person():
    found = locate(painted([]))
    assert (found.count, len(found.points)) == (0, 0)
    assert found.error.interval(0) == (0, 2)


def test_the_count_is_a_sum_over_the_candidates():
    found = locate(painted(lattice(0.6)))
    assert len(found.points) == 20 * 16
    assert found.count == 192


def test_faint_people_count_beside_others_and_faint_clutter_alone_does_not():
    faint = [(102, 102, 0.2), (118, 102, 0.2), (102, 118, 0.2), (86, 102, 0.2), (102, 86, 0.2)]
    assert locate(painted(faint)).count == 0
    found = locate(painted([*faint, (118, 118, 1.0)]))
    assert found.people[0] == pytest.approx(2, abs=0.01)
    assert found.count == 2


def test_a_threshold_that_the_user_sets_counts_the_points_that_reach_it():
    assert locate(painted([(22, 22, 0.6), (62, 22, 0.6), (102, 22, 0.3)]), threshold=0.5).people.tolist() == [1, 1, 0]


@pytest.mark.parametrize("score", [0.45, 0.9])
def test_the_density_map_counts_a_crowd_whose_heads_cannot_be_told_apart(score):
    image = painted(lattice(score, 8))
    image[..., 1] = 102
    found = locate(image)
    assert found.count == pytest.approx(found.density.sum(), rel=0.08)
    assert found.count > 1.5 * np.count_nonzero(found.people) > 1000


def test_the_density_map_cannot_count_many_for_an_unlikely_candidate():
    image = painted(lattice(0.45, 8))
    image[..., 1] = 255
    found = locate(image)
    assert found.people.max() == pytest.approx(4 * 0.45, abs=0.01)


def test_a_crowd_that_only_the_density_map_sees_is_never_a_sure_zero():
    image = painted(lattice(0.2, 8))
    image[..., 1] = 128
    found = locate(image)
    assert found.count == 0
    assert found.error.interval(0)[1] > 0.9 * found.density.sum()


def test_one_point_does_not_count_all_the_faint_clutter_around_it_but_the_interval_allows_for_that():
    image = painted([*lattice(0.2, 8, (64, 64)), (34, 34, 0.9), (250, 202, 0.9)])
    unlimited, found = locate(image), locate(image, painted_model(most_people=2.5))
    assert unlimited.people[:2] == pytest.approx([10.5, 0.9], abs=0.02)
    assert found.people[:2] == pytest.approx([2.5, 0.9], abs=0.02)
    assert found.error.interval(found.people.sum())[1] >= unlimited.error.interval(unlimited.people.sum())[1]


def test_the_interval_is_wider_where_the_model_is_in_doubt():
    def width(score):
        found = locate(painted(lattice(score)))
        low, high = found.error.interval(found.count)
        return (high - low) / found.count

    assert width(0.5) > 2 * width(1.0) > 0


@pytest.mark.parametrize(("density", "gain"), [(5, 1), (102, np.e)])
def test_the_interval_is_wider_in_a_crush_however_sure_its_heads_are(density, gain):
    image = painted(lattice(0.9, 8))
    image[..., 1] = density
    plain, found = locate(image), locate(image, painted_model(error_packed=1))
    assert found.error.shared == pytest.approx(gain * plain.error.shared, rel=0.01)
    assert (found.count, found.error.lone) == (plain.count, plain.error.lone)


def test_a_stored_file_that_says_nothing_of_packed_crowds_keeps_its_interval():
    info = painted_model(error_packed=0).info
    stored = dataclasses.replace(info, decoding={k: v for k, v in info.decoding.items() if k != "error_packed"})
    assert ModelInfo.from_json(stored.to_json(), "m.onnx") == info


def test_large_people_are_found_in_a_smaller_copy_and_each_gets_one_point():
    people = [(x, y, 0.9) for x in (150, 450) for y in (150, 350)]
    image = painted(people, (640, 512), half_px=10)
    # A second cell on each large head would be a second point.
    image[:, :, 2] = np.where(np.indices((512, 640)).sum(axis=0) % 3 == 0, image[..., 2], 0.9 * image[..., 2])
    assert len(locate(image).points) > 4
    found = locate(image, painted_model(person_px=lambda width: 64 * width / 640))
    assert found.person_px == pytest.approx(64)
    assert len(found.points) == 4
    assert np.abs(found.points.xy[:, None] - np.array(people)[:, :2]).max(axis=2).min(axis=1).max() <= 10
    assert found.density.shape == (64, 80)


def test_a_damaged_calibration_is_refused():
    info = painted_model().info
    for decoding in (
        {k: v for k, v in info.decoding.items() if k != "density_gain"},
        info.decoding | {"odds_size": np.nan},
        info.decoding | {"most_people": 0},
    ):
        with pytest.raises(InputError, match="damaged"):
            ModelInfo.from_json(dataclasses.replace(info, decoding=decoding).to_json(), "m.onnx")
