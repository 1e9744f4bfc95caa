"""The report's map: peak density over the flight's own pictures, with the zones, a scale and north."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
import shapely

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.density import DensityGrid
from crowd_nodes.crowd.mapping.mapper import Mapper
from crowd_nodes.results.draw.density_map import CLASS_COLOURS, UNKNOWN_COLOUR, density_classes, density_picture
from crowd_nodes.results.draw.mosaic import Mosaic
from crowd_nodes.results.report.charts import Axis, round_step, svg_path
from crowd_nodes.results.report.collect import data_url
from crowd_nodes.results.report.page import Report

_WIDTH, _MAX_HEIGHT = 884, 620
_PICTURE_PX = 1600
# For each class of density, and last for unseen ground. The pictures show through, most where few people were.
_OPACITY = np.array([0, 110, 140, 160, 190, 200, 210, 225], np.uint8)


def add_ground_map(report: Report, grid: DensityGrid, mapper: Mapper, mosaic: Mosaic, densest_m: Array | None) -> None:
    levels = mapper.settings.levels
    classes, floors = density_classes(grid.per_m2, levels)
    size_m = np.array(classes.shape[::-1]) * grid.cell_m
    width, height = (size_m * min(_WIDTH / size_m[0], _MAX_HEIGHT / size_m[1])).round(1)
    (west, south), (east, north) = grid.corner_m, grid.corner_m + size_m
    x, y = Axis("east (m)", west, east, 56, 56 + width), Axis("north (m)", south, north, 12 + height, 12)
    names = [f"under {floors[1]:g}", *(f"from {floor:g}" for floor in floors[1:])]
    legend = [*zip(CLASS_COLOURS, names, strict=True), (UNKNOWN_COLOUR, "not seen")]
    density, layers = density_picture(grid.per_m2, levels), []
    if not mosaic.is_empty:
        layers.append(
            data_url(
                _on_grey(mosaic.north_up(grid.corner_m, size_m, _PICTURE_PX)), "jpeg", cv2.IMWRITE_JPEG_QUALITY, 82
            )
        )
        density, legend = np.dstack([density, _OPACITY[classes[::-1]]]), legend[1:]
    scale_m = round_step(size_m[0] / 10)
    report.section(
        "ground_map",
        "Peak density",
        x=x,
        y=y,
        layers=[*layers, data_url(density, "png")],
        outlines=list(_outlines(mapper.placed_zones, x, y)),
        densest=None if densest_m is None else (x.place(densest_m[0]), y.place(densest_m[1])),
        scale=(round(scale_m * width / size_m[0], 1), f"{scale_m:g} m"),
        # Without an origin the heading may be unknown, and the top of the map is then only "ahead".
        has_north=mapper.origin is not None,
        legend=legend,
        caption=f"The highest density of each {grid.cell_m:g} m cell at any time, in persons/m². Ring: the peak.",
    )


def _on_grey(bgra: Array) -> Array:
    return np.where(
        bgra[..., 3:] == 255, bgra[..., :3], np.frombuffer(bytes.fromhex(UNKNOWN_COLOUR[1:]), np.uint8)[::-1]
    )


def _outlines(zones: list[Zone], x: Axis, y: Axis) -> Iterator[dict[str, object]]:
    for zone in zones:
        edge = zone.outline.intersection(shapely.box(x.low, y.low, x.high, y.high))
        if not edge.is_empty:
            strokes = (shapely.get_coordinates(part) for part in shapely.get_parts(edge))
            path = "".join(svg_path(x.place(stroke[:, 0]), y.place(stroke[:, 1])) for stroke in strokes)
            left, _, right, top = edge.bounds
            yield {
                "name": zone.name,
                "path": path,
                "x": x.place((left + right) / 2),
                "y": max(y.place(top) - 6, y.end + 14),
            }
