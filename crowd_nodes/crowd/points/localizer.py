"""An image in; a point on every head, and their count, out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from crowd_nodes.common.count_error import UNCALIBRATED, CountError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import Points
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.points import counting, probability
from crowd_nodes.crowd.points.candidates import DENSITY_STRIDE, Candidates, find_candidates
from crowd_nodes.crowd.points.format_2 import Sparseness, weaken_rivals
from crowd_nodes.crowd.points.motion import FramePair, log_likelihood_ratio
from crowd_nodes.crowd.points.scale import find_at_best_scale, usual_person_px
from crowd_nodes.inference.catalog import model_path
from crowd_nodes.inference.engine import EngineSettings, Model, Session
from crowd_nodes.inference.info import ERROR_KEYS, MOST_PEOPLE_KEY, ODDS_KEYS, PEOPLE_KEYS

WEAK_SHARE = 0.5  # of the threshold: points from here on may continue a track
SURE = 0.4
CROWD_PEOPLE = 10.0  # in the unit of `dense_people`: about 1 person/m² in 1080p from 50 m


@dataclass(frozen=True)
class LocalizerSettings(EngineSettings):
    model: str = setting("lite", "A shipped model's name, or an ONNX file from `crowd-nodes train points`.")


@dataclass(frozen=True, eq=False)
class Localization:
    """`points` fall in score, and include weak ones under the threshold. `density` is persons per 8x8 cell.

    `people` is how many people each point stands for, and 0 for a weak one. `person_px` is their usual width, or NaN.
    """

    points: Points
    people: Array
    density: Array
    error: CountError = UNCALIBRATED
    person_px: float = math.nan

    @property
    def count(self) -> int:
        return round(float(self.people.sum()))


class Localizer:
    """PDNet and the rules that its file names. `model` stands in for the one that the settings name."""

    def __init__(self, settings: LocalizerSettings, model: Model | None = None) -> None:
        self.model = model or Session(model_path(settings.model), settings).as_model("points")
        self.threshold = settings.threshold_or(self.model.info.threshold)
        # Only a calibrated file has probabilities, uses motion and rescales the image.
        self.is_calibrated = self.model.info.is_calibrated
        self._counts_points = not math.isnan(settings.threshold)

    def locate(
        self,
        image: Array,
        floor: float | None = None,
        frames: FramePair | None = None,
        find: Callable[[], Candidates] | None = None,
    ) -> Localization:
        """Find the points that score `floor` or more; by default, half the threshold. `frames` shows what moves.

        `find` runs the network on the image, at a scale of the caller's choice.
        """
        floor = WEAK_SHARE * self.threshold if floor is None else floor
        if not self.is_calibrated:
            return self._by_threshold(image, floor)
        candidates = find() if find else find_at_best_scale(self.model, image)
        return self.decode(candidates, image.shape[1::-1], floor, frames)

    def decode(
        self, candidates: Candidates, size: tuple[int, ...], floor: float, frames: FramePair | None = None
    ) -> Localization:
        """The second half of `locate`, for an image of this width and height."""
        decoding, xy = self.model.info.decoding, candidates.image_xy
        features = probability.features(candidates)
        odds, weight = (features @ [decoding[key] for key in keys] for keys in (ODDS_KEYS, PEOPLE_KEYS))
        still, evidence = expit(odds), np.zeros(len(xy))
        if frames and len(xy) and (movement := frames.movement(xy, xy[still >= SURE])) is not None:
            evidence = log_likelihood_ratio(candidates, movement, still >= SURE)
        # Standing still may lower what a point adds to the count, but never takes the point away.
        score = expit(odds + evidence.clip(0)).astype(np.float32)
        is_shown = score >= self.threshold
        owner = counting.owners(candidates.points.xy, is_shown)
        sums = counting.LocalSums.of(candidates, still)
        dense, mapped = sums.density_shares(decoding["dense_people"])
        uncapped = counting.own_people(expit(weight + evidence), dense, mapped, decoding["density_gain"]) * (owner >= 0)
        own_people = counting.capped(uncapped, owner, decoding.get(MOST_PEOPLE_KEY, math.inf))
        hardness = counting.hardness(still, sums.packed, uncapped)
        shared, lone = counting.error_widths([decoding[key] for key in ERROR_KEYS], hardness)
        # A dense crowd with few sure heads or none is not counted in full, since furrows look the same. The interval
        # still allows for it.
        _, crowded = sums.density_shares(CROWD_PEOPLE, math.inf)
        uncounted = math.log1p(crowded @ (owner < 0) / (own_people.sum() + 1))
        beyond_cap = math.log((uncapped.sum() + 1) / (own_people.sum() + 1))
        people = is_shown if self._counts_points else np.bincount(owner.clip(0), own_people, len(xy))
        order = np.argsort(-score, kind="stable")[: np.count_nonzero(score >= min(floor, self.threshold))]
        return Localization(
            Points.of(np.minimum(xy[order], np.array(size) - 1), score[order]),
            people[order].astype(np.float32),
            _density_in_image(candidates.density, size),
            CountError(max(float(shared), uncounted) + beyond_cap, float(lone)),
            usual_person_px(candidates),
        )

    def _by_threshold(self, image: Array, floor: float) -> Localization:
        decoding = self.model.info.decoding
        sparseness = Sparseness.of(decoding)
        found = find_candidates(self.model, image, min(floor, sparseness.strong_score) if sparseness else floor)
        points = found.points
        if decoding.get("soft_merge"):
            points = weaken_rivals(points, decoding["merge_radius_px"])
        if sparseness:
            points = sparseness.apply(points, image.shape[0] * image.shape[1] / 1e6, float(found.density.sum()))
        points = points[points.score >= floor]
        return Localization(points, (points.score >= self.threshold).astype(np.float32), found.density)


def _density_in_image(density: Array, size: tuple[int, ...]) -> Array:
    width, height = (math.ceil(side / DENSITY_STRIDE) for side in size)
    if density.shape == (height, width):
        return density
    return np.asarray(cv2.resize(density, (width, height)) * (density.size / (width * height)))
