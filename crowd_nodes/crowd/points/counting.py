"""From candidates and their probabilities to the people that each point stands for, and the error of their count."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.count_error import CountError
from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.points.candidates import DENSITY_STRIDE, Candidates
from crowd_nodes.crowd.points.probability import sum_around

_DENSE_PX = 88  # the square in which `dense_people` are counted
_DENSE_RANGE = 3.0  # at this many times `dense_people`, the density map alone counts
_REACH_PX = 48.0


@dataclass(frozen=True, eq=False)
class Expected:
    """The people that each candidate adds to the count: by its own probability, and by its share of the density map.

    The second takes over from the first as the crowd around it gets too dense to tell heads apart.
    """

    by_points: Array
    by_density: Array


@dataclass(frozen=True)
class Counting:
    """The fields are keys of a model's `decoding`. Validation chooses them."""

    dense_people: float
    point_gain: float
    density_gain: float
    error_base: float
    error_doubt: float
    error_lone: float

    @classmethod
    def of(cls, decoding: Mapping[str, float]) -> Counting:
        return cls(*(decoding[field.name] for field in dataclasses.fields(cls)))

    def people(self, expected: Expected) -> Array:
        return np.asarray(self.point_gain * expected.by_points + self.density_gain * expected.by_density)

    def error(self, frame_doubt: float) -> CountError:
        return CountError(self.error_base + self.error_doubt * frame_doubt, self.error_lone)


def expected_people(candidates: Candidates, still: Array, moving: Array, dense_people: float) -> Expected:
    """`still` are the probabilities from the picture alone, and `moving` those with the evidence of motion."""
    xy, density = candidates.points.xy, candidates.density
    columns, rows = (xy // DENSITY_STRIDE).astype(int).T
    by_cell = np.bincount(rows * density.shape[1] + columns, still, density.size).reshape(density.shape)
    mapped, pointed = (sum_around(cells.astype(np.float32), xy, _DENSE_PX) for cells in (density, by_cell))
    dense = np.clip(np.log(np.maximum(mapped, dense_people) / dense_people) / np.log(_DENSE_RANGE), 0, 1)
    return Expected((1 - dense) * moving, dense * still * mapped / np.maximum(pointed, 1e-6))


def shown_score(probability: Array, expected: Expected) -> Array:
    """A candidate that stands for much of a dense crowd gets a point, even if no single head there is certain."""
    return np.asarray(np.maximum(probability, np.minimum(expected.by_density, 0.5)), np.float32)


def owners(xy: Array, is_shown: Array) -> Array:
    """For each candidate, the row of the nearest shown point, which takes over its people; -1 if none is near.

    So a faint person beside others is counted, and faint clutter on empty ground does not add up to a person.
    """
    shown = np.flatnonzero(is_shown)
    nearest = cKDTree(xy[shown]).query(xy, distance_upper_bound=_REACH_PX)[1]
    return np.asarray(np.append(shown, -1)[nearest])


def doubt(probability: Array, people: Array) -> float:
    """From 0, if every counted person is certain, to 1. It rises in poor light, and as people get small."""
    return float(1 - (probability @ people + 0.5) / (people.sum() + 1))
