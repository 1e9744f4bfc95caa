import numpy as np
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points import candidates as module
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from support.dots import dot_scene, write_dot_model


@pytest.fixture
def localizer(tmp_path):
    return Localizer(LocalizerSettings(model=write_dot_model(tmp_path / "dots.onnx")))


@pytest.mark.parametrize("size", [(16, 16), (161, 123), (1080, 1920), (3840, 2160), (5000, 40)])
def test_every_person_is_found_once_at_any_size(localizer, size):
    # A lattice this fine puts people on both sides of every seam between tiles.
    dots = [(x, y) for x in range(2, size[0] - 1, 12) for y in range(2, size[1] - 1, 12)]
    image = dot_scene(*size, dots)
    found = localizer.locate(image, localizer.threshold)
    assert sorted(map(tuple, found.points.xy.tolist())) == dots
    rows, columns = size[1] // 8, size[0] // 8
    expected = image[: rows * 8, : columns * 8, 2].reshape(rows, 8, columns, 8).mean(axis=(1, 3)) / 255
    np.testing.assert_allclose(found.density[:rows, :columns], expected, atol=1e-4)


def test_tiles_bound_what_the_network_is_given(localizer):
    shapes, run = [], localizer.model.run
    spy = module.Model(localizer.model.info, lambda batch: shapes.append(batch.shape[1:3]) or run(batch))
    Localizer(LocalizerSettings(), spy).locate(np.zeros((2160, 3840, 3), np.uint8))
    assert len(shapes) == 4
    assert max(height * width for height, width in shapes) < 1.06 * 1920 * 1088


def test_too_many_candidates_are_refused(localizer, monkeypatch):
    monkeypatch.setattr(module, "MAX_CANDIDATES", 100)
    with pytest.raises(InputError, match="raise the threshold"):
        localizer.locate(np.full((64, 64, 3), 255, np.uint8))
