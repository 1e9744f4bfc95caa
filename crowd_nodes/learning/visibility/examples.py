"""Training squares for the cell network: ground or a crowd, often degraded, with the truth of each cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.degradations import (
    DEGRADATIONS,
    MILD,
    degraded,
    degraded_where,
    through_a_camera,
    through_h264,
    with_text,
)
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.learning.visibility.crowds import Crowds, dabbed_crowd
from crowd_nodes.learning.visibility.grounds import CELLS, SIDE_PX, ground, tiled_ground
from crowd_nodes.media.visibility.classifier import plainly_blind
from crowd_nodes.media.visibility.features import CELL_PX, CellMeasures
from crowd_nodes.media.visibility.regions import Blindness

_CROWD_SHARE, _TILED_SHARE, _PATCHED_SHARE = 0.36, 0.2, 0.15
# The shares of squares that stay clean and that are degraded mildly: on ground, and with a crowd.
_CLEAN_SHARES, _MILD_SHARES = (0.56, 0.32), (0.09, 0.32)
_KINDS = [*DEGRADATIONS, *["smoke"] * 8, *["motion"] * 3]  # these are the hardest to tell from plain ground
_VIDEO_SHARE, _QUANTISERS = 0.3, (22, 35)
_FEATURELESS_LEVELS, _PLAIN_LEVELS = 2.0, 12.0
_FAINTEST_CROWD_LEVELS = 10.0


class Example(NamedTuple):
    """All but `image` are cells. `weight` is that of `cause`. `people` is NaN where it is unknown."""

    image: Array
    cause: Array
    weight: Array
    people: Array


def draw_example(scenes: Sequence[Array], crowds: Crowds, random: Generator) -> Example:
    image, people, place = ground(scenes, random), np.zeros(CELLS, np.float32), None
    if has_crowd := random.random() < _CROWD_SHARE:
        image, people, place = _with_crowd(image, crowds, random)
    elif random.random() < _TILED_SHARE:
        image, people, _ = _set_into(image, tiled_ground(scenes, random), people, random)
    elif random.random() < _PATCHED_SHARE:
        image, people, _ = _set_into(image, ground(scenes, random), people, random)
    clean = image = _relit(image, random)
    hidden, kind = np.zeros(image.shape[:2], np.float32), ""
    if (chance := random.random() - _CLEAN_SHARES[has_crowd]) > 0:
        kind = str(random.choice(list(MILD) if chance < _MILD_SHARES[has_crowd] else _KINDS))
        if place is not None and random.random() < 0.5:  # the worst case: only the crowd is hidden
            margin_px, edge_px = random.integers(1, 24, 2).tolist()
            hidden = np.asarray(cv2.blur(cv2.dilate(place, np.ones((margin_px,) * 2)), (edge_px,) * 2))
            image = degraded_where(image, kind, hidden, random)
        else:
            image, hidden = degraded(image, kind, log_uniform(random, 0.12, 3), random)
    if random.random() < 0.1:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    image = through_a_camera(with_text(image, random) if random.random() < 0.08 else image, random)
    if random.random() < _VIDEO_SHARE:
        image = through_h264(image, int(random.integers(*_QUANTISERS)), random)
    return _labelled(clean, image, cv2.resize(hidden, CELLS, interpolation=cv2.INTER_AREA), kind, people)


def _with_crowd(scene: Array, crowds: Crowds, random: Generator) -> tuple[Array, Array, Array | None]:
    """The picture, the people in its cells, and the pixels that the crowd fills if it was set into the scene."""
    chance = random.random()
    if chance > 0.82:
        return _set_into(scene, *dabbed_crowd(random), random)
    if chance < 0.4:
        return *(crowds.photographed(random) if chance < 0.28 else crowds.drawn(scene, random)), None
    return _set_into(scene, *crowds.even(random), random)


def _set_into(scene: Array, image: Array, people: Array, random: Generator) -> tuple[Array, Array, Array | None]:
    if random.random() < 0.3:
        return image, people, None
    place, centre = np.zeros(image.shape[:2], np.float32), random.uniform(0.2, 0.8, 2) * SIDE_PX
    outline = centre.tolist(), (CELL_PX * random.uniform(1.8, 7, 2)).tolist(), random.choice([0, random.uniform(0, 90)])
    if random.random() < 0.3:
        cv2.ellipse(place, outline, (1,), cv2.FILLED)
    else:
        cv2.fillConvexPoly(place, cv2.boxPoints(outline).astype(np.int32), (1,))
    filled = cv2.resize(place, CELLS, interpolation=cv2.INTER_AREA)
    people = np.where(filled > 0.6, people, np.where((filled < 0.1) | (people == 0), 0, np.nan))
    return cv2.copyTo(image, place.astype(np.uint8), scene.copy()), people, place


def _relit(image: Array, random: Generator) -> Array:
    """In dimmer, hazy or coloured light, or through a softer lens. People can still be seen."""
    if random.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 0.8))
    gain = random.uniform(0.55, 1.2) if random.random() < 0.5 else 1.0
    tint = random.uniform(random.choice([0.15, *[0.85] * 5]), 1, 3)
    haze = random.uniform(0, 150) * max(0.0, 1 - gain) * (gain > 0.65)
    return cv2.transform(image, np.column_stack([np.diag(gain * tint), haze * tint]) / tint.max())


def _labelled(clean: Array, image: Array, hidden: Array, kind: str, people: Array) -> Example:
    measures, detail = CellMeasures.of(image), _detail_levels(CellMeasures.of(clean))
    is_hidden, is_clear, is_plain = (hidden > 0.85) & (kind in DEGRADATIONS), hidden < 0.15, detail < _PLAIN_LEVELS
    cause = np.where(is_hidden, DEGRADATIONS[kind][1] if kind in DEGRADATIONS else 0, plainly_blind(measures))
    if measures.light.std() < _FEATURELESS_LEVELS:  # nothing shows that it is blurred
        cause[cause == Blindness.BLURRED] = Blindness.VEILED
    # A clean sky or wall looks just like a cover, and must not teach that a cover is seen.
    is_known = is_hidden | (is_clear & ~((detail < _FEATURELESS_LEVELS) & (cause == Blindness.NONE)))
    # Plain ground is what must not be taken for smoke, and a hidden crowd is what must not be missed.
    weight = np.where(is_hidden, np.where(people > 0, 2, np.where(is_plain, 0.7, 1.3)), np.where(is_plain, 2.5, 1))
    shows = is_clear | (kind in MILD) | (kind == "smoke" and _detail_levels(measures) > _FAINTEST_CROWD_LEVELS)
    people = np.where(shows | (people == 0), people, np.nan)
    return Example(image, cause.astype(np.int64), (weight * is_known).astype(np.float32), people.astype(np.float32))


def _detail_levels(measures: CellMeasures) -> Array:
    grey = measures.pyramid[1]
    return cv2.blur(measures.max(cv2.absdiff(grey, cv2.blur(grey, (5, 5)))), (3, 3))
