"""Where the network has lately seen people who are not there: the background most worth training on."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

# Batches are prepared ahead of the network. With this wait, which mistakes they hold does not depend on how far.
WAIT_STEPS = 64
MEMORY = 4000
REVISITED_SHARE = 0.2


class Aim(NamedTuple):
    """A place in one of a `Mix`'s images, in its own pixels, and the scale at which to see it."""

    image: int
    x: float
    y: float
    scale: float


class Mistakes:
    """`rows` (step, score, then an aim) is all the state, and fits in a checkpoint's JSON."""

    def __init__(self, rows: Iterable[Sequence[float]] = ()) -> None:
        self.rows = deque(rows)

    def note(self, step: int, found: Iterable[tuple[float, Aim]]) -> None:
        self.rows.extend([step, round(score, 3), *(round(value, 2) for value in aim)] for score, aim in found)
        while len(self.rows) > MEMORY and self.rows[MEMORY][0] <= step - WAIT_STEPS:
            self.rows.popleft()

    def to_revisit(self, step: int, batch_size: int, seed: int) -> list[Aim]:
        """The surer that the network was, the likelier a mistake comes back."""
        ready = [row for row in self.rows if row[0] < step - WAIT_STEPS][-MEMORY:]
        # A few mistakes, revisited at every step, would only be learnt by heart.
        count = min(round(REVISITED_SHARE * batch_size), len(ready) // 20)
        if not count:
            return []
        odds = np.array([row[1] for row in ready]) ** 3
        chosen = np.random.default_rng([seed, step]).choice(len(ready), count, p=odds / odds.sum())
        return [Aim(int(ready[row][2]), *ready[row][3:]) for row in chosen]
