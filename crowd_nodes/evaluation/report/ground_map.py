"""The report's map of peak density, with the zones on it."""

from __future__ import annotations

import numpy as np
import shapely

from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.density import DensityGrid, density_classes
from crowd_nodes.evaluation.report.charts import Axis, svg_path
from crowd_nodes.evaluation.report.collect import data_url
from crowd_nodes.evaluation.report.page import Report

_CLASS_COLOURS = ("#1d2738", "#2c5282", "#3d8fc0", "#6fd0b0", "#f6d743", "#f28c28", "#e5303a")
_UNKNOWN_COLOUR = "#9aa1ad"
_WIDTH, _MAX_HEIGHT = 884, 620


def add_ground_map(report: Report, grid: DensityGrid, zones: list[Zone], levels: tuple[float, ...]) -> None:
    classes, floors = density_classes(grid, levels)
    # Class -1 is the last colour.
    palette = np.array([list(bytes.fromhex(colour[1:]))[::-1] for colour in (*_CLASS_COLOURS, _UNKNOWN_COLOUR)])
    size_m = np.array(classes.shape[::-1]) * grid.cell_m
    width, height = (size_m * min(_WIDTH / size_m[0], _MAX_HEIGHT / size_m[1])).round(1)
    (west, south), (east, north) = grid.corner_m, grid.corner_m + size_m
    x, y = Axis("east (m)", west, east, 56, 56 + width), Axis("north (m)", south, north, 12 + height, 12)
    outlines = []
    for zone in zones:
        edge = (zone.shape if zone.is_line else zone.shape.boundary).intersection(shapely.box(west, south, east, north))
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
        url=data_url(palette.astype(np.uint8)[classes[::-1]], "png"),
        outlines=outlines,
        legend=[*zip(_CLASS_COLOURS, names, strict=True), (_UNKNOWN_COLOUR, "not seen")],
        caption=f"The highest density of each {grid.cell_m:g} m cell at any time, in persons/m².",
    )
