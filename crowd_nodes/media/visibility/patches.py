"""Finds small patches that may hide a crush, although no cell of them is surely blind or surely a crowd.

Two cells each way hold 150 people from 55 m. The network sees mostly clear ground round so few cells, and wavers
between blindness and a crowd. Together the two doubts still stand out from the surroundings.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import binary_opening

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.features import CellMeasures
from crowd_nodes.media.visibility.judge import Judgement
from crowd_nodes.media.visibility.regions import MAYBE_A_CROWD, Blindness

_AROUND_CELLS, _AROUND_WEIGHT, _MARGIN = 7, 1.5, 0.25
_DEEP_SHADE_BRIGHTEST = 30  # grey levels
_PATCH = np.ones((2, 2), np.uint8)


def with_small_patches(
    cells: Array, least_people: Array, measures: CellMeasures, judgement: Judgement
) -> tuple[Array, Array]:
    """The cells' `Blindness` and least people. A patch is blind, or maybe a crowd, whichever is likelier."""
    blind, crowd = 1 - judgement.causes[..., Blindness.NONE], judgement.at_least[..., 0]
    doubt = np.sqrt(np.clip(blind + crowd, 0, 1))
    stands_out = _means(doubt - _AROUND_WEIGHT * cv2.blur(doubt, (_AROUND_CELLS,) * 2)) > _MARGIN
    is_blind = _means(blind - crowd) > 0
    causes = judgement.causes[..., 1:].argmax(axis=-1).astype(np.uint8) + 1
    small = np.where(_cells_of(stands_out & is_blind), causes, np.uint8(Blindness.NONE))
    if measures.is_well_lit:
        small[binary_opening(measures.brightest < _DEEP_SHADE_BRIGHTEST, _PATCH)] = Blindness.DARK
    maybe = np.float32(MAYBE_A_CROWD) * _cells_of(stands_out & ~is_blind)
    return np.where(cells == Blindness.NONE, small, cells), np.maximum(least_people, maybe)


def _means(values: Array) -> Array:
    """Of the patch whose top left corner each cell is."""
    return cv2.blur(values, _PATCH.shape, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)


def _cells_of(corners: Array) -> Array:
    return cv2.dilate(corners.astype(np.uint8), _PATCH, anchor=(1, 1)) > 0
