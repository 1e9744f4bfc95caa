"""Fits a crowd model's probabilities, threshold, count and interval to held-out images."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.mapping.resolution import RESOLVED_KEY
from crowd_nodes.crowd.points import counting, probability
from crowd_nodes.crowd.points.candidates import Candidates
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.crowd.points.motion import FramePair
from crowd_nodes.crowd.points.scale import find_at_best_scale
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.evaluation import point_metrics
from crowd_nodes.evaluation.resolution import crush_readings, least_spacing_px
from crowd_nodes.inference.engine import Model
from crowd_nodes.inference.info import CALIBRATION_KEYS, FORMAT_VERSION, ModelInfo
from crowd_nodes.learning.data.held_out import HeldOut
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.learning.validation.rows import Rows, count_merit, frames_of, mean_and_worst, rows_of

THRESHOLDS = (0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
DENSE_PEOPLE = (4.0, 10.0, 25.0)
GAINS = np.geomspace(0.7, 2.0, 36)
# A small validation set moves the weights only a little from these, which suit PDNet's focal loss.
USUAL_ODDS, USUAL_WEIGHT = np.array([0.5, 3.0, -3.0, 0.0, 0.0]), 2.0
USUAL_ERROR, USUAL_ERROR_WEIGHT = np.array([0.1, 0.4, 1.5]), 2.0
# Other places are harder than those that the calibration was fitted on, so its interval holds more than 90% here.
COVERAGE = 0.92
# A frame's labels are far from independent: one counts as this many candidates' worth, at most.
FRAME_WEIGHT_PEOPLE = 20
NEVER_RESOLVED_PX = 1000.0  # JSON has no infinity
MATCH_COLUMN = point_metrics.HEADLINE_RADIUS_PX - 1


@dataclass(frozen=True, eq=False)
class Observed:
    """The network's candidates in one held-out image. Those in an ignored region are not `counted`."""

    condition: str
    sample: Sample
    size: tuple[int, ...]
    frames: FramePair | None
    candidates: Candidates
    features: Array
    correct: Array
    counted: Array


def observe(model: Model, images: Iterable[HeldOut]) -> list[Observed]:
    # Calibration replaces the voting of format 2.
    model = dataclasses.replace(model, info=dataclasses.replace(model.info, decoding=_geometry(model.info)))
    observed = []
    for one in images:
        found = find_at_best_scale(model, one.image)
        # In the pixels that the network saw, so that the radius of a match grows with near people.
        match = point_metrics.match_points(found.points, one.sample.scaled(found.zoom))
        labels = match.correct[:, MATCH_COLUMN], match.counted[:, MATCH_COLUMN]
        size = one.image.shape[1::-1]
        observed.append(
            Observed(one.condition, one.sample, size, frames_of(one), found, probability.features(found), *labels)
        )
    return observed


def calibrate(info: ModelInfo, observed: Sequence[Observed]) -> ModelInfo:
    """Videos are left out, as the calibration is that of one picture alone."""
    stills = [one for one in observed if one.frames is None] or list(observed)
    weights = _fit_odds(stills)
    chances = [expit(one.features @ weights) for one in stills]
    choices = itertools.product(THRESHOLDS, DENSE_PEOPLE)
    best = max((_fit_count(stills, chances, *choice) for choice in choices), key=lambda fit: fit.merit)
    values = (*weights, best.dense_people, *best.gains, *_fit_error(stills, best))
    decoding = _geometry(info) | {
        key: round(float(value), 4) for key, value in zip(CALIBRATION_KEYS, values, strict=True)
    }
    return dataclasses.replace(info, threshold=best.threshold, decoding=decoding, format_version=FORMAT_VERSION)


def with_resolution(model: Model, sets: Sequence[DataSet]) -> Model:
    """Measures how large people must be for it to show a crush, if a `packed` set has held-out crushes."""
    samples = [sample for one in sets if one.settings.packed for sample in one.validation]
    if not samples:
        return model
    spacing_px = least_spacing_px(crush_readings(Localizer(LocalizerSettings(), model), samples))
    decoding = model.info.decoding | {RESOLVED_KEY: min(spacing_px, NEVER_RESOLVED_PX)}
    return Model(dataclasses.replace(model.info, decoding=decoding), model.run)


def score_observed(model: Model, observed: Sequence[Observed]) -> Rows:
    """The rows that `score_model` would give for this calibrated model, without running its network again."""
    localizer = Localizer(LocalizerSettings(), model)
    floor = point_metrics.floor_for(localizer)
    found = (
        (one.condition, localizer.decode(one.candidates, one.size, floor, one.frames), one.sample) for one in observed
    )
    return rows_of(found, localizer.threshold)


