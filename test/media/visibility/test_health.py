import itertools

import cv2
import numpy as np
import pytest

from crowd_nodes.common.frame import Frame
from crowd_nodes.media.images import list_images, read_image
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.visibility.health import PictureHealth
from crowd_nodes.samples import PLAZA_CLIP


@pytest.fixture(scope="module")
def frames():
    return list(itertools.islice(open_source(PLAZA_CLIP), 30))


def test_real_footage_is_healthy(frames):
    health = PictureHealth()
    assert {health.check(frame) for frame in frames} == {""}


@pytest.mark.parametrize(
    ("degrade", "fault"),
    [
        (lambda image: image * 0.02, "black"),
        (lambda image: image * 12.0, "blown out"),
        (lambda image: image * 0.12 + 190, "fogged"),
        (lambda image: image * 0 + 128, "covered"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 4), "out of focus"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 15), "out of focus"),
    ],
)
def test_a_blinded_camera_is_named_through_sensor_noise(frames, degrade, fault):
    noise = np.random.default_rng(0).normal(0, 2, (*frames[0].image.shape[:2], 1))
    image = np.clip(degrade(frames[0].image) + noise, 0, 255).astype(np.uint8)
    assert fault in PictureHealth().check(Frame(image))


@pytest.mark.parametrize(("period_ns", "first_frozen"), [(10**8, 10), (10**9, 3), (0, 30)])
def test_a_frozen_picture_shows_after_a_while_and_thaws(frames, period_ns, first_frozen):
    health = PictureHealth()
    faults = [health.check(Frame(frames[0].image, index * period_ns)) for index in range(32)]
    assert faults == [""] * first_frozen + ["the picture is frozen"] * (32 - first_frozen)
    assert health.check(Frame(frames[1].image, 32 * period_ns)) == ""


def test_real_drone_images_by_day_and_night_are_healthy(shared_data):
    paths = list_images(shared_data / "aerial/visdrone/images")[3::20] + sorted(shared_data.glob("dronecrowd/**/*.jpg"))
    faults = {path.name: PictureHealth().check(Frame(read_image(path))) for path in paths}
    assert len(faults) > 30
    assert not {name: fault for name, fault in faults.items() if fault}
