"""Runs PDNet on an image, in tiles that bound its memory, and collects the places that may be people."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.format_2 import MOST_VOTE_GAIN, voted_scores
from crowd_nodes.inference.engine import Model
from crowd_nodes.inference.info import SIDE_MULTIPLE_PX
from crowd_nodes.media.resizing import rescale

DENSITY_STRIDE = 8
MAX_CANDIDATES = 2_000_000
# A tile owns at most TILE_PX (width, height), so 1080p is one tile and 4K is four, and sees MARGIN_PX more all round.
TILE_PX = (1920, 1088)
MARGIN_PX = 32


@dataclass(frozen=True, eq=False)
class Candidates:
    """What the network gives, in the pixels that it saw: those of the image, times the x and y of `zoom`.

    `points` have the network's own scores, strongest first, and no duplicates. `person_px` is the width of the person
    at each, or NaN if the network does not tell. `density` is persons per 8x8 cell.
    """

    points: Points
    person_px: Array
    density: Array
    zoom: Array

    @property
    def image_xy(self) -> Array:
        return np.asarray(self.points.xy / self.zoom, np.float32)


def find_candidates(model: Model, image: Array, least_score: float, scale: float = 1.0) -> Candidates:
    check_image_size(image.shape[1], image.shape[0], "image")
    image, zoom = (image, np.ones(2)) if scale == 1 else rescale(image, scale)
    height, width = image.shape[:2]
    density = np.zeros((math.ceil(height / DENSITY_STRIDE), math.ceil(width / DENSITY_STRIDE)), np.float32)
    tile_width, tile_height = TILE_PX if width >= height else TILE_PX[::-1]
    found: list[Array] = []
    for rows, columns in itertools.product(_spans(height, tile_height), _spans(width, tile_width)):
        found.append(_run_tile(model, image, rows, columns, least_score, density))
        if sum(map(len, found)) > MAX_CANDIDATES:
            raise InputError(f"more than {MAX_CANDIDATES:,} candidate points in one image: raise the threshold")
    table = np.concatenate(found)
    points = Points.of(np.clip(table[:, :2], 0, (width - 1, height - 1)), table[:, 2])
    kept = without_duplicates(points, model.info.decoding["merge_radius_px"])
    return Candidates(points[kept], table[kept, 3], density, zoom)


def without_duplicates(points: Points, radius_px: float) -> Array:
    """The rows, by falling score, of the points that have no stronger one within the radius."""
    order = np.argsort(-points.score, kind="stable")
    pairs = cKDTree(points.xy[order], balanced_tree=False).query_pairs(radius_px, output_type="ndarray")
    return np.delete(order, pairs[:, 1])


def _run_tile(model: Model, image: Array, rows: slice, columns: slice, floor: float, density: Array) -> Array:
    """Rows of x, y, score and size from the reference points that this tile owns. Fills its part of `density`."""
    top, left = max(rows.start - MARGIN_PX, 0), max(columns.start - MARGIN_PX, 0)
    score, offset_px, tile_density, *sizes = model.run_padded(
        image[top : rows.stop + MARGIN_PX, left : columns.stop + MARGIN_PX]
    )
    density[_cells(rows, 0, DENSITY_STRIDE), _cells(columns, 0, DENSITY_STRIDE)] = tile_density[
        _cells(rows, top, DENSITY_STRIDE), _cells(columns, left, DENSITY_STRIDE)
    ]
    decoding = model.info.decoding
    spacing, votes = int(decoding["spacing_px"]), decoding.get("soft_merge")
    owned = _cells(rows, top, spacing), _cells(columns, left, spacing)
    row, column = np.nonzero(score[owned] >= (floor / MOST_VOTE_GAIN if votes else floor))
    row, column = hit = row + owned[0].start, column + owned[1].start
    x = left + (column + 0.5) * spacing + offset_px[0][hit]
    y = top + (row + 0.5) * spacing + offset_px[1][hit]
    scores = voted_scores(score, offset_px, hit, spacing, decoding["merge_radius_px"]) if votes else score[hit]
    per_cell = DENSITY_STRIDE // spacing
    person_px = sizes[0][row // per_cell, column // per_cell] if sizes else np.full(len(x), np.nan)
    return np.column_stack([x, y, scores, person_px])[scores >= floor]


def _spans(length: int, most: int) -> list[slice]:
    """Equal parts that start on the network's grid, so that a tile computes what the whole image would."""
    step = math.ceil(length / math.ceil(length / most) / SIDE_MULTIPLE_PX) * SIDE_MULTIPLE_PX
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _cells(span: slice, origin: int, stride: int) -> slice:
    return slice((span.start - origin) // stride, math.ceil((span.stop - origin) / stride))
