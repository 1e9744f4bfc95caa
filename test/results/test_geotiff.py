import numpy as np
import pytest

from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.results.geotiff import write_geotiff

rasterio = pytest.importorskip("rasterio")


@pytest.mark.parametrize("origin", [GeoOrigin(48.2, 16.37), GeoOrigin(-33.9, -70.6)])
def test_gdal_finds_each_cell_at_its_place_a_kilometre_across(tmp_path, origin):
    cells = np.full((100, 200), np.nan, np.float32)
    cells[99, 0], cells[3, 199] = 1.5, 4
    write_geotiff(tmp_path / "a.tif", cells, np.array([-300, 40]), 5, origin)
    with rasterio.open(tmp_path / "a.tif") as file:
        values = file.read(1, masked=True)
        assert (file.crs.to_epsg(), values.compressed().tolist()) == (4326, [1.5, 4])
        longitude, latitude = file.xy(*np.nonzero(~values.mask))
    places_m = origin.to_metres(np.column_stack([latitude, longitude]))
    np.testing.assert_allclose(places_m, [(-297.5, 537.5), (697.5, 57.5)], atol=0.1)


def test_a_picture_keeps_its_colours_and_its_holes(tmp_path):
    rgba = np.array([[(200, 10, 20, 255), (0, 0, 0, 0)]], np.uint8)
    write_geotiff(tmp_path / "a.tif", rgba, np.zeros(2), 1, GeoOrigin(0, 0))
    with rasterio.open(tmp_path / "a.tif") as file:
        assert (file.read()[:3, 0, 0].tolist(), file.dataset_mask().tolist()) == ([200, 10, 20], [[255, 0]])
