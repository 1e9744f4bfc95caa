"""Shows the network an image at the scale at which it knows its people best."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.points.candidates import TILE_PX, Candidates, find_candidates
from crowd_nodes.crowd.points.probability import LEAST_SCORE
from crowd_nodes.inference.engine import Model
from crowd_nodes.inference.info import SMALL_PERSON_KEY

_STEPS_AN_OCTAVE = 3  # the engines are quickest on sizes that they have seen
_TELLING_SCORE, _LEAST_TELLING = 0.35, 3
# Clutter gives faint, small candidates. One person who scores 0.8 tells the size, and so do 16 who score 0.4.
_WEIGHT_POWER, _LEAST_WEIGHT = 4, 0.4
# Even the smaller people must be this wide before the image is shrunk, so that a far crowd is not lost for a near one.
_SMALLER_QUANTILE, _LARGEST_PX, _BEST_PX = 0.2, 20.0, 16.0
# The network misses most people who are wider than this. Each of the copies shows it the next size up.
_MOST_SEEN_PX = 35.0
_COPY_SCALES = tuple(2 ** (-steps / _STEPS_AN_OCTAVE) for steps in (5, 10))
_LEAST_COPY_PX = 64
_LEAST_SHRUNK_PX = 13.5  # real people come out at about `_BEST_PX`. A false crowd stays small at every scale
_FAR_CROWD_WEIGHT = 2.0  # with this many small people, the copies could hardly change the choice
# Clutter can seem to be small people. So with no pose to confirm them, a pass never costs more than one tile does.
_MOST_SCALE, _MOST_PIXELS = 1.6, math.prod(TILE_PX)


@dataclass(frozen=True, eq=False)
class Widths:
    """How wide the candidates are, in the pixels of the image, and how much each is to be believed."""

    px: Array
    weight: Array

    @classmethod
    def of(cls, found: Candidates, least_seen_px: float = 0.0, most_seen_px: float = math.inf) -> Widths:
        score, seen_px = found.points.score, found.person_px
        tells = (score >= _TELLING_SCORE) & (seen_px >= least_seen_px) & (seen_px <= most_seen_px)
        return cls(seen_px[tells] / found.zoom.mean(), score[tells] ** _WEIGHT_POWER)

    def __add__(self, other: Widths) -> Widths:
        return Widths(np.append(self.px, other.px), np.append(self.weight, other.weight))

    def quantile(self, share: float) -> float:
        """NaN if too few tell."""
        if self.weight.sum() < _LEAST_WEIGHT:
            return math.nan
        order = np.argsort(self.px)
        below = np.cumsum(self.weight[order])
        return float(self.px[order[np.searchsorted(below, share * below[-1])]])


def find_at_best_scale(model: Model, image: Array, may_enlarge: bool = True) -> Candidates:
    """The network tells how large its people are, in the image and in small copies. It then looks at their scale."""
    if model.info.format_version == 3:
        return _find_as_format_3(model, image)
    looks = {1.0: find_candidates(model, image, LEAST_SCORE)}
    widths = Widths.of(looks[1.0])
    for scale in _COPY_SCALES:
        has_far_crowd = widths.weight[widths.px < _LARGEST_PX].sum() > _FAR_CROWD_WEIGHT
        if has_far_crowd or scale * min(image.shape[:2]) < _LEAST_COPY_PX:
            break
        looks[scale] = find_candidates(model, image, LEAST_SCORE, scale)
        widths += Widths.of(looks[scale], _MOST_SEEN_PX * _COPY_SCALES[0])
    if may_enlarge and widths.quantile(0.5) < model.info.decoding.get(SMALL_PERSON_KEY, 0):
        return _enlarged(model, image, looks[1.0])
    smaller_px = widths.quantile(_SMALLER_QUANTILE)
    scale = in_steps(_BEST_PX / smaller_px, round) if smaller_px > _LARGEST_PX else 1.0
    shrunk = looks.get(scale) or find_candidates(model, image, LEAST_SCORE, scale)
    is_texture = Widths.of(shrunk).quantile(0.5) * scale < _LEAST_SHRUNK_PX
    return looks[1.0] if is_texture else surest(shrunk, looks[1.0])


def _enlarged(model: Model, image: Array, as_it_is: Candidates) -> Candidates:
    scale = in_steps(min(_MOST_SCALE, math.sqrt(_MOST_PIXELS / math.prod(image.shape[:2]))), math.floor)
    return surest(as_it_is, find_candidates(model, image, LEAST_SCORE, scale)) if scale > 1 else as_it_is


def _find_as_format_3(model: Model, image: Array) -> Candidates:
    """A stored file keeps the count that it gave."""
    found = find_candidates(model, image, LEAST_SCORE)
    widths_px = Widths.of(found).px
    smaller_px = float(np.quantile(widths_px, 0.2)) if len(widths_px) >= 3 else 0
    return find_candidates(model, image, LEAST_SCORE, 16 / smaller_px) if smaller_px > 24 else found


def surest(*looks: Candidates) -> Candidates:
    """The look that shows the most sure people, or the first of several. A very wide one may have many points."""
    return max(looks, key=lambda found: Widths.of(found, most_seen_px=_MOST_SEEN_PX).weight.sum())


def in_steps(scale: float, to_whole: Callable[[float], int]) -> float:
    return float(2 ** (to_whole(_STEPS_AN_OCTAVE * math.log2(scale)) / _STEPS_AN_OCTAVE))


def usual_person_px(candidates: Candidates) -> float:
    """The median width of the people, in the pixels of the image. NaN if too few tell."""
    widths_px = Widths.of(candidates).px
    return float(np.median(widths_px)) if len(widths_px) >= _LEAST_TELLING else math.nan
