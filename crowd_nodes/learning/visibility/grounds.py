"""Clean pictures with no dense crowd in them: parts of photographs, and drawn ground."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from crowd_nodes.common.frame import Array
from crowd_nodes.common.small_copy import halved
from crowd_nodes.datasets.draws import log_uniform
from crowd_nodes.datasets.simulator.textures import mottle
from crowd_nodes.learning.data.crops import Window, turn
from crowd_nodes.learning.data.photometry import coarsened
from crowd_nodes.learning.data.terrain import draw_terrain
from crowd_nodes.media.visibility.features import CELL_PX

SIDE_PX = 256
CELLS = (SIDE_PX // CELL_PX,) * 2
_DRAWN_SHARE, _COARSENED_SHARE, _SANDY_SHARE = 0.19, 0.06, 0.3
_PLAIN_SPREAD_LEVELS = 28
_PATCHWORK_SHARE = 0.65
_PLACES = np.dstack(np.meshgrid(*[np.arange(2 * SIDE_PX, dtype=np.int16)] * 2))


def ground(scenes: Sequence[Array], random: Generator) -> Array:
    """A square of `SIDE_PX`. Plain and busy places are chosen most, as they look like smoke and like a crowd."""
    if random.random() < _DRAWN_SHARE:
        return (_grain, _lawn, _court, _blocks, _paving, _speckle, _terrain, _trodden)[random.integers(8)](random)
    scene = scenes[int(random.integers(len(scenes)))]
    scale = random.choice([1, 1, 1, log_uniform(random, 0.3, 1), random.uniform(1.1, 1.6)])
    centres = (random.uniform(0.1, 0.9, (4, 2)) * scene.shape[1::-1]).tolist()
    centres.sort(key=lambda xy: cv2.meanStdDev(cv2.getRectSubPix(scene, (48, 48), xy))[1].sum())
    image = square_of(scene, np.array(centres[random.choice([0, 0, 1, 2, 3, 3])]), scale, random).pixels(scene, None)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    if grey.std() < _PLAIN_SPREAD_LEVELS and random.random() < _SANDY_SHARE:
        image = _in_sand_colour(grey - grey.mean(), random)
    return coarsened(image, random) if random.random() < _COARSENED_SHARE else image


def square_of(image: Array, centre_xy: Array, scale: float, random: Generator) -> Window:
    """Most are not turned, and keep to whole pixels: interpolating would soften them."""
    linear = scale * turn(random.uniform(0, np.pi) * (random.random() < 0.2))
    window = Window(linear, centre_xy.round(), np.full(2, SIDE_PX / 2), SIDE_PX, SIDE_PX)
    window.keep_inside(image.shape[1::-1])
    window.shift = window.shift.round()
    return window


def tiled(twice: Array, random: Generator) -> Array:
    """Fills a square with a small picture that is given at twice its size: mirrored, repeated, or as a patchwork.

    Ground and crowds both go through this, or else the network would take any repeated pattern for a crowd.
    """
    size, block_px = (2 * SIDE_PX,) * 2, max(round(len(twice) * random.uniform(0.5, 1)), 4)
    is_patchwork = random.random() < _PATCHWORK_SHARE
    shifts = random.integers(2 * len(twice), size=(2 * SIDE_PX // block_px + 1 if is_patchwork else 1,) * 2 + (2,))
    places = _PLACES + cv2.resize(shifts.astype(np.int16), size, interpolation=cv2.INTER_NEAREST)
    border = cv2.BORDER_WRAP if not is_patchwork and random.random() < 0.4 else cv2.BORDER_REFLECT
    side_px = 2 * SIDE_PX + 2 * len(twice)
    sheet = cv2.copyMakeBorder(twice, 0, side_px - len(twice), 0, side_px - twice.shape[1], border)
    return halved(cv2.remap(sheet, places, None, cv2.INTER_NEAREST))


def tiled_ground(scenes: Sequence[Array], random: Generator) -> Array:
    side_px, scale = round(log_uniform(random, 20, 160)), log_uniform(random, 0.5, 1)
    piece = ground(scenes, random)[-side_px:, -side_px:]
    return tiled(cv2.resize(piece, None, fx=2 * scale, fy=2 * scale, interpolation=cv2.INTER_LANCZOS4), random)


def _terrain(random: Generator) -> Array:
    return draw_terrain(random, SIDE_PX)


def _grain(random: Generator) -> Array:
    """Sand, soil, grass or tarmac, with nothing on it."""
    grain = mottle(random, SIDE_PX, SIDE_PX, 1.5) + random.uniform(0, 1) * random.normal(size=(SIDE_PX, SIDE_PX))
    red = random.uniform(50, 200)
    blue, green = random.uniform(0.5, 1.05 if red < 140 else 0.85), random.uniform(0.85, 1.5 if red < 120 else 1)
    light = red * (1 + random.uniform(max(0.02, 2 / red), 0.1) * grain[..., None])
    return np.asarray(np.clip(light * (blue, green, 1), 0, 255), np.uint8)


def _trodden(random: Generator) -> Array:
    """Sand with hollows and ripples under a low sun, smooth in some places and rough in others."""
    side_px = round(SIDE_PX / log_uniform(random, 1.5, 7))
    height = random.normal(size=(round(side_px * random.uniform(0.5, 1)), side_px))
    height = np.tanh(cv2.resize(height, (SIDE_PX,) * 2, interpolation=cv2.INTER_CUBIC) * random.uniform(0.3, 2))
    slope = np.tensordot(random.normal(size=2), np.gradient(height), 1)
    roughness = log_uniform(random, 1.5, 20) * np.exp(random.uniform(0, 0.7) * mottle(random, SIDE_PX, SIDE_PX, 40))
    grain = random.uniform(1, 4) * (mottle(random, SIDE_PX, SIDE_PX, 1.5) + random.normal(size=height.shape))
    return _in_sand_colour(roughness * slope / slope.std() + grain, random)


def _in_sand_colour(relief_levels: Array, random: Generator) -> Array:
    """From grey to ochre, with paler patches where it is dry or salty."""
    paleness = 1 + np.tanh(mottle(random, SIDE_PX, SIDE_PX, log_uniform(random, 2, 30)) + random.normal(-0.5, 1))
    paleness = random.uniform(0, 0.4) * paleness + random.uniform(0, 0.02) * relief_levels
    blue = random.uniform(0.45, 0.9) ** np.clip(1 - paleness, 0, 1.5)
    colour = np.dstack([blue, blue ** random.uniform(0.3, 0.55), np.ones_like(blue)])
    light = random.uniform(105, 205) + relief_levels + random.uniform(0, 30) * paleness
    return np.asarray(np.clip(light[..., None] * colour, 0, 255), np.uint8)


def _lawn(random: Generator) -> Array:
    """Mown grass, which from the air has less grain than any other ground."""
    grain = mottle(random, SIDE_PX, SIDE_PX, 1.5) + random.uniform(0.3, 1) * random.normal(size=(SIDE_PX, SIDE_PX))
    colour = random.uniform(90, 190) * random.uniform((0.35, 1, 0.6), (0.65, 1, 0.92))
    return np.asarray(np.clip(colour * (1 + random.uniform(0.01, 0.03) * grain[..., None]), 0, 255), np.uint8)


def _court(random: Generator) -> Array:
    """Paint as vivid as a flare's smoke. Its lines are far brighter than anything shows through smoke."""
    paint = random.uniform(0.1, 1, 3) ** 2
    grain = random.normal(0, random.uniform(2, 7), (SIDE_PX, SIDE_PX, 1))
    image = np.clip(random.uniform(120, 240) * paint / paint.max() + grain, 0, 255).astype(np.uint8)
    line_px, white = random.integers(1, 4), random.integers(215, 256)
    for lines in (image, image.swapaxes(0, 1)):
        lines[(np.arange(SIDE_PX) + random.integers(99)) % random.integers(45, 130) < line_px] = white
    return np.asarray(image)