def _geometry(info: ModelInfo) -> dict[str, float]:
    return {key: value for key, value in info.decoding.items() if key.endswith("_px")}


def _rows(observed: Sequence[Observed]) -> list[Array]:
    conditions = np.array([one.condition for one in observed])
    return [conditions == name for name in np.unique(conditions)]


def _fit_odds(observed: Sequence[Observed]) -> Array:
    """Logistic regression."""
    features = np.vstack([one.features[one.counted] for one in observed])
    sign = np.concatenate([np.where(one.correct[one.counted], 1.0, -1.0) for one in observed])
    shares = [FRAME_WEIGHT_PEOPLE / (FRAME_WEIGHT_PEOPLE + len(one.sample.points)) for one in observed]
    share = np.repeat(shares, [one.counted.sum() for one in observed])

    def loss(weights: Array) -> tuple[float, Array]:
        margin, moved = sign * (features @ weights), weights - USUAL_ODDS
        slope = 2 * USUAL_WEIGHT * moved - (share * sign * expit(-margin)) @ features
        return USUAL_WEIGHT * moved @ moved - share @ log_expit(margin), slope

    # A higher score must mean a likelier person, however little the network has learnt yet.
    bounds = [(1, None) if name == "odds_score" else (None, None) for name in probability.FEATURES]
    return np.asarray(minimize(loss, USUAL_ODDS, jac=True, bounds=bounds).x)


@dataclass(frozen=True, eq=False)
class _CountFit:
    merit: float
    threshold: float
    dense_people: float
    gains: tuple[float, float]
    counts: Array
    doubts: Array


def _fit_count(
    observed: Sequence[Observed], chances: Sequence[Array], threshold: float, dense_people: float
) -> _CountFit:
    """The gains that count best with this threshold. The merit also holds the F1 score of the points that it shows."""
    table = []
    for one, chance in zip(observed, chances, strict=True):
        expected = counting.expected_people(one.candidates, chance, chance, dense_people)
        is_shown = counting.shown_score(chance, expected) >= threshold
        owner = counting.owners(one.candidates.points.xy, is_shown)
        kept = (owner >= 0) & one.counted[owner]
        frame_doubt = counting.doubt(chance, (expected.by_points + expected.by_density) * (owner >= 0))
        shown, hits = (is_shown & one.counted).sum(), (is_shown & one.correct).sum()
        table.append((expected.by_points @ kept, expected.by_density @ kept, frame_doubt, shown, hits))
    by_points, by_density, doubts, shown, hits = np.array(table).T
    people, rows = np.array([len(one.sample.points) for one in observed]), _rows(observed)

    def merit_of(gains: tuple[float, float]) -> float:
        errors = np.abs(gains[0] * by_points + gains[1] * by_density - people)
        merits = [count_merit(errors[row].mean(), people[row].mean()) for row in rows if people[row].any()]
        # Between equals, such as where no crowd is dense, a gain of 1 wins.
        return mean_and_worst(merits) - sum(math.log(gain) ** 2 for gain in gains)

    gains = max(itertools.product(GAINS, GAINS), key=merit_of)
    counts = gains[0] * by_points + gains[1] * by_density
    counted = [count_merit(np.abs(counts - people)[row].mean(), people[row].mean()) for row in rows]
    pointed = [200 * hits[row].sum() / (shown + people)[row].sum() for row in rows if people[row].any()]
    return _CountFit(mean_and_worst(counted) + mean_and_worst(pointed), threshold, dense_people, gains, counts, doubts)


def _fit_error(observed: Sequence[Observed], fit: _CountFit) -> Array:
    """`CountError`'s widths, by quantile regression in which every condition weighs the same."""
    people = np.array([len(one.sample.points) for one in observed])
    miss = np.abs(np.log((people + 1) / (fit.counts + 1)))
    weight = sum(row / row.sum() for row in _rows(observed))
    weight *= len(observed) / np.sum(weight)

    def loss(log_ratios: Array) -> float:
        base, doubt, lone = USUAL_ERROR * np.exp(log_ratios)
        width = np.sqrt((base + doubt * fit.doubts) ** 2 + lone**2 / (fit.counts + 1))
        # In logarithms, so that the narrow intervals of crowds matter as much as the wide ones of a few people.
        excess = np.log(miss + 1e-3) - np.log(width)
        pinball = np.maximum(COVERAGE * excess, (COVERAGE - 1) * excess)
        return float(weight @ pinball + (1 - COVERAGE) * USUAL_ERROR_WEIGHT * log_ratios @ log_ratios)

    return np.asarray(USUAL_ERROR * np.exp(minimize(loss, np.zeros(3), method="Nelder-Mead").x))
