"""Tells from one picture where people could be seen."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import binary_opening, binary_propagation

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.features import CELL_PX, CellMeasures
from crowd_nodes.media.visibility.regions import Blindness

_MIN_BRIGHTEST = 22  # grey levels
_SHADE_BRIGHTEST = 40  # in a picture that is well lit elsewhere
_MAX_DARKEST = 240
_SURE, _LIKELY, _DOUBTFUL, _DOUBTFUL_BY_WALLS = 0.75, 0.7, 0.2, 0.3  # a bare wall is much like smoke
_NEARLY_ALL = 0.8
_COVER_EVENNESS, _MIN_COVER_SHARE = 0.75, 0.2
_MIN_VIVID_HSV, _GRASS_HUES, _FLARE_CONTRAST = (0, 140, 140), (28, 54), 45
_SQUARE = np.ones((3, 3), np.uint8)


def blindness(measures: CellMeasures, chances: Array, faces_walls: bool) -> Array:
    """A `Blindness` for each cell. `chances` are a `Judgement`'s causes."""
    by_light, even = plainly_blind(measures), _is_even(measures)
    # Smoke thins out towards its edge, so doubtful cells are blind if they join one that surely is.
    blind = cv2.medianBlur(np.maximum(1 - chances[..., Blindness.NONE], even), 3)
    in_shade = (measures.brightest < _SHADE_BRIGHTEST) & measures.is_well_lit
    doubtful = (blind > (_DOUBTFUL_BY_WALLS if faces_walls else _DOUBTFUL)) | in_shade | _is_like_a_flare(measures)
    clear, by_light_alone = ~binary_propagation(blind > _SURE, mask=doubtful), by_light != Blindness.NONE
    causes = cv2.blur(chances, (3, 3))[..., 1:].argmax(axis=-1).astype(np.uint8) + 1
    causes = np.where(by_light_alone, by_light, causes)
    # The night has some detail. What is black and even, beside a part that is lit, lies over the lens.
    dark = by_light == Blindness.DARK
    if dark.mean() < _NEARLY_ALL and np.mean(dark & even) > max(_COVER_EVENNESS * dark.mean(), _MIN_COVER_SHARE):
        causes[causes == Blindness.DARK] = Blindness.BLANK
    # A patch under three cells wide is usually a roof or a shadow. But two can hide a crush, so they stay if likely.
    likely = binary_opening(chances[..., Blindness.NONE] < 1 - _LIKELY, _SQUARE[1:, 1:])
    seen = cv2.morphologyEx((clear & ~by_light_alone).astype(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
    return np.where(seen & ~likely, np.uint8(Blindness.NONE), causes)


def _is_like_a_flare(measures: CellMeasures) -> Array:
    """A flare's smoke is far more vivid than any ground but grass, or a painted court, whose lines stand out."""
    hsv = cv2.cvtColor(measures.colour[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX], cv2.COLOR_BGR2HSV)
    is_grass = (hsv[..., 0] >= _GRASS_HUES[0]) & (hsv[..., 0] <= _GRASS_HUES[1])
    contrast = measures.max(measures.pyramid[2]) - measures.darkest
    return np.asarray((hsv >= _MIN_VIVID_HSV).all(axis=-1) & ~is_grass & (contrast < _FLARE_CONTRAST))


def _is_even(measures: CellMeasures) -> Array:
    """Patches of 3 x 3 cells with no detail of a person's size. Even bare tarmac has more than one grey level."""
    return np.asarray(cv2.morphologyEx(measures.detail, cv2.MORPH_CLOSE, _SQUARE) <= 1)


def plainly_blind(measures: CellMeasures) -> Array:
    """DARK or GLARE where the light alone settles it, and NONE elsewhere."""
    causes = np.zeros(measures.brightest.shape, np.uint8)
    causes[measures.brightest < _MIN_BRIGHTEST] = Blindness.DARK
    causes[measures.darkest > _MAX_DARKEST] = Blindness.GLARE
    return causes
