"""Tells where a picture cannot show people, so that "nobody found" is not taken for "nobody there"."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.media.visibility.classifier import blindness
from crowd_nodes.media.visibility.crowds import least_people
from crowd_nodes.media.visibility.features import CellMeasures
from crowd_nodes.media.visibility.freezing import FreezeWatch
from crowd_nodes.media.visibility.judge import Judgement
from crowd_nodes.media.visibility.patches import with_small_patches
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from crowd_nodes.media.visibility.snow import is_snow

# A map serves the next frames too, for this long, unless the light or the grain of a patch changes by this share.
_MAP_LIFE_NS = 310_000_000
_MAX_CHANGE = 0.2


@dataclass(frozen=True, eq=False)
class _Judged:
    time_ns: int
    gist: Array
    cells: Array
    least_people: Array | None

    def holds_for(self, frame: Frame, gist: Array) -> bool:
        if frame.restarts or not 0 < frame.time_ns - self.time_ns < _MAP_LIFE_NS or gist.shape != self.gist.shape:
            return False
        # Blindness spans three cells each way. A person who walks by does not.
        return bool(cv2.erode(np.abs(gist - self.gist).max(axis=-1), np.ones((3, 3), np.uint8)).max() < _MAX_CHANGE)


class PictureHealth:
    """Keep one for each stream: a frozen picture shows only over time."""

    def __init__(self, on_the_ground: bool = False) -> None:
        self._on_the_ground = on_the_ground
        self._freezing = FreezeWatch()
        self._judged: _Judged | None = None
        self._last: CellMeasures | None = None

    def look(self, frame: Frame) -> Visibility:
        """Where people could be seen in the next frame of the stream."""
        measures = CellMeasures(frame.small)
        if self._judged is None or not self._judged.holds_for(frame, measures.gist):
            judgement = Judgement.of(measures.colour)
            cells, people = blindness(measures, judgement.causes, self._on_the_ground), None
            if not self._on_the_ground:
                cells, people = with_small_patches(cells, least_people(judgement.at_least), measures, judgement)
            self._judged = _Judged(frame.time_ns, measures.gist, cells, people)
        cells = self._judged.cells
        last, self._last = self._last, measures
        if last and not frame.restarts and is_snow(last, measures):
            cells = np.full_like(cells, Blindness.BLANK)
        if self._freezing.is_frozen(frame, measures):
            cells = np.where(cells == Blindness.NONE, np.uint8(Blindness.FROZEN), cells)
        return Visibility(cells, frame.width, frame.height, self._judged.least_people)


def visibility_of(image: Array) -> Visibility:
    """Where people could be seen in one BGR picture."""
    return PictureHealth().look(Frame(image, is_still=True))
