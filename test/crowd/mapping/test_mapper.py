import dataclasses

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.points import Points
from crowd_nodes.common.pose import Pose, PoseHistory
from crowd_nodes.crowd.mapping.density import DensityGrid, PeakDensity
from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.crowd.mapping.observation import Observation
from crowd_nodes.crowd.mapping.placement import Mount, MountSettings, fitted_camera
from support import flights
from support.flights import CAMERA, observed, packed, pose

LENSES = [
    CAMERA,
    dataclasses.replace(CAMERA, distortion=np.array([-0.28, 0.09, 0.001, -0.002, -0.01])),
    dataclasses.replace(CAMERA, distortion=np.array([-0.03, 0.01, 0, 0]), distortion_model="equidistant"),
]


def mapped(ground_m, at, fault="", camera=CAMERA, origin=None):
    return Mapper(MapperSettings(), origin).process(observed(ground_m, at, 0, fault, camera), camera, at)


def pixel_observation(xy):
    return Observation(0, Points.of(xy), np.full((len(xy), 2), np.nan))


@given(st.sampled_from(LENSES), st.floats(10, 120), st.floats(0, 360), st.floats(-100, -50))
def test_pixels_return_to_where_the_people_stand(camera, height_m, heading, pitch):
    at = pose((30, -20, height_m), heading, pitch)
    xy = np.array([(0, 0), (1919, 0), (960, 540), (0, 1079), (1919, 1079)])
    ground_m = Mapper(MapperSettings(max_range_m=1000)).process(pixel_observation(xy), camera, at).ground_m
    assert np.abs(flights.pixels(ground_m, at, camera) - xy).max() < 0.05


@pytest.mark.parametrize("camera", LENSES)
@pytest.mark.parametrize(("height_m", "pitch"), [(20, -90), (60, -60), (120, -75)])
def test_a_simulated_flight_is_mapped_within_a_hundredth_of_its_height(camera, height_m, pitch):
    """A turning, swaying flight at 8 m/s, with poses at 10 Hz between the images' stamps, and 1 px of noise."""

    def true_pose(t):
        return pose((40 * np.sin(t / 5), 40 * np.cos(t / 5), height_m + np.sin(t)), 25 * t, pitch + 3 * np.sin(2 * t))

    random, history, mapper = np.random.default_rng(0), PoseHistory(), Mapper(MapperSettings())
    for time_s in np.arange(0, 6, 0.1):
        history.add(round(time_s * 1e9), true_pose(time_s))
    errors = []
    for time_s in np.arange(0.05, 5.8, 0.5):
        at = true_pose(time_s)
        forward = at.rotation.as_matrix()[:, 2]
        people_m = at.position_m[:2] + height_m * (-forward[:2] / forward[2] + random.uniform(-0.5, 0.5, (200, 2)))
        seen = observed(people_m, at, time_s, camera=camera)
        seen.points.xy[:] += random.normal(0, 1, seen.points.xy.shape)
        ground_m = mapper.process(seen, camera, history.at(seen.stamp_ns)).ground_m
        assert len(ground_m) > 50
        errors.append(np.linalg.norm(ground_m - people_m[seen.points.track_id], axis=1).max() / height_m)
    print(f"largest error: {max(errors):.2%} of the height")
    assert max(errors) < 0.01


def test_a_point_above_the_horizon_has_no_position():
    result = Mapper(MapperSettings()).process(
        pixel_observation([(960, 0), (960, 900)]), CAMERA, pose((0, 0, 20), 0, -5)
    )
    assert result.placed.tolist() == [False, True]
    assert result.view.footprint.contains(shapely.Point(result.ground_m[1]))
    assert result.view.footprint.bounds[3] == pytest.approx(300, abs=1)
    # So far off, a person is too small to be found: that ground is unknown, not empty.
    np.testing.assert_equal(result.grid.at(np.array([(0, 280), (0, 150)])), [np.nan, 0])


@pytest.mark.parametrize(("at", "cause"), [(pose((0, 0, 1)), "not above"), (pose((0, 0, 30), 0, 40), "no ground")])
def test_a_camera_that_sees_no_ground_says_so(at, cause):
    result = Mapper(MapperSettings()).process(pixel_observation([(5, 5)]), CAMERA, at)
    assert cause in result.fault
    assert result.grid is None
    assert not result.placed.any()


