"""How far a count may be from the truth."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class CountError:
    """The 90% interval of any count from one frame, be it the whole frame's or a zone's.

    The interval is symmetric in log(count + 1). `shared` is its half-width for a large count: the error that all
    people in a frame have in common, such as poor light. `lone` is the part that averages out as people are added.
    """

    shared: float
    lone: float

    def interval(self, people: float) -> tuple[int, int]:
        factor = math.exp(math.sqrt(self.shared**2 + self.lone**2 / (people + 1)))
        return max(math.floor((people + 1) / factor - 0.5), 0), math.floor((people + 1) * factor - 0.5)


# For a model file that stores no error of its own. With a `lite` of format 2, it holds 83% of the validation counts
# in scenes with people.
UNCALIBRATED = CountError(shared=0.9, lone=2.0)
