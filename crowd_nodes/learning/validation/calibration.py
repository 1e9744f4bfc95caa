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
from crowd_nodes.inference.info import (
    BEST_PERSON_KEY,
    CALIBRATION_KEYS,
    FEATURES,
    FORMAT_VERSION,
    MOST_PEOPLE_KEY,
    SMALL_PERSON_KEY,
    ModelInfo,
)
from crowd_nodes.learning.data.held_out import HeldOut
from crowd_nodes.learning.recipe import DataSet
from crowd_nodes.learning.validation.rows import SPARE_PEOPLE, Rows, count_merit, frames_of, mean_and_worst, rows_of

THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
DENSE_PEOPLE = (10.0, 30.0)
MOST_PEOPLE = 2.5  # that one point stands for; chosen by cross-validation
NEARLY_BEST = 0.995
# A small validation set moves the fits only a little from these, which suit PDNet's focal loss.
USUAL_ODDS, USUAL_WEIGHT = np.array([{"score": 2.5, "rival": -2.0}.get(name, 0.0) for name in FEATURES]), 0.5
USUAL_ERROR, USUAL_ERROR_WEIGHT = np.array([np.log(0.25), 2.0, np.log(1.5), 2.0, 0.5]), 0.05
PEOPLE_PULL = 0.005  # of the count's weights, towards those of the probability
COVERAGE, EMPTY_ROW_WEIGHT = 0.9, 0.2
# A frame's candidates are far from independent. All of them together weigh about as much as this many people.
FRAME_WEIGHT_PEOPLE = 20
USUAL_SIZES = {BEST_PERSON_KEY: probability.USUAL_PERSON_PX, SMALL_PERSON_KEY: 8.0}
NEVER_RESOLVED_PX = 1000.0  # JSON has no infinity
# A higher score must mean a likelier person, however little the network has learnt yet.
_BOUNDS = [(1, None) if name == "score" else (None, None) for name in FEATURES]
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
    # Calibration replaces the rules of earlier formats.
    model = Model(
        dataclasses.replace(model.info, decoding=_geometry(model.info), format_version=FORMAT_VERSION), model.run
    )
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
    odds = _fit_odds(stills)
    sums = [counting.LocalSums.of(one.candidates, expit(one.features @ odds)) for one in stills]
    fits = [_fit_count(stills, sums, odds, *choice) for choice in itertools.product(THRESHOLDS, DENSE_PEOPLE)]
    # The merit is nearly flat, and a person who is not shown is worse than a false one.
    enough = NEARLY_BEST * max(fit.merit for fit in fits)
    best = min((fit for fit in fits if fit.merit >= enough), key=lambda fit: (fit.threshold, -fit.merit))
    values = (*odds, *best.weights, best.dense_people, best.density_gain, *_fit_error(stills, best))
    decoding = {key: round(float(value), 4) for key, value in zip(CALIBRATION_KEYS, values, strict=True)}
    decoding = _geometry(info) | decoding | {MOST_PEOPLE_KEY: MOST_PEOPLE}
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
    return USUAL_SIZES | {key: value for key, value in info.decoding.items() if key.endswith("_px")}


def _rows(observed: Sequence[Observed]) -> list[Array]:
    conditions = np.array([one.condition for one in observed])
    return [conditions == name for name in np.unique(conditions)]


def _fit_odds(observed: Sequence[Observed]) -> Array:
    """Logistic regression."""
    features = np.vstack([one.features[one.counted] for one in observed])
    sign = np.concatenate([np.where(one.correct[one.counted], 1.0, -1.0) for one in observed])
    # A false crowd weighs as a real one does. Or else a few would teach that every faint crowd is false.
    fair = np.array([np.sum(one.candidates.points.score >= probability.FAIR_SCORE) for one in observed])
    people = np.maximum([len(one.sample.points) for one in observed], fair)
    shares = FRAME_WEIGHT_PEOPLE / (FRAME_WEIGHT_PEOPLE + people)
    share = np.repeat(shares, [one.counted.sum() for one in observed])

    def loss(weights: Array) -> tuple[float, Array]:
        margin, moved = sign * (features @ weights), weights - USUAL_ODDS
        slope = 2 * USUAL_WEIGHT * moved - (share * sign * expit(-margin)) @ features
        return USUAL_WEIGHT * moved @ moved - share @ log_expit(margin), slope

    return np.asarray(minimize(loss, USUAL_ODDS, jac=True, bounds=_BOUNDS).x)


@dataclass(frozen=True, eq=False)
class _CountFit:
    merit: float
    threshold: float
    dense_people: float
    weights: Array
    density_gain: float
    counts: Array
    hardness: Array


