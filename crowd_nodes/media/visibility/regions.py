"""A coarse map of where in one picture people could be seen."""

from __future__ import annotations

import enum
import functools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from crowd_nodes.common.frame import Array

_MAX_BLIND = 0.42  # the share of a picture from which it has a fault
# Half of a sound picture may be sky, or black roofs and trees at night. Such cells count for less towards a fault.
_NATURAL_WEIGHT = 0.6
_LOWEST_HORIZON = 0.6  # of the height
_MIN_SEEN = 0.2
# Of the people that a crowd's texture promises. The texture tells their number only to a factor of two.
_MIN_COUNTED_SHARE = 0.5
_MAX_MISSED_SHARE = 0.15  # of a crowd's cells: its texture reaches a little past its edge
MAYBE_A_CROWD = 3.0  # people in a cell, fewer than any sure crowd has. To miss them makes only that cell unseen
_LEAST_TOLD = 25  # people in a cell: the texture of a looser crowd hardly tells its number
_MAX_SHORTFALL = 0.5  # of the count: more than its interval allows for
_CLOSEST_PX = 7.0  # no model has been measured to count heads that are closer together


class Blindness(enum.IntEnum):
    """Why people could not be seen in a cell. The values travel in messages, so they never change."""

    NONE = 0
    DARK = 1
    GLARE = 2
    VEILED = 3
    BLURRED = 4
    BLANK = 5
    FROZEN = 6
    UNCOUNTED = 7

    @property
    def words(self) -> str:
        """What follows "the picture is" or "40% of it is"."""
        return _WORDS[self]


_WORDS = {
    Blindness.NONE: "",
    Blindness.DARK: "black",
    Blindness.GLARE: "blown out",
    Blindness.VEILED: "fogged or covered",
    Blindness.BLURRED: "out of focus or smeared",
    Blindness.BLANK: "blank or covered",
    Blindness.FROZEN: "frozen",
    Blindness.UNCOUNTED: "like a dense crowd that could not be counted",
}


def commonest(causes: Array) -> Blindness:
    """The cause that most of the blind cells among these have; NONE if all are seen."""
    counts = np.bincount(causes.ravel(), minlength=len(Blindness))
    counts[Blindness.NONE] = 0
    return Blindness(int(counts.argmax()))


@dataclass(frozen=True, eq=False)
class Visibility:
    """`cells` holds a `Blindness` (uint8) for each of the equal cells into which a `width` x `height` image is cut.

    `least_people` is how many each cell must hold, since it looks like a dense crowd. It is 0 for any other cell.
    """

    cells: Array
    width: int
    height: int
    least_people: Array | None = None
    is_undercounted: bool = False

    @classmethod
    def uniform(cls, width: int, height: int, cause: Blindness = Blindness.NONE) -> Visibility:
        return cls(np.full((1, 1), cause, np.uint8), width, height)

    @functools.cached_property
    def seen(self) -> float:
        """The share of the picture in which people could be seen."""
        return float(np.mean(self.cells == Blindness.NONE))

    @functools.cached_property
    def fault(self) -> str:
        """Why the picture as a whole cannot be trusted, or "" if most of it is seen."""
        return self.fault_past(_MAX_BLIND)

    def fault_past(self, blind_share: float) -> str:
        """The same for another limit, as for a camera on the ground that faces bare walls."""
        seen, from_top = self.seen, np.logical_and.accumulate(self.cells != Blindness.NONE)
        sky = from_top & (from_top.mean(axis=0) <= _LOWEST_HORIZON)
        natural = np.mean(sky | (self.cells == Blindness.DARK))
        if 1 - seen - (1 - _NATURAL_WEIGHT) * natural <= blind_share and seen > _MIN_SEEN:
            return ""
        return f"the picture is {'partly ' if seen > 0.25 else ''}{commonest(self.cells).words}"

    def at(self, xy: Array) -> Array:
        """The `Blindness` at each pixel position. A position outside the image takes the nearest cell's."""
        return np.asarray(self.cells.ravel()[self._cell_of(xy)])

    def _cell_of(self, xy: Array) -> Array:
        shape = np.array(self.cells.shape[::-1])
        cells = np.clip((np.nan_to_num(xy) + 0.5) * shape / (self.width, self.height), 0, shape - 1).astype(int)
        return np.asarray(cells[..., 1] * shape[0] + cells[..., 0])

    def given(self, xy: Array, people: Array) -> Visibility:
        """The map once these people are found. A crowd in which far too few are found was not seen."""
        if self.least_people is None or not self.least_people.any():
            return self
        counted = np.bincount(self._cell_of(xy), people, self.cells.size).reshape(self.cells.shape)
        crowd = self.least_people > 0
        found, least = (cv2.blur(each * crowd, (3, 3)) for each in (counted, self.least_people))
        missed = crowd & (found < _MIN_COUNTED_SHARE * least) & (self.cells == Blindness.NONE)
        shortfall = np.sum(self.least_people - counted, where=self.least_people >= _LEAST_TOLD)
        too_close = np.maximum(found, least) * _CLOSEST_PX**2 > self.width * self.height / self.cells.size
        doubtful = max(shortfall, np.sum(counted, where=crowd & too_close))
        sure = self.least_people > MAYBE_A_CROWD
        return replace(
            self,
            cells=np.where(missed, np.uint8(Blindness.UNCOUNTED), self.cells),
            is_undercounted=bool(
                missed[sure].sum() > _MAX_MISSED_SHARE * sure.sum() or doubtful > _MAX_SHORTFALL * counted.sum()
            ),
        )

    def widened(self, high: float) -> float:
        """The upper end of a count of the whole picture, if the unseen part is as crowded as the rest.

        It is infinite for a picture that has a fault or is mostly blind, as too little is seen to tell. So it is
        if a dense crowd holds far more people than were found in it.
        """
        return math.inf if self.fault or self.seen < 0.5 or self.is_undercounted else high / self.seen
