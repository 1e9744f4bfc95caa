"""Picks frames of which the model is unsure, and which are unlike each other, in one pass over a source."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from crowd_nodes.common.frame import Frame
from crowd_nodes.common.output import write_whole
from crowd_nodes.common.progress import with_progress
from crowd_nodes.datasets.drafts.drafting import Draft, Drafter
from crowd_nodes.media.images import encode_image
from crowd_nodes.media.source import Source
from crowd_nodes.media.visibility.health import PictureHealth

_CANDIDATES_PER_PICK = 10
_LIVE_PERIOD_S = 1.0
_LEAST_WEIGHT = 0.25  # a model that is sure and wrong shows only in frames that are unlike the others
_JPEG_QUALITY = 95


def most_useful(drafts: Sequence[Draft], count: int) -> list[Draft]:
    """The most uncertain first; then each time the farthest from those picked, weighted by its uncertainty.

    A frame that looks exactly like a picked one is never picked.
    """
    if not drafts:
        return []
    looks, uncertainty = np.stack([each.look for each in drafts]), np.array([each.uncertainty for each in drafts])
    weight = _LEAST_WEIGHT + uncertainty / max(uncertainty.max(), 1e-9)
    picked, distance = [int(weight.argmax())], np.full(len(drafts), np.inf)
    while len(picked) < count:
        distance = np.minimum(distance, np.linalg.norm(looks - looks[picked[-1]], axis=1))
        if not distance.any():
            break
        picked.append(int((distance * weight).argmax()))
    return [drafts[row] for row in picked]


class Selection:
    """Holds at most three candidates for each frame that is wanted. Their images wait in `folder`."""

    def __init__(self, drafter: Drafter, count: int, folder: Path) -> None:
        self._drafter, self._count, self._folder = drafter, count, folder
        self._pool: list[Draft] = []
        self.candidates = self.blind = 0

    def read(self, source: Source) -> None:
        for frame in self._spread(source):
            self.candidates += 1
            if PictureHealth().look(frame).fault:
                self.blind += 1
                continue
            draft = self._drafter.draft(frame)
            write_whole(self.image_of(draft), encode_image(frame.image, ".jpg", _JPEG_QUALITY))
            self._pool.append(draft)
            if len(self._pool) >= 3 * self._count:
                self._thin_out()

    def _spread(self, source: Source) -> Iterator[Frame]:
        """Every still; of a sequence, whose neighbouring frames are alike, enough to choose from."""
        wanted, due, due_s = _CANDIDATES_PER_PICK * self._count, 0, -math.inf
        for frame in with_progress(source, "Choosing", source.length):
            if frame.is_still or (frame.time_s >= due_s if source.is_live else frame.index >= due):
                # A file that does not tell its length is taken to be twice as long as what has been read.
                due = frame.index + max(1, (source.length or 2 * frame.index) // wanted)
                due_s = frame.time_s + _LIVE_PERIOD_S
                yield frame

    def _thin_out(self) -> None:
        dropped, self._pool = self._pool, most_useful(self._pool, 2 * self._count)
        for draft in set(dropped) - set(self._pool):
            self.image_of(draft).unlink()

    def image_of(self, draft: Draft) -> Path:
        return self._folder / f"{draft.index}.jpg"

    @property
    def picked(self) -> list[Draft]:
        """The most useful first."""
        return most_useful(self._pool, self._count)
