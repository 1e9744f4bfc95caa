"""Whether people are large enough in the image for the model to show a dangerous density."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array
from crowd_nodes.common.points import PERSON_WIDTH_M
from crowd_nodes.crowd.mapping.projection import GroundView
from crowd_nodes.inference.info import ModelInfo

RESOLVED_KEY = "resolved_spacing_px"
# For a model whose file does not say. `evaluation.resolution` measures this for `paper`.
DEFAULT_RESOLVED_PX = 12.0
MEASURED_PER_M2 = 5.0  # the density for which that spacing is measured
# A model tells people's size to about 30%, and only from a good many of them.
_AGREEING_SIZES = (1 / 1.5, 1.35)
_MIN_PEOPLE_FOR_SIZE = 10


def resolved_spacing_px(info: ModelInfo) -> float:
    """How far apart in the image this model needs people to be, to show the danger density."""
    return float(info.decoding.get(RESOLVED_KEY, DEFAULT_RESOLVED_PX))


@dataclass(frozen=True, eq=False)
class Resolution:
    """What one view can resolve. `size_ratio` is people's size in the image over what the view predicts, if the two
    contradict each other, and else 1. A zone is then normal only if it would be at either scale.
    """

    view: GroundView
    resolved_px: float
    size_ratio: float = 1.0

    @classmethod
    def of(cls, view: GroundView, resolved_px: float, person_px: float, ground_m: Array) -> Resolution:
        if len(ground_m) < _MIN_PEOPLE_FOR_SIZE or math.isnan(person_px):
            return cls(view, resolved_px)
        ratio = person_px / (PERSON_WIDTH_M * float(np.median(view.pixels_per_m(*ground_m.T))))
        return cls(view, resolved_px, 1.0 if _AGREEING_SIZES[0] <= ratio <= _AGREEING_SIZES[1] else ratio)

    @property
    def contradiction(self) -> str:
        if self.size_ratio == 1:
            return ""
        size = "large" if self.size_ratio > 1 else "small"
        return (
            f"people's size contradicts the height: they look too {size} for it, "
            "so the height above the ground, the lens or the zoom may be wrong"
        )

    @property
    def density_gain(self) -> float:
        """How much denser the crowd is if people's size is right and the height is not."""
        return max(self.size_ratio, 1.0) ** 2

    def highest_per_m2(self, ground_m: Array) -> Array:
        """The highest density that the model can show at each place. It is 0 where people are too small at any."""
        resolved_px = self.resolved_px / min(self.size_ratio, 1.0)
        large_enough = self.view.pixels_per_m(*ground_m.T) >= resolved_px * math.sqrt(MEASURED_PER_M2)
        return np.asarray(large_enough * self.view.pixels_per_m2(*ground_m.T) / resolved_px**2)

    def doubt(self, ground_m: Array, danger_per_m2: float) -> str:
        """Why the danger density would not show at all of these places, or ""."""
        highest = float(self.highest_per_m2(ground_m).min(initial=math.inf))
        if highest >= danger_per_m2:
            return ""
        return "too high or too far to resolve " + (
            f"more than {highest:.1f} persons/m²" if highest else "a dense crowd"
        )
