"""From candidates and their probabilities to the people that each point stands for, and the error of their count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.frame import Array
from crowd_nodes.crowd.points.candidates import Candidates
from crowd_nodes.crowd.points.probability import as_map, sum_around

_DENSE_PX = 88  # the square in which `dense_people` are counted
_DENSE_RANGE = 3.0  # at this many times `dense_people`, the density map alone counts
MOST_GAIN = 4.0  # so the map cannot count a crowd in which no candidate is likely
_REACH_PX = 48.0
_PACKED_PEOPLE = 20.0  # in that square: heads 20 px apart. From here on, the count is less and less exact


@dataclass(frozen=True, eq=False)
class LocalSums:
    """For each candidate: its probability, and the people around it by the density map and by the candidates."""

    probability: Array
    mapped: Array
    pointed: Array

    @classmethod
    def of(cls, candidates: Candidates, probability: Array) -> LocalSums:
        maps = candidates.density, as_map(candidates, probability)
        return cls(probability, *(sum_around(cells, candidates.points.xy, _DENSE_PX) for cells in maps))

    def density_shares(self, dense_people: float, most_gain: float = MOST_GAIN) -> tuple[Array, Array]:
        """For each candidate: how far the density map takes over the count there, from 0 to 1, and the people it gives.

        The map's people are shared among the candidates by their probabilities.
        """
        dense = self._denser_than(dense_people)
        return dense, dense * self.probability * np.minimum(self.mapped / np.maximum(self.pointed, 1e-6), most_gain)

    @property
    def packed(self) -> Array:
        """For each candidate, from 0 in a loose crowd to 1 in a crush."""
        return self._denser_than(_PACKED_PEOPLE)

    def _denser_than(self, people: float) -> Array:
        return np.asarray(np.clip(np.log(np.maximum(self.mapped, people) / people) / np.log(_DENSE_RANGE), 0, 1))


def own_people(weight: Array, dense: Array, mapped: Array, density_gain: float) -> Array:
    """What each candidate adds to the count, from its `weight` (0 to 1) and its `density_shares`."""
    return np.asarray((1 - dense) * weight + density_gain * mapped)


def owners(xy: Array, is_shown: Array) -> Array:
    """For each candidate, the row of the nearest shown point, which takes over its people; -1 if none is near.

    So a faint person beside others is counted, and faint clutter on empty ground does not add up to a person.
    """
    shown = np.flatnonzero(is_shown)
    nearest = cKDTree(xy[shown]).query(xy, distance_upper_bound=_REACH_PX)[1]
    return np.asarray(np.append(shown, -1)[nearest])


def capped(people: Array, owner: Array, most: float) -> Array:
    """What each candidate adds to the count, if no point stands for more than `most`, and none that has no owner.

    Or else a few false points in a bush would count all the faint candidates around them.
    """
    people = people * (owner >= 0)
    of_owner = np.bincount(owner + 1, people)[owner + 1]
    return np.asarray(people / np.maximum(of_owner / most, 1))


def hardness(probability: Array, packed: Array, people: Array) -> Array:
    """A frame's doubt, and the share of its people who are packed. Each is from 0 to 1.

    The doubt rises in poor light, and as people get small. It stays low in a crush, where the network is sure of the
    heads that it finds, and the density map guesses the rest.
    """
    return np.array([each / (people.sum() + 1) for each in ((1 - probability) @ people + 0.5, packed @ people)])


def error_widths(terms: Sequence[float] | Array, frame_hardness: Array) -> tuple[Array, Array]:
    """`CountError`'s two widths, from a model's `ERROR_KEYS`. It also takes a row for each of several frames."""
    shared, shared_doubt, lone, lone_doubt, shared_packed = terms
    doubt, packed = frame_hardness.T
    return (
        shared * np.exp(shared_doubt * (doubt - 0.5) + shared_packed * packed),
        lone * np.exp(lone_doubt * (doubt - 0.5)),
    )