def _fit_count(
    observed: Sequence[Observed], sums: Sequence[counting.LocalSums], odds: Array, threshold: float, dense_people: float
) -> _CountFit:
    """The weights that count best with this threshold. The merit also holds the F1 score of the points that it shows.

    The sum of the probabilities would count too few, as it leaves out the people whom the network does not see at all.
    """
    parts, shown, hits = [], np.zeros(len(observed)), np.zeros(len(observed))
    for number, (one, local) in enumerate(zip(observed, sums, strict=True)):
        chance = local.probability
        is_shown = chance >= threshold
        shown[number], hits[number] = (is_shown & one.counted).sum(), (is_shown & one.correct).sum()
        owner = counting.owners(one.candidates.points.xy, is_shown)
        shares = local.density_shares(dense_people)
        part = np.column_stack([np.full(len(chance), number), owner, chance, *shares, local.packed, one.features])
        parts.append(part[(owner >= 0) & one.counted[owner]])
    table = np.vstack(parts)
    (frame, owner), features = table[:, :2].T.astype(int), table[:, 6:]
    chance, dense, mapped, packed = table[:, 2:6].T
    people, rows = np.array([len(one.sample.points) for one in observed]), _rows(observed)
    # Within a row a frame weighs as much as its people, as in the MAE. Or else false points among few people would
    # lower the count of every crowd.
    share = sum(each / each.sum() for each in rows * (people + SPARE_PEOPLE))
    is_empty = np.any([row * (not people[row].any()) for row in rows], axis=0)

    def own_people(values: Array) -> Array:
        return counting.own_people(expit(features @ values[:-1]), dense, mapped, math.exp(values[-1]))

    def loss(values: Array) -> tuple[float, Array]:
        """The sum of the rows' mean relative errors, with its gradient."""
        counts = np.bincount(frame, own_people(values), len(people))
        # Half and double are equally wrong. On empty ground every false person is as bad as the last.
        miss = np.where(is_empty, counts / (2 * SPARE_PEOPLE), np.log((counts + 3) / (people + 3)))
        size, moved = np.hypot(miss, 0.1), values - np.append(odds, 0)
        pull = (share * miss / size / np.where(is_empty, 2 * SPARE_PEOPLE, counts + 3))[frame]
        weight = expit(features @ values[:-1])
        slope = np.append((pull * (1 - dense) * weight * (1 - weight)) @ features, np.exp(values[-1]) * pull @ mapped)
        return share @ size + PEOPLE_PULL * moved @ moved, slope + 2 * PEOPLE_PULL * moved

    values = minimize(loss, np.append(odds, 0), jac=True, bounds=[*_BOUNDS, (0, 0.7)]).x
    ends = np.searchsorted(frame, np.arange(1, len(people)))
    own = np.split(own_people(values), ends)
    counts = np.array(
        [counting.capped(*each, MOST_PEOPLE).sum() for each in zip(own, np.split(owner, ends), strict=True)]
    )
    hardness = np.array(list(map(counting.hardness, np.split(chance, ends), np.split(packed, ends), own)))
    counted = [count_merit(np.abs(counts - people)[row].mean(), people[row].mean()) for row in rows]
    pointed = [200 * hits[row].sum() / (shown + people)[row].sum() for row in rows if people[row].any()]
    merit = mean_and_worst(counted) + mean_and_worst(pointed)
    return _CountFit(merit, threshold, dense_people, values[:-1], math.exp(values[-1]), counts, hardness)


def _fit_error(observed: Sequence[Observed], fit: _CountFit) -> Array:
    """The values of `ERROR_KEYS`, by quantile regression in which all conditions with people weigh the same."""
    people = np.array([len(one.sample.points) for one in observed])
    miss = np.abs(np.log((people + 1) / (fit.counts + 1)))
    # A false crowd on empty ground is thousands of percent off. To cover that would make every interval useless.
    weight = sum(row / row.sum() * (1 if people[row].any() else EMPTY_ROW_WEIGHT) for row in _rows(observed))
    weight *= len(observed) / np.sum(weight)

    def terms(values: Array) -> Array:
        return np.array([math.exp(values[0]), values[1], math.exp(values[2]), *values[3:]])

    def loss(values: Array) -> float:
        shared, lone = counting.error_widths(terms(values), fit.hardness)
        # In logarithms, so that the narrow intervals of crowds matter as much as the wide ones of a few people.
        excess = np.log(miss + 1e-3) - np.log(shared**2 + lone**2 / (fit.counts + 1)) / 2
        pinball, moved = np.maximum(COVERAGE * excess, (COVERAGE - 1) * excess), values - USUAL_ERROR
        return float(weight @ pinball + USUAL_ERROR_WEIGHT * moved @ moved)

    return terms(minimize(loss, USUAL_ERROR, method="Nelder-Mead", bounds=[*[(-3, 1), (0, 6)] * 2, (0, 2)]).x)
