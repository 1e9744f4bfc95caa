"""The report's map of peak density, with the zones on it."""

from __future__ import annotations

import numpy as np
import shapely

from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.density import DensityGrid
from crowd_nodes.results.draw.density_map import CLASS_COLOURS, UNKNOWN_COLOUR, density_classes, density_picture
from crowd_nodes.results.report.charts import Axis, svg_path
from crowd_nodes.results.report.collect import data_url
from crowd_nodes.results.report.page import Report

_WIDTH, _MAX_HEIGHT = 884, 620


def add_ground_map(report: Report, grid: DensityGrid, zones: list[Zone], levels: tuple[float, ...]) -> None:
    classes, floors = density_classes(grid.per_m2, levels)
    size_m = np.array(classes.shape[::-1]) * grid.cell_m
    width, height = (size_m * min(_WIDTH / size_m[0], _MAX_HEIGHT / size_m[1])).round(1)
    (west, south), (east, north) = grid.corner_m, grid.corner_m + size_m
    x, y = Axis("east (m)", west, east, 56, 56 + width), Axis("north (m)", south, north, 12 + height, 12)
    outlines = []
    for zone in zones:
        edge = zone.outline.intersection(shapely.box(west, south, east, north))
        if not edge.is_empty:
            strokes = (shapely.get_coordinates(part) for part in shapely.get_parts(edge))
            path = "".join(svg_path(x.place(stroke[:, 0]), y.place(stroke[:, 1])) for stroke in strokes)
            left, _, right, top = edge.bounds
            label = {"x": x.place((left + right) / 2), "y": max(y.place(top) - 6, y.end + 14)}
            outlines.append({"name": zone.name, "path": path, **label})
    names = [f"under {floors[1]:g}", *(f"from {floor:g}" for floor in floors[1:])]
    report.section(
        "ground_map",
        "Peak density",
        x=x,
        y=y,
        url=data_url(density_picture(grid.per_m2, levels), "png"),
        outlines=outlines,
        legend=[*zip(CLASS_COLOURS, names, strict=True), (UNKNOWN_COLOUR, "not seen")],
        caption=f"The highest density of each {grid.cell_m:g} m cell at any time, in persons/m².",
    )
