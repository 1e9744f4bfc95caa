import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crowd_nodes.stereo.plane import disparity_plane, ransac_plane
from crowd_nodes.stereo.relief.flatness import profile_relief

seeds = st.integers(0, 10_000)


def _noisy_plane(seed):
    """Points with 1 cm of noise, a fifth of them far off, and the true normal."""
    random = np.random.default_rng(seed)
    points = random.uniform(-1, 1, (400, 3)) * (1, 1, 0) + random.normal(0, 0.01, (400, 3))
    points[:80, 2] += random.uniform(0.5, 2, 80)
    turn = Rotation.from_rotvec(random.normal(size=3))
    return turn.apply(points) + np.array([0, 0, 5]), turn.apply([0, 0, 1])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seeds)
def test_ransac_finds_the_plane_among_outliers(seed):
    points, normal = _noisy_plane(seed)
    plane = ransac_plane(points, 0.05)
    assert abs(plane[:3] @ normal) > np.cos(np.radians(0.5))
    assert abs(plane @ (0, 0, 5, 1)) < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_ransac_agrees_with_open3d(seed):
    open3d = pytest.importorskip("open3d", exc_type=ImportError)
    points, _ = _noisy_plane(seed)
    open3d.utility.random.seed(seed)
    theirs, _ = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).segment_plane(0.15, 3, 1000)
    ours = ransac_plane(points, 0.15)
    assert ours * np.sign(ours[:3] @ theirs[:3]) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    "points", [np.zeros((0, 3)), np.eye(3)[:2], np.outer(np.arange(9), (1, 2, 3)), np.ones((9, 3))]
)
def test_points_that_span_no_plane(points):
    assert ransac_plane(points.astype(float), 0.15) is None


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seeds, st.floats(-0.4, 0.4), st.floats(-0.2, 0.2))
def test_the_disparity_plane_ignores_a_background(seed, across, down):
    random = np.random.default_rng(seed)
    xy = random.uniform(0, 100, (150, 2))
    disparity = xy @ (across, down) + 30 + random.normal(0, 0.03, 150) - 3 * (np.arange(150) < 50)
    plane = disparity_plane(xy, disparity, np.full(150, 0.1), np.ones(150))
    assert np.abs(xy @ (plane[:2] - (across, down)) + plane[2] - 30).max() < 0.06


@pytest.mark.parametrize("relief_m", [0.01, 0.028, 0.08])
def test_relief_is_measured_apart_from_the_errors(relief_m):
    random = np.random.default_rng(0)
    error_m = random.uniform(0.002, 0.05, 600)
    nearer_m = random.normal(0, np.hypot(error_m, relief_m))
    profile = profile_relief(random.uniform(0, 100, (600, 2)), nearer_m, error_m, np.full(600, 0.02))
    assert profile.relief_m == pytest.approx(relief_m, rel=0.2)
