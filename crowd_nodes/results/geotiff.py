"""Grids on the map as GeoTIFF, in WGS 84 degrees."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
from PIL import Image, TiffImagePlugin, TiffTags

from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.output import write_whole

_PIXEL_SCALE, _TIE_POINT, _GEO_KEYS, _GDAL_NO_DATA = 33550, 33922, 34735, 42113
# Version 1.1.0 with three keys: a geographic model, pixels that are areas, and EPSG:4326.
_WGS84_KEYS = (1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)


def write_geotiff(path: Path, cells: Array, corner_m: Array, cell_m: float, origin: GeoOrigin) -> None:
    """`cells` is float32 with NaN for no data, or RGBA. Its rows run north from the south-west `corner_m`.

    Degrees are taken as linear in metres round the grid's middle, which is true to 0.1 m over a kilometre.
    """
    size = np.array(cells.shape[1::-1])
    middle, east, north = origin.to_degrees(corner_m + size * cell_m / 2 + np.array([(0, 0), (1, 0), (0, 1)]))
    across_deg, down_deg = (east[1] - middle[1]) % 360 * cell_m, (north[0] - middle[0]) * cell_m
    top_left = middle[1] - across_deg * size[0] / 2, middle[0] + down_deg * size[1] / 2
    fields: dict[int, tuple[int, object]] = {
        _PIXEL_SCALE: (TiffTags.DOUBLE, (float(across_deg), float(down_deg), 0.0)),
        _TIE_POINT: (TiffTags.DOUBLE, (0.0, 0.0, 0.0, *map(float, top_left), 0.0)),
        _GEO_KEYS: (TiffTags.SHORT, _WGS84_KEYS),
    }
    if cells.ndim == 2:
        fields[_GDAL_NO_DATA] = TiffTags.ASCII, "nan"
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for number, (kind, value) in fields.items():
        tags.tagtype[number], tags[number] = kind, value
    picture = Image.fromarray(np.ascontiguousarray(cells[::-1]))
    picture.save(content := io.BytesIO(), "TIFF", tiffinfo=tags, compression="tiff_adobe_deflate")
    write_whole(path, content.getvalue())
