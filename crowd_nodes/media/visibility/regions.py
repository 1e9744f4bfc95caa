"""A coarse map of where in one picture people could be seen."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.frame import Array

MIN_SEEN = 0.6  # a picture of which less is seen has a fault


class Blindness(enum.IntEnum):
    """Why people could not be seen in a cell. The values travel in messages, so they never change."""

    NONE = 0
    DARK = 1
    GLARE = 2
    VEILED = 3
    BLURRED = 4
    BLANK = 5
    FROZEN = 6

    @property
    def words(self) -> str:
        """What follows "the picture is" or "40% of it is"."""
        return _WORDS[self]


_WORDS = {
    Blindness.NONE: "",
    Blindness.DARK: "black or too dark",
    Blindness.GLARE: "blown out",
    Blindness.VEILED: "fogged or covered",
    Blindness.BLURRED: "out of focus or smeared",
    Blindness.BLANK: "blank",
    Blindness.FROZEN: "frozen",
}


def commonest(causes: Array) -> Blindness:
    """The cause that most of the blind cells among these have; NONE if all are seen."""
    counts = np.bincount(causes.ravel(), minlength=len(Blindness))
    counts[Blindness.NONE] = 0
    return Blindness(int(counts.argmax()))


@dataclass(frozen=True, eq=False)
class Visibility:
    """`cells` holds a `Blindness` (uint8) for each of the equal cells into which a `width` x `height` image is cut."""

    cells: Array
    width: int
    height: int

    @classmethod
    def uniform(cls, width: int, height: int, cause: Blindness = Blindness.NONE) -> Visibility:
        return cls(np.full((1, 1), cause, np.uint8), width, height)

    @property
    def seen(self) -> float:
        """The share of the picture in which people could be seen."""
        return float(np.mean(self.cells == Blindness.NONE))

    @property
    def fault(self) -> str:
        """Why the picture as a whole cannot be trusted, or "" if most of it is seen."""
        seen = self.seen
        if seen >= MIN_SEEN:
            return ""
        return f"the picture is {'partly ' if seen > 0.25 else ''}{commonest(self.cells).words}"

    def at(self, xy: Array) -> Array:
        """The `Blindness` at each pixel position. A position outside the image takes the nearest cell's."""
        shape = np.array(self.cells.shape[::-1])
        cells = np.clip((np.nan_to_num(xy) + 0.5) * shape / (self.width, self.height), 0, shape - 1).astype(int)
        return np.asarray(self.cells[cells[..., 1], cells[..., 0]])

    def widened(self, high: float) -> float:
        """The upper end of a count of the whole picture, if the unseen part is as crowded as the rest.

        It is infinite for a picture with a fault, in which too little is seen to tell.
        """
        return math.inf if self.fault else high / self.seen
