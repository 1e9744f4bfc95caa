import dataclasses

import cv2
import numpy as np
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.datasets.labels.sample import Sample
from crowd_nodes.evaluation.resolution import crush_readings, least_spacing_px
from support import flights
from support.calibrated import sizing_model


def write_crowd(folder):
    heads = flights.packed(1, 12, (12.5, 12.5)) * 16 + np.random.default_rng(0).normal(0, 0.5, (576, 2))
    image = np.full((384, 384, 3), 90, np.uint8)
    for x, y in heads.round().astype(int).tolist():
        cv2.circle(image, (x, y), 3, (0, 0, 255), cv2.FILLED, cv2.LINE_AA)
    cv2.imwrite(str(folder / "crowd.png"), image)
    return Sample.of_points(folder / "crowd.png", heads)


def test_a_model_shows_a_crush_only_from_some_size_on(tmp_path):
    localizer = Localizer(LocalizerSettings(model=str(flights.write_head_model(tmp_path / "dots.onnx"))))
    crowd = write_crowd(tmp_path)
    readings = crush_readings(localizer, [crowd], (4, 14))
    assert readings[14] == pytest.approx([6], rel=0.2)
    assert least_spacing_px(readings) == 14
    with pytest.raises(InputError, match="no picture holds"):
        crush_readings(localizer, [Sample.of_points(crowd.image, crowd.points[:20])])


def test_a_size_counts_only_if_all_larger_ones_do():
    good, bad = np.full(10, 6.0), np.array([6.0] * 8 + [1] * 2)
    assert least_spacing_px({6: good, 8: bad, 10: good}) == 10
    assert least_spacing_px({6: good, 8: bad}) == np.inf


def test_a_model_that_is_blind_to_a_crowd_that_fills_the_view_resolves_nothing(tmp_path):
    model = Localizer(LocalizerSettings(model=str(flights.write_head_model(tmp_path / "dots.onnx")))).model

    def needs_plain_ground(batch):
        return model.run(batch if batch[0, -64:, -64:].std(axis=(0, 1)).max() < 1 else np.zeros_like(batch))

    localizer = Localizer(LocalizerSettings(), dataclasses.replace(model, run=needs_plain_ground))
    assert least_spacing_px(crush_readings(localizer, [write_crowd(tmp_path)], (14,))) == np.inf


def test_the_limit_does_not_count_on_enlarging_for_which_a_whole_frame_has_no_room(tmp_path):
    model, widths = sizing_model(6, 512, score=0.95, small_person_px=8)
    crush_readings(Localizer(LocalizerSettings(), model), [write_crowd(tmp_path)], (6,))
    assert widths == [512, 512]
