"""An image in, a point on every head out."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, check_image_size
from crowd_nodes.common.points import Points
from crowd_nodes.common.settings import setting
from crowd_nodes.crowd.points.merging import MOST_VOTE_GAIN, merge_duplicates, voted_scores
from crowd_nodes.crowd.points.sparseness import Sparseness
from crowd_nodes.inference.catalog import model_path
from crowd_nodes.inference.engine import EngineSettings, Model, Session
from crowd_nodes.inference.info import SIDE_MULTIPLE_PX

DENSITY_STRIDE = 8
MAX_CANDIDATES = 2_000_000
WEAK_SHARE = 0.5  # of the threshold: points from here on may continue a track
# A tile owns at most TILE_PX (width, height), so 1080p is one tile and 4K is four, and sees MARGIN_PX more all round.
TILE_PX = (1920, 1088)
MARGIN_PX = 32


@dataclass(frozen=True)
class LocalizerSettings(EngineSettings):
    model: str = setting("lite", "A shipped model's name, or an ONNX file from `crowd-nodes train points`.")


@dataclass(frozen=True, eq=False)
class Localization:
    """`points` fall in score, and include weak ones under the threshold. `density` is persons an 8x8 cell."""

    points: Points
    density: Array


class Localizer:
    """PDNet, with tiles that bound its memory. `model` stands in for the one that the settings name."""

    def __init__(self, settings: LocalizerSettings, model: Model | None = None) -> None:
        self.model = model or Session(model_path(settings.model), settings).as_model("points")
        self.threshold = settings.threshold_or(self.model.info.threshold)
        decoding = self.model.info.decoding
        self._sparseness = Sparseness.of(decoding)
        self._radius_px, self._soft = decoding["merge_radius_px"], bool(decoding.get("soft_merge"))

    def locate(self, image: Array, floor: float | None = None) -> Localization:
        """Find the points that score `floor` or more; by default, half the threshold."""
        height, width = image.shape[:2]
        check_image_size(width, height, "image")
        floor = WEAK_SHARE * self.threshold if floor is None else floor
        least = min(floor, self._sparseness.strong_score) if self._sparseness else floor
        density = np.zeros((math.ceil(height / DENSITY_STRIDE), math.ceil(width / DENSITY_STRIDE)), np.float32)
        tile_width, tile_height = TILE_PX if width >= height else TILE_PX[::-1]
        found: list[Array] = []
        for rows, columns in itertools.product(_spans(height, tile_height), _spans(width, tile_width)):
            found.append(self._run_tile(image, rows, columns, least, density))
            if sum(map(len, found)) > MAX_CANDIDATES:
                raise InputError(f"more than {MAX_CANDIDATES:,} candidate points in one image: raise the threshold")
        candidates = np.concatenate(found)
        points = Points.of(np.clip(candidates[:, :2], 0, (width - 1, height - 1)), candidates[:, 2])
        points = merge_duplicates(points, self._radius_px, self._soft)
        if self._sparseness:
            points = self._sparseness.apply(points, width * height / 1e6, float(density.sum()))
        return Localization(points[points.score >= floor], density)

    def _run_tile(self, image: Array, rows: slice, columns: slice, floor: float, density: Array) -> Array:
        """Rows of x, y and score from the reference points that this tile owns. Fills its part of `density`."""
        top, left = max(rows.start - MARGIN_PX, 0), max(columns.start - MARGIN_PX, 0)
        score, offset_px, tile_density, *_ = self.model.run_padded(
            image[top : rows.stop + MARGIN_PX, left : columns.stop + MARGIN_PX]
        )
        density[_cells(rows, 0, DENSITY_STRIDE), _cells(columns, 0, DENSITY_STRIDE)] = tile_density[
            _cells(rows, top, DENSITY_STRIDE), _cells(columns, left, DENSITY_STRIDE)
        ]
        spacing = int(self.model.info.decoding["spacing_px"])
        owned = _cells(rows, top, spacing), _cells(columns, left, spacing)
        row, column = np.nonzero(score[owned] >= (floor / MOST_VOTE_GAIN if self._soft else floor))
        row, column = hit = row + owned[0].start, column + owned[1].start
        x = left + (column + 0.5) * spacing + offset_px[0][hit]
        y = top + (row + 0.5) * spacing + offset_px[1][hit]
        scores = voted_scores(score, offset_px, hit, spacing, self._radius_px) if self._soft else score[hit]
        return np.column_stack([x, y, scores])[scores >= floor]


def _spans(length: int, most: int) -> list[slice]:
    """Equal parts that start on the network's grid, so that a tile computes what the whole image would."""
    step = math.ceil(length / math.ceil(length / most) / SIDE_MULTIPLE_PX) * SIDE_MULTIPLE_PX
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _cells(span: slice, origin: int, stride: int) -> slice:
    return slice((span.start - origin) // stride, math.ceil((span.stop - origin) / stride))
