import numpy as np
import pytest

from crowd_nodes.crowd.points.scale import find_at_best_scale
from crowd_nodes.inference.engine import Model
from support.calibrated import painted_model, sizing_model

IMAGE = np.zeros((1280, 1280, 3), np.uint8)


def scene_model(people):
    """Sees each of the (width, score) only at a scale at which they are from 5 to 35 px wide, as `lite` does."""

    def run(batch):
        scores, offset_px, density, sizes = painted_model().run(np.zeros_like(batch))
        for place, (width_px, score) in enumerate(people):
            seen_px = width_px * batch.shape[2] / IMAGE.shape[1]
            scores[0, 2 * place, 0], sizes[0, place, 0] = score * (5 <= seen_px <= 35), seen_px
        return [scores, offset_px, density, sizes]

    return Model(painted_model().info, run)


@pytest.mark.parametrize(
    ("people", "scale", "found"),
    [
        pytest.param([], 1, 0, id="nobody"),
        pytest.param([(12, 0.9)] * 4, 1, 4, id="the best size"),
        pytest.param([(32, 0.9)], 1 / 2, 1, id="one large person"),
        pytest.param([(64, 0.9)] * 2, 1 / 4, 2, id="too near to show at full size"),
        pytest.param([(256, 0.9)], 1 / 16, 1, id="too near for the first copy"),
        pytest.param([(64, 0.9)] + [(8, 0.4)] * 4, 1 / 4, 1, id="faint specks do not hide a near person"),
        pytest.param([(64, 0.9)] + [(8, 0.7)] * 2, 1, 2, id="far people are not given up for a near one"),
        pytest.param([(32, 0.9)] * 2 + [(8, 0.6)], 1, 3, id="shrinking must lose nobody for nothing"),
        pytest.param([(64, 0.5), (8, 0.4)], 1, 1, id="a doubtful shape decides nothing"),
    ],
)
def test_the_scale_suits_the_people(people, scale, found):
    candidates = find_at_best_scale(scene_model(people), IMAGE)
    assert candidates.zoom == pytest.approx(scale)
    assert len(candidates.points) == found


@pytest.mark.parametrize(
    ("person_px", "size", "decoding", "widths"),
    [
        pytest.param(6, (640, 512), {"small_person_px": 8}, [640, 1024], id="small people"),
        pytest.param(6, (1280, 720), {"small_person_px": 8}, [1280, 1632], id="as far as one tile allows"),
        pytest.param(6, (1920, 1080), {"small_person_px": 8}, [1920], id="1080p has no room"),
        pytest.param(9, (640, 512), {"small_person_px": 8}, [640], id="people who are large enough"),
        pytest.param(6, (640, 512), {}, [640], id="a file that was not calibrated for it"),
    ],
)
def test_a_small_image_of_small_people_is_enlarged(person_px, size, decoding, widths):
    model, shown = sizing_model(person_px, size[0], score=0.95, **decoding)
    find_at_best_scale(model, np.zeros((*size[::-1], 3), np.uint8))
    assert shown == widths


@pytest.mark.parametrize(("when_enlarged", "scale", "found"), [(5, 2 ** (2 / 3), 5), (2, 1, 3)])
def test_the_enlarged_image_is_used_only_if_it_shows_more(when_enlarged, scale, found):
    def run(batch):
        scores, *others = painted_model(lambda _: 6).run(np.zeros_like(batch))
        scores[0, 0, : 4 * (when_enlarged if batch.shape[2] > 640 else 3) : 4] = 0.95
        return [scores, *others]

    candidates = find_at_best_scale(Model(painted_model(small_person_px=8).info, run), IMAGE[:640, :640])
    assert (candidates.zoom, len(candidates.points)) == (pytest.approx(scale, abs=0.01), found)


def test_a_texture_that_looks_like_small_people_at_every_smaller_scale_is_no_crowd():
    def run(batch):
        scores, *others = painted_model(lambda _: 12).run(np.zeros_like(batch))
        scores[0, :8:2, :8:2] = 0.8 * (batch.shape[2] < IMAGE.shape[1])
        return [scores, *others]

    assert not len(find_at_best_scale(Model(painted_model().info, run), IMAGE).points)
