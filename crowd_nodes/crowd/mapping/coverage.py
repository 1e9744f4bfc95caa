"""Which ground one frame shows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.frame import Array
from crowd_nodes.media.visibility.regions import Blindness, Visibility


@dataclass(frozen=True, eq=False)
class Coverage:
    """The ground in view, and the parts of it on which people could not be seen, by cause."""

    footprint: BaseGeometry
    blind: dict[Blindness, BaseGeometry] = field(default_factory=dict)

    @classmethod
    def of(cls, footprint: BaseGeometry, visibility: Visibility | None, to_map: Callable[[Array], Array]) -> Coverage:
        """`to_map` must give a place for every pixel, also for one above the horizon."""
        if visibility is None:
            return cls(footprint)
        causes = [Blindness(cause) for cause in np.unique(visibility.cells) if cause]
        return cls(footprint, {cause: _ground_under(visibility, cause, to_map) for cause in causes})

    def unseen(self, shape: BaseGeometry) -> dict[Blindness, float]:
        """How much of a shape's area, or of a line's length, is hidden by each cause. NONE is what is out of view."""
        in_view = shape.intersection(self.footprint)
        measure = shapely.area if shape.area else shapely.length
        hidden = {cause: float(measure(in_view.intersection(part))) for cause, part in self.blind.items()}
        return {Blindness.NONE: float(measure(shape) - measure(in_view))} | hidden


def _ground_under(visibility: Visibility, cause: Blindness, to_map: Callable[[Array], Array]) -> BaseGeometry:
    steps = np.diff((visibility.cells == cause).astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    cells = shapely.union_all(shapely.box(starts, rows, ends, rows + 1))
    cell_px = np.array([visibility.width, visibility.height]) / visibility.cells.shape[::-1]
    # Short sides follow a lens's distortion and the rim of the range.
    outline = shapely.segmentize(cells, visibility.cells.shape[1] / 16)
    ground: BaseGeometry = shapely.make_valid(
        shapely.transform(outline, lambda corners: to_map(corners * cell_px - 0.5))
    )
    return ground.buffer(0)  # drops the lines into which cells above the horizon collapse
