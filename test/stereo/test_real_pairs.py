import numpy as np

from crowd_nodes.common.boxes import Verdict
from crowd_nodes.stereo.figure import cut_out, find_figure
from crowd_nodes.stereo.paper import match_cloud, search_strip
from crowd_nodes.stereo.patches import match_patches
from crowd_nodes.stereo.plane import ransac_plane, with_ones
from support.real_stereo import flat_copies, middlebury_planes, near_people, score, views


def test_no_real_person_is_pseudo_and_no_sound_rig_has_a_fault(shared_data):
    results = [view.verify() for view in views(shared_data, True)]
    verdicts = np.concatenate([result.boxes.verdict for result in results])
    assert len(verdicts) > 200
    assert Verdict.PSEUDO not in verdicts
    assert not any(result.fault for result in results)


def test_near_people_are_real_and_ranged(shared_data):
    summary = score([view for view, _ in near_people(shared_data)], "relief").summary()
    assert summary["people"] >= 30
    assert summary["people_real_percent"] >= 60
    assert summary["median_distance_error_percent"] <= 5


def test_flat_copies_are_pseudo(shared_data):
    summary = score(flat_copies(shared_data), "relief").summary()
    assert summary["pictures_called_real"] == 0
    assert summary["pictures_pseudo_percent"] >= 85


def test_no_board_or_printed_surface_is_real(shared_data):
    summary = score(
        views(shared_data, False) + [view for view, _ in middlebury_planes(shared_data)], "relief"
    ).summary()
    assert summary["pictures"] >= 60
    assert summary["pictures_called_real"] == 0


def _true_disparity(truth_px, xy):
    column, row = np.rint(xy).astype(int).T
    return truth_px[row, column]


def test_both_plane_fits_follow_middleburys_true_disparity(shared_data):
    relief_px, paper_px = [], []
    for view, truth_px in middlebury_planes(shared_data):
        rig = view.rig
        for box in view.targets.xyxy.astype(float):
            crop = cut_out(rig, view.left, view.right, box, (1, 1), 0)
            patches = match_patches(find_figure(rig, crop), depth=3)
            xy = patches.xy[patches.prior > 0.1]
            true_px = _true_disparity(truth_px, crop.image_xy(xy))
            relief_px.append(np.abs(crop.image_disparity_px(with_ones(xy) @ patches.plane) - true_px).mean())
            cloud = match_cloud(rig, view.left, view.right, box, search_strip(rig, box))
            if len(cloud) >= 10:
                true_m = rig.triangulate(crop.image_xy(xy), true_px)
                off_m = np.abs(with_ones(true_m) @ ransac_plane(cloud.xyz_m.astype(float), 0.15))
                paper_px.append(np.mean(off_m * rig.focal_px * rig.baseline_m / true_m[:, 2] ** 2))
    print(f"relief {np.median(relief_px):.3f} px, paper {np.median(paper_px):.3f} px, of {len(paper_px)} boxes")
    assert np.median(relief_px) < 0.1
    assert max(relief_px) < 0.3
    assert np.median(paper_px) < 0.2
