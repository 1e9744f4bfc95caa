import cv2
import numpy as np
import pytest

from crowd_nodes.calibration.rig import RectifiedRig
from crowd_nodes.common.boxes import Boxes, Verdict, box_intersection
from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.simulator.exhibits import BACKINGS, OCCLUDERS, PRINTS, Case
from crowd_nodes.datasets.simulator.portraits import cut_out_walkers
from crowd_nodes.datasets.simulator.render import SensorSettings
from crowd_nodes.datasets.simulator.scenes import SceneSettings, count_pairs, draw_cases, render_cases, render_scenes
from crowd_nodes.datasets.simulator.showcase import Showcase
from crowd_nodes.samples import PLAZA_CLIP
from crowd_nodes.stereo.verifier import Verifier, VerifierSettings
from support.stereo_scenes import RIG

SMALL = RectifiedRig(320, 120, 160.0, 159.5, 59.5, 0.3)


def test_cases_are_balanced_even_in_distance_and_of_every_kind():
    cases = draw_cases(SceneSettings(targets=400))
    bodies = [case for case in cases if case.kind == "body"]
    assert np.histogram([case.distance_m for case in bodies], 5, (2, 12))[0].tolist() == [40] * 5
    assert {word for case in cases for word in case.name.split("+")} == {
        "body",
        "plain",
        *PRINTS,
        *BACKINGS,
        *OCCLUDERS,
    }
    assert 55 < max(abs(case.yaw_deg) for case in cases) <= 60


def test_a_seed_fixes_the_pixels():
    first, again, other = (next(render_scenes(SMALL, SceneSettings(targets=3, seed=seed))) for seed in (4, 4, 5))
    assert np.array_equal(first.right, again.right)
    assert not np.array_equal(first.right, other.right)


def test_every_target_is_rendered_and_none_hides_another():
    settings = SceneSettings(targets=25)
    pairs = list(render_scenes(SMALL, settings))
    assert len(pairs) == count_pairs(SMALL, settings) < 25
    assert sum(len(pair.targets) for pair in pairs) == 25
    for pair in pairs:
        assert not np.triu(box_intersection(pair.targets.xyxy, pair.targets.xyxy), 1).any()


def _render(kind, **sensor):
    clean = SensorSettings(**{"noise": 0, "exposure": 0, "row_error": 0, **sensor})
    return next(render_cases(RIG, [Case(kind, 4.0)], clean))


@pytest.mark.parametrize(("kind", "least_m", "most_m"), [("poster", 0, 0.012), ("body", 0.02, 0.15)])
def test_an_independent_matcher_finds_the_labelled_distance_and_relief(kind, least_m, most_m):
    pair = _render(kind)
    padded = (np.pad(image, ((0, 0), (80, 0), (0, 0))) for image in (pair.left, pair.right))
    disparity_px = cv2.StereoSGBM.create(0, 80, 5).compute(*padded)[:, 80:] / 16
    x1, y1, x2, y2 = pair.targets.xyxy[0].astype(int)
    y, x = np.mgrid[y1 + 60 : y2 - 60, x1 + 25 : x2 - 25].reshape(2, -1)
    xyz_m = RIG.triangulate(np.column_stack([x, y]), disparity_px[y, x])
    xyz_m = xyz_m[np.abs(np.linalg.norm(xyz_m, axis=1) - pair.targets.distance_m[0]) < 0.4]
    assert len(xyz_m) > 0.6 * len(x)
    assert least_m <= 1.48 * np.median(np.abs(_off_plane(xyz_m))) < most_m


def _off_plane(xyz_m):
    centred = xyz_m - xyz_m.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][-1]


def test_noise_has_the_stated_size_in_grey():
    clean, noisy = (cv2.cvtColor(_render("poster", noise=noise).left, cv2.COLOR_BGR2GRAY) for noise in (0, 2))
    assert (noisy.astype(float) - clean).std() == pytest.approx(2, rel=0.05)


def test_portraits_take_the_place_of_drawn_people(tmp_path):
    picture = np.zeros((200, 200, 4), np.uint8)
    picture[20:190, 80:120] = 0, 0, 250, 255
    cv2.imwrite(str(tmp_path / "red.png"), picture)
    settings = SceneSettings(targets=2, near=4, far=4, backed=0, occluded=0, portraits=str(tmp_path))
    for pair in render_scenes(RIG, settings):
        for x1, y1, x2, y2 in pair.targets.xyxy.astype(int):
            assert pair.left[y1 + 3 : y2 - 3, x1 + 3 : x2 - 3].mean(axis=(0, 1)) == pytest.approx((0, 0, 250), abs=10)
            assert np.median(pair.true_depth_m()[y1:y2, x1:x2]) == pytest.approx(4, abs=0.2)
    cv2.imwrite(str(tmp_path / "whole.png"), picture[..., :3])
    with pytest.raises(InputError, match="transparent"):
        render_scenes(RIG, settings)


def test_a_range_that_runs_backwards_is_refused():
    with pytest.raises(InputError, match="near"):
        SceneSettings(near=9, far=3)


def test_the_showcase_is_judged_rightly_and_tracked():
    showcase = Showcase(PLAZA_CLIP)
    verifier = Verifier(VerifierSettings(), showcase.rig)
    for index in (0, 1, 2):
        pair = showcase.render(index)
        boxes = verifier.verify(pair.left, pair.right, Boxes.of(pair.targets.xyxy), time_s=index / 10).boxes
        assert boxes.verdict.tolist() == np.where(pair.targets.real, Verdict.REAL, Verdict.PSEUDO).tolist()
        assert boxes.track_id.tolist() == [0, 1, 2, 3, 4]


def test_a_clip_with_nobody_is_refused():
    with pytest.raises(InputError, match="0 people"):
        cut_out_walkers([np.zeros((100, 100, 3), np.uint8)] * 3, 5)
