import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.crowd.mapping.projection import GroundView
from crowd_nodes.results.live.projection import Projection
from support import flights

LENSES = [("plumb_bob", []), ("plumb_bob", [-0.12, 0.03, 0, 0, 0]), ("equidistant", [0.05, -0.01, 0, 0])]


@given(st.sampled_from(LENSES), st.floats(0, 360), st.floats(-90, -40), st.floats(10, 100))
def test_a_place_lands_on_the_pixel_from_which_the_mapper_took_it(lens, heading_deg, pitch_deg, height_m):
    camera = dataclasses.replace(flights.CAMERA, distortion_model=lens[0], distortion=np.array(lens[1], float))
    at = flights.pose((30, -20, height_m), heading_deg, pitch_deg)
    pixels = np.random.default_rng(0).uniform(0, (1919, 1079), (30, 2))
    ground_m = GroundView(camera, at, 1.6, 1000).to_ground(pixels)
    assert Projection.of(camera, at, 1.6).to_pixels(ground_m) == pytest.approx(pixels, abs=0.5)


def test_a_place_behind_the_camera_has_no_pixel():
    projection = Projection.of(flights.CAMERA, flights.pose((0, 0, 10), 0, -20), 1.6)
    assert np.isnan(projection.to_pixels(np.array([[0.0, -50.0]]))).all()