def _blocks(random: Generator) -> Array:
    """The sharp blocks of a simulator's walls."""
    block_px, low = int(2 ** random.uniform(1, 5)), random.integers(0, 110)
    shape = (SIDE_PX // block_px + 1,) * 2 + (random.choice([1, 3]),)
    cells = random.integers(low, random.integers(low + 50, 256), shape).astype(np.uint8) * np.ones(3, np.uint8)
    interpolation = cv2.INTER_CUBIC if block_px < 5 and random.random() < 0.5 else cv2.INTER_NEAREST
    return cv2.resize(cells, None, fx=block_px, fy=block_px, interpolation=interpolation)[:SIDE_PX, :SIDE_PX]


def _paving(random: Generator) -> Array:
    """Slabs of two colours at random or as a chessboard, or slabs of nearly one colour with joints between them."""
    slab_px, kind = round(2 ** random.uniform(1, 5)), random.integers(3)
    rows, columns = np.indices((2 * SIDE_PX,) * 2)
    shades = random.random((2 * SIDE_PX // slab_px + 1,) * 2)[rows // slab_px, columns // slab_px]
    joints = (rows % slab_px == 0) | (columns % (slab_px * random.integers(1, 3)) == 0)
    light = (shades > 0.5, (rows // slab_px + columns // slab_px) % 2, ~joints * (1 - 0.3 * shades))[kind]
    dark = random.uniform(0, 130)
    tint = random.uniform(0.7, 1, 3) if random.random() < 0.5 else np.ones(3)
    image = np.clip((dark + random.uniform(25, 180) * light[..., None]) * tint, 0, 255).astype(np.uint8)
    rotation = cv2.getRotationMatrix2D((SIDE_PX, SIDE_PX), random.choice([0, random.uniform(0, 90)]), 1)
    return halved(cv2.warpAffine(image, rotation, image.shape[:2], borderMode=cv2.BORDER_REFLECT))


def _speckle(random: Generator) -> Array:
    """Grey or coloured noise on plain ground, in soft grains or in blocks."""
    side_px = round(SIDE_PX / 2 ** max(random.uniform(-1, 3), 0))
    noise = random.standard_normal((side_px, side_px, random.choice([1, 3]))) * 3 * 9 ** random.random()
    image = np.clip(random.uniform(70, 170) * random.uniform(0.7, 1, 3) + noise, 0, 255).astype(np.uint8)
    return cv2.resize(image, (SIDE_PX,) * 2, interpolation=random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
