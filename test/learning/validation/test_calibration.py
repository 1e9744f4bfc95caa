import dataclasses
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.inference.info import ODDS_KEYS
from crowd_nodes.learning.data.held_out import HeldOut
from crowd_nodes.learning.validation.calibration import calibrate, observe, score_observed
from crowd_nodes.learning.validation.rows import merit, score_model
from support.calibrated import painted, painted_model


def images(seed, each=25):
    """A candidate is a person with log-odds of 1 + 2 logit(score), and the light of a frame shifts all of them."""
    random = np.random.default_rng(seed)
    places = np.array([(x, y) for x in range(14, 310, 24) for y in range(14, 250, 24)])
    for condition, share in (("sparse", 0.1), ("crowded", 1.0)) * each:
        xy = places[random.random(len(places)) < share]
        score = random.uniform(0.15, 0.9, len(xy))
        is_person = random.random(len(xy)) < expit(1 + 2 * logit(score) + random.normal(0, 0.3))
        image = painted([(x, y, s) for (x, y), s in zip(xy, score, strict=True)])
        yield HeldOut(condition, image, Sample.of_points(Path(), xy[is_person]))


@pytest.fixture(scope="module")
def fitted():
    raw = painted_model()
    observed = observe(raw, images(0))
    return dataclasses.replace(raw, info=calibrate(raw.info, observed)), observed


def test_the_fit_finds_the_true_probabilities(fitted):
    model, observed = fitted
    weights = [model.info.decoding[key] for key in ODDS_KEYS]
    fit = np.concatenate([expit(one.features @ weights) for one in observed])
    score = np.concatenate([one.candidates.points.score for one in observed])
    truth = expit(1 + 2 * logit(score))
    assert np.abs(fit - truth).mean() < 0.03 < 0.1 < np.abs(score - truth).mean()


def test_a_false_crowd_weighs_no_more_than_a_real_one(fitted):
    model, observed = fitted
    crowded = [one.image for one in images(2, 5) if one.condition == "crowded"]
    false_crowds = observe(model, [HeldOut("water", image, Sample.of_points(Path(), ())) for image in crowded])
    before, after = (
        sum(expit(one.features @ [info.decoding[key] for key in ODDS_KEYS]).sum() for one in observed)
        for info in (model.info, calibrate(model.info, observed + false_crowds))
    )
    assert 25 / 30 < after / before < 1


def test_on_other_images_the_count_is_right_and_the_interval_holds_about_nine_in_ten(fitted):
    rows = score_model(Localizer(LocalizerSettings(), fitted[0]), images(1, 60))
    uncalibrated = score_model(Localizer(LocalizerSettings(), painted_model()), images(1, 60))
    assert rows["crowded"]["MAE"] < 0.6 * uncalibrated["crowded"]["MAE"]
    assert 84 <= np.mean([row["in interval"] for row in rows.values()]) <= 98
    assert rows["crowded"]["interval width"] < 40


def test_training_reports_the_rows_that_eval_gives(fitted):
    model, observed = fitted
    np.testing.assert_equal(
        score_observed(model, observed), score_model(Localizer(LocalizerSettings(), model), images(0))
    )


def test_one_failed_condition_outweighs_a_better_mean():
    def rows(false_on_sand, l_map):
        street = {"images": 10, "people": 500, "L-mAP": l_map, "MAE": 5}
        return {
            **dict.fromkeys("abcdef", street),
            "sand": {"images": 10, "people": 0, "L-mAP": np.nan, "MAE": false_on_sand},
        }

    assert merit(rows(1, 50)) > merit(rows(100, 80))
