import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from crowd_nodes.common.points import Points
from crowd_nodes.crowd.points.candidates import without_duplicates
from crowd_nodes.crowd.points.format_2 import Sparseness, voted_scores, weaken_rivals
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.inference.engine import Model
from crowd_nodes.inference.info import ModelInfo

RULE = {"strong_score": 0.6, "sparse_density": 3, "crowded_density": 15, "sparse_gain": 0.5}


def merge_duplicates(points, radius_px, soft):
    merged = points[without_duplicates(points, radius_px)]
    return weaken_rivals(merged, radius_px) if soft else merged


@given(st.integers(0, 2**32 - 1), st.integers(0, 60), st.booleans())
def test_merging_leaves_no_two_points_near_and_keeps_the_strongest(seed, count, soft):
    random = np.random.default_rng(seed)
    points = Points.of(random.uniform(0, 40, (count, 2)), random.random(count))
    merged = merge_duplicates(points, 4, soft)
    assert (pdist(merged.xy) > 4).all()
    assert merged.score[:1].tolist() == sorted(points.score)[-1:]
    # So the floor at which a caller asks changes no confident point.
    of_strong = merge_duplicates(points[points.score > 0.5], 4, soft)
    assert np.array_equal(of_strong.xy[of_strong.score > 0.5], merged.xy[merged.score > 0.5])


@pytest.mark.parametrize(("gap_px", "scores"), [(3, [0.9]), (5, [0.9, 0.5]), (6, [0.9, 0.6]), (8, [0.9, 0.8])])
def test_a_rival_weakens_a_point_less_with_distance(gap_px, scores):
    points = Points.of([(gap_px, 0), (0, 0)], [0.8, 0.9])
    assert merge_duplicates(points, 4, soft=True).score.tolist() == pytest.approx(scores)


@pytest.mark.parametrize(("offset_px", "gain"), [(-8, 1), (0, 0.5**0.3)])
def test_only_a_neighbour_that_points_at_the_same_place_votes(offset_px, gain):
    score, offsets = np.zeros((3, 3)), np.zeros((2, 3, 3))
    score[0, 0] = score[0, 2] = 0.6
    offsets[0, 0, 2] = offset_px
    assert voted_scores(score, offsets, (np.array([0]), np.array([0])), 4, 4) == pytest.approx([0.6 * gain])


def test_votes_depend_on_neither_the_floor_nor_the_tiles(monkeypatch):
    def run(batch):
        cells = batch[:, ::4, ::4].astype(np.float32) / 255
        return [cells[..., 0] ** 6, 12 * np.moveaxis(cells[..., 1:], 3, 1) - 6, cells[:, ::2, ::2, 0]]

    model = Model(ModelInfo("points", 0.5, {"spacing_px": 4, "merge_radius_px": 4, "soft_merge": 1}, {}), run)
    image = np.random.default_rng(0).integers(0, 256, (128, 256, 3), np.uint8)

    def confident(floor):
        points = Localizer(LocalizerSettings(), model).locate(image, floor).points
        return sorted(np.column_stack([points.xy, points.score])[points.score >= 0.5].tolist())

    whole = confident(0.01)
    monkeypatch.setattr("crowd_nodes.crowd.points.candidates.TILE_PX", (64, 64))
    assert len(whole) > 50
    assert confident(0.5) == whole


@pytest.mark.parametrize(("strong", "gain"), [(0, 0.5), (6, 0.5), (14, 0.75), (30, 1), (500, 1)])
def test_only_strong_points_make_a_frame_crowded(strong, gain):
    points = Points.of(np.zeros((strong + 100, 2)), [0.8] * strong + [0.4] * 100)
    np.testing.assert_allclose(Sparseness.of(RULE).apply(points, megapixels=2).score, gain * points.score, rtol=1e-6)


@pytest.mark.parametrize(("strong", "gain"), [(0, 0.3), (2, 0.4), (6, 0.5), (30, 1)])
def test_a_frame_that_looks_empty_is_the_strictest(strong, gain):
    points = Points.of(np.zeros((strong + 1, 2)), [0.8] * strong + [0.5])
    assert Sparseness.of(RULE | {"empty_gain": 0.3}).apply(points, 2).score[-1] == pytest.approx(0.5 * gain)


@pytest.mark.parametrize(("mapped_people", "gain"), [(0, 0.5), (30, 0.5), (45, 0.75), (60, 1), (900, 1)])
def test_a_faint_crowd_that_the_density_map_sees_is_not_taken_for_clutter(mapped_people, gain):
    points = Points.of(np.zeros((100, 2)), [0.4] * 100)
    assert Sparseness.of(RULE | {"mapped_density": 30}).apply(points, 2, mapped_people).score == pytest.approx(
        0.4 * gain
    )
    assert Sparseness.of(RULE).apply(points, 2, mapped_people).score == pytest.approx(0.2)


def test_a_model_without_the_rule_has_none():
    assert Sparseness.of({"spacing_px": 4, "merge_radius_px": 4}) is None