def test_degrees_only_with_an_origin():
    at, person_m = pose((0, 0, 50)), np.array([(20.0, 10.0)])
    assert np.isnan(mapped(person_m, at).lat_lon_deg).all()
    degrees = mapped(person_m, at, origin=GeoOrigin(*flights.HOME_DEG)).lat_lon_deg[0]
    assert (degrees - flights.HOME_DEG) * flights.METRES_PER_DEGREE == pytest.approx((10, 20), abs=0.02)


@pytest.mark.parametrize("per_m2", [1, 3.5, 6])
def test_density_is_right_up_to_the_edge_of_the_view(per_m2):
    grid = mapped(packed(per_m2, 20), pose((0.2, 0.1, 15), 30)).grid
    known = grid.per_m2[np.isfinite(grid.per_m2)]
    assert np.median(known) == pytest.approx(per_m2, rel=0.02)
    assert np.percentile(known, [5, 95]) == pytest.approx([per_m2, per_m2], rel=0.15)


def test_the_grid_holds_everyone_and_unseen_ground_is_unknown():
    result = mapped(np.array([(1.0, 2), (-6, 3), (0, -4)]), pose((0, 0, 30), 45))
    assert np.nansum(result.grid.per_m2) * 0.25 == pytest.approx(3, abs=0.01)
    assert np.isfinite(result.grid.per_m2).sum() * 0.25 == pytest.approx(result.view.footprint.area, rel=0.06)
    assert np.isnan(result.grid.per_m2[2, 2])


def test_a_footprint_smaller_than_a_cell():
    assert mapped([(0, 0)], pose((0, 0, 1.95))).grid.highest > 0


def test_a_blind_frame_shows_no_empty_ground():
    assert np.isnan(mapped([], pose((0, 0, 30)), "the picture is black").grid.per_m2).all()


def test_speed_and_direction_of_a_walker_under_a_moving_drone():
    mapper = Mapper(MapperSettings())
    for step in range(10):
        time_s, at = step / 10, pose((0.5 * step, 0, 40), 5 * step)
        result = mapper.process(observed([(-time_s, -time_s)], at, time_s), CAMERA, at)
        assert np.isnan(result.speed_m_s[0]) == (step < 4)
    assert (result.speed_m_s[0], result.direction_deg[0]) == pytest.approx((2**0.5, 225), abs=0.01)


def test_the_peak_map_of_a_long_flight_stays_small_and_keeps_its_peak():
    peak = PeakDensity()
    for step in range(60):
        peak.add(DensityGrid(np.full((40, 40), 5.0 if step == 3 else 1.0), np.array([-101 * step, 7])))
    assert max(peak.grid.per_m2.shape) <= PeakDensity.MAX_SIDE
    np.testing.assert_equal(peak.grid.at(np.array([(-141, 13), (10, 13), (-15, 13)])), [5, 1, np.nan])


def test_a_gimbal_keeps_level_while_a_fixed_camera_tilts_with_the_body():
    nose_down_facing_north = Pose(np.array([0, 0, 130.0]), Rotation.from_euler("ZY", [90, 10], degrees=True))
    for mount, pitch in (("gimbal", -60), ("fixed", -70)):
        settings = MountSettings(mount=mount, pitch=-60, ground_z_m=100)
        camera = Mount(settings, "odom").camera_pose(nose_down_facing_north)
        assert np.allclose(camera.rotation.as_matrix(), flights.axes(0, pitch))
        assert camera.position_m[2] == 30
    turned = Mount(MountSettings(mount="gimbal", pitch=-60, mount_yaw=30), "odom").camera_pose(nose_down_facing_north)
    assert np.allclose(turned.rotation.as_matrix(), flights.axes(30, -60))


@pytest.mark.parametrize(("given", "cause"), [({}, "whose pose"), ({"mount": "gimbal"}, "needs the camera's pitch")])
def test_a_body_pose_is_never_taken_for_the_camera(given, cause):
    with pytest.raises(InputError, match=cause):
        Mount(MountSettings(**given), "/mavros/local_position/pose")


def test_a_calibration_is_scaled_but_not_stretched():
    assert np.allclose(fitted_camera(CAMERA, 480, 270).matrix, flights.SMALL_CAMERA.matrix)
    with pytest.raises(InputError, match="another shape"):
        fitted_camera(CAMERA, 640, 480)
