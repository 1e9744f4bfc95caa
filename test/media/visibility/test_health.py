import itertools

import av
import cv2
import numpy as np
import pytest

from crowd_nodes.common.frame import Frame
from crowd_nodes.common.timeline import Timeline
from crowd_nodes.datasets.degradations import DEGRADATIONS, degraded, with_text
from crowd_nodes.media.images import list_images, read_image
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.visibility.health import PictureHealth, visibility_of
from crowd_nodes.media.visibility.regions import Blindness, Visibility
from crowd_nodes.samples import PLAZA_CLIP

FROZEN = "the picture is frozen"


@pytest.fixture(scope="module")
def images():
    return [frame.image for frame in itertools.islice(open_source(PLAZA_CLIP), 20)]


def noisy(image, seed=0, sigma=2):
    return np.clip(image + np.random.default_rng(seed).normal(0, sigma, (*image.shape[:2], 1)), 0, 255).astype(np.uint8)


def faults(images, period_ns=10**8):
    health, timeline = PictureHealth(), Timeline()
    return [health.look(timeline.place(Frame(image, n * period_ns))).fault for n, image in enumerate(images)]


def through_an_encoder(path, images, **options):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 10, options={"preset": "ultrafast", **options})
        stream.height, stream.width = images[0].shape[:2]
        for image in [*images, None]:
            file.mux(stream.encode(None if image is None else av.VideoFrame.from_ndarray(image, format="bgr24")))
    return [frame.image for frame in open_source(path)]


def test_real_footage_is_seen(images):
    assert set(faults(images)) == {""}
    assert visibility_of(images[0]).seen > 0.97


@pytest.mark.parametrize(
    ("degrade", "fault"),
    [
        (lambda image: image * 0.02, "black"),
        (lambda image: image * 12.0, "blown out"),
        (lambda image: image * 0.12 + 190, "fogged"),
        (lambda image: image * 0 + (70, 90, 128), "covered|blank"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 4), "out of focus"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 15), "out of focus"),
        (lambda image: cv2.blur(image, (21, 1)), "smeared"),
    ],
)
@pytest.mark.parametrize("text", [False, True])
def test_a_blinded_camera_is_named_through_sensor_noise_and_text(images, degrade, fault, text):
    image = noisy(degrade(images[0]))
    visibility = visibility_of(with_text(image, np.random.default_rng(1)) if text else image)
    assert any(words in visibility.fault for words in fault.split("|"))
    assert visibility.widened(5) == np.inf


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_a_hidden_part_is_found_and_the_rest_is_seen(images, kind):
    xy, shares = np.random.default_rng(0).integers(0, images[0].shape[1::-1], (2000, 2)), []
    for seed in range(9):
        image, hidden = degraded(images[0], kind, 0.35, np.random.default_rng(seed))
        blind, truth = visibility_of(noisy(image)).at(xy) != Blindness.NONE, hidden[xy[:, 1], xy[:, 0]]
        shares.append((blind[truth == 1].mean(), blind[truth == 0].mean()))
    found, mistaken = np.transpose(shares)
    assert np.median(found) > 0.8
    assert np.median(mistaken) < 0.1


@pytest.mark.parametrize("colour", [(255, 255, 255), (180, 180, 150), (50, 0, 30), (120, 120, 120)], ids=str)
def test_a_patch_that_fills_only_two_cells_each_way_is_not_seen(images, colour):
    image = images[0].copy()
    image[208:304, 208:304] = colour
    assert visibility_of(image).at(np.array([256, 256])) != Blindness.NONE


@pytest.mark.parametrize("grain_px", [(2, 1), (3, 3), (5, 2)])
def test_enlarged_snow_is_blank_in_a_video_and_gravel_that_passes_by_is_not(grain_px):
    random = np.random.default_rng(0)
    noise = random.normal(120, 60, (4, 288 // grain_px[1], 512 // grain_px[0], 1)).clip(0, 255).astype(np.uint8)
    snow = [cv2.resize(each.repeat(3, axis=2), (512, 288)) for each in noise]
    assert all("blank" in fault for fault in faults([with_text(each, np.random.default_rng(1)) for each in snow])[1:])
    assert len(set(faults([np.roll(snow[0], 4 * n, axis=1) for n in range(4)]))) == 1


def test_a_lens_that_is_half_covered_is_not_taken_for_the_night(images):
    image = images[0].copy()
    image[:, : image.shape[1] * 55 // 100] = 8
    assert "covered" in visibility_of(noisy(image)).fault


@pytest.mark.parametrize("colour", [(60, 130, 80), (140, 180, 205), (95, 95, 98)], ids=["lawn", "sand", "tarmac"])
def test_plain_ground_is_seen(colour):
    random = np.random.default_rng(0)
    grain = sum(cv2.resize(random.normal(0, 0.03, (360 // n, 640 // n)), (640, 360)) for n in (1, 2, 4, 8))
    assert visibility_of((np.multiply(colour, 1 + grain[..., None])).clip(0, 255).astype(np.uint8)).seen > 0.95


@pytest.mark.parametrize("colour", [(90, 125, 150), (140, 180, 205)], ids=["ochre", "pale"])
def test_blotchy_sand_is_seen_through_an_encoder_and_dust_on_the_plaza_is_not(images, tmp_path, colour):
    random, size = np.random.default_rng(0), (1400, 720)
    grain, blotches = (
        sum(cv2.resize(random.normal(size=(720 // n, 1400 // n)), size, interpolation=cv2.INTER_CUBIC) for n in sides)
        for sides in ((4, 8, 16), (12, 40, 120))
    )
    sand = colour * (1 + 0.012 * grain[..., None]) + np.maximum(blotches, 0)[..., None] * (10, 6, 3)
    flight = [sand[:, 7 * n :][:, :1280].clip(0, 255).astype(np.uint8) for n in range(4)]
    assert visibility_of(through_an_encoder(tmp_path / "sand.mp4", flight, preset="veryfast", crf="27")[-2]).seen > 0.9
    dusty = [(0.1 * image + np.multiply(0.9, colour)).astype(np.uint8) for image in images[:4]]
    assert visibility_of(through_an_encoder(tmp_path / "dust.mp4", dusty, preset="veryfast")[-2]).fault


def test_a_smooth_lawn_between_trees_is_seen_and_white_smoke_on_it_is_not(images):
    random, image = np.random.default_rng(0), images[0].copy()
    grain = sum(cv2.resize(random.normal(0, 0.012, (320 // n, 512 // n)), (512, 320)) for n in (1, 2, 4, 16))
    image[160:480, 128:640] = np.multiply((90, 170, 135), 1 + grain[..., None])
    assert visibility_of(image).seen > 0.9
    image[160:480, 128:640] = 0.2 * image[160:480, 128:640] + 170
    assert np.mean(visibility_of(image).cells[5:15, 4:20] != Blindness.NONE) > 0.7


@pytest.mark.parametrize("colour", [(40, 40, 230), (40, 130, 240), (230, 60, 30), (200, 60, 240)])
def test_a_flares_smoke_is_not_seen_through_and_a_court_of_its_colour_is_seen(images, colour):
    image = images[0].copy()
    image[160:480, 128:640] = 0.15 * image[160:480, 128:640] + np.multiply(0.85, colour)
    assert np.mean(visibility_of(image).cells[5:15, 4:20] != Blindness.NONE) > 0.9
    image[160:480, 128:640] = noisy(np.tile(colour, (320, 512, 1)) * 0.9, sigma=5)
    for start in range(3):
        image[190 + start : 480 : 64, 128:640] = image[160:480, 150 + start : 640 : 96] = 255
    assert visibility_of(image).seen > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), (3, 5000), (2161, 37)])
def test_any_size_has_a_map(shape):
    assert visibility_of(np.zeros((*shape, 3), np.uint8)).seen == 0


@pytest.mark.parametrize(
    ("cause", "tenths", "fault", "high"),
    [
        (Blindness.VEILED, 2, "", 125),
        (Blindness.VEILED, 5, "the picture is partly fogged or covered", np.inf),
        (Blindness.DARK, 6, "", np.inf),
        (Blindness.DARK, 8, "the picture is black", np.inf),
    ],
)
def test_the_unseen_part_widens_a_count(cause, tenths, fault, high):
    visibility = Visibility(np.array([[cause] * tenths + [0] * (10 - tenths)], np.uint8), 100, 10)
    assert (visibility.fault, visibility.widened(100)) == (fault, high)


@pytest.mark.parametrize(("period_ns", "first_frozen"), [(10**8, 10), (10**9, 3), (0, 30)])
def test_a_frozen_picture_shows_after_a_while_and_thaws(images, period_ns, first_frozen):
    expected = [""] * first_frozen + [FROZEN] * (32 - first_frozen) + [""]
    assert faults([images[0]] * 32 + [images[1]], period_ns) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"crf": "30", "g": "4"},
        {"b": "1500k", "g": "6", "tune": "zerolatency"},
        {"b": "2000k", "maxrate": "2000k", "bufsize": "200k", "g": "10", "tune": "zerolatency", "intra-refresh": "1"},
    ],
    ids=["quality", "bit rate", "intra refresh"],
)
def test_a_frozen_picture_shows_through_an_encoder_and_a_running_clock(images, tmp_path, options):
    clocked = [cv2.putText(images[0].copy(), f"12:00:{n / 10:04.1f}", (20, 40), 0, 1, (255,) * 3, 2) for n in range(16)]
    assert faults(through_an_encoder(tmp_path / "frozen.mp4", clocked, **options))[10:] == [FROZEN] * 6


@pytest.mark.parametrize(("place", "colour"), [((100, 110), (255, 255, 255)), ((10, 24), (0, 0, 120))])
def test_any_clock_hides_a_freeze_only_for_some_seconds(images, place, colour):
    scene = images[0][:192, :320] // 2
    clocked = [cv2.putText(scene.copy(), f"12:00:{n / 4:04.1f}", place, 0, 0.5, colour, 2) for n in range(32)]
    assert faults(clocked, 10**9 // 4)[-4:] == [FROZEN] * 4


@pytest.mark.parametrize(("ink", "box"), [((255, 255, 255), None), ((0, 255, 0), None), ((0, 0, 0), (255, 255, 255))])
def test_a_large_clock_hides_no_freeze_even_when_its_minute_turns(images, ink, box):
    scene = images[0][:192, :320] // 2
    if box:
        scene[60:135] = box
    times = [divmod(55 + n / 4, 60) for n in range(28)]
    clocked = [cv2.putText(scene.copy(), f"{m:.0f}:{s:05.2f}", (10, 125), 0, 2.2, ink, 7) for m, s in times]
    assert np.mean(np.abs(clocked[0] - clocked[-1]).reshape(6, 32, 10, 96).any(axis=(1, 3))) > 0.2
    assert set(faults(clocked, 10**9 // 4)[16:]) == {FROZEN}


def test_a_crowd_that_sways_in_one_place_keeps_a_picture_without_noise_alive(images):
    swaying = [images[0][:192, :320].copy() for _ in range(28)]
    crowd = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (32, 70, 3), np.uint8), (0, 0), 0.5)
    for n, image in enumerate(swaying):
        image[64:128, 96:224] = cv2.resize(crowd[:, n % 5 :][:, :64], (128, 64))
    assert FROZEN not in faults(swaying, 10**9 // 4)


def test_one_slow_walker_keeps_a_picture_without_noise_alive(images):
    walking = [cv2.circle(images[0][:192, :320].copy(), (70 + 4 * n, 110), 3, (20, 20, 20), -1) for n in range(40)]
    assert not any(faults(walking, 10**9 // 4))


def test_an_empty_scene_is_live_by_its_noise_or_the_slightest_sway(images, tmp_path):
    assert not any(faults([noisy(images[0], seed) for seed in range(13)]))
    dim, size = images[0] // 3 + 40, images[0].shape[1::-1]
    swaying = [cv2.warpAffine(dim, np.array([[1, 0, n / 25], [0, 1, 0]]), size, borderMode=1) for n in range(13)]
    assert FROZEN not in faults(through_an_encoder(tmp_path / "hover.mp4", swaying, crf="23"))


@pytest.mark.parametrize("options", [{"crf": "18", "preset": "veryfast"}, {"crf": "20", "tune": "zerolatency"}])
def test_a_motionless_scene_is_live_by_the_noise_that_an_encoder_keeps_until_it_freezes(images, tmp_path, options):
    live = [noisy(images[0][:192, :320], seed, sigma=4) for seed in range(22)]
    found = faults(through_an_encoder(tmp_path / "fixed.mp4", live + live[-1:] * 14, **options))
    assert found[:22] == [""] * 22
    assert found[-3:] == [FROZEN] * 3


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_blindness_shows_in_the_first_frame_that_has_it(images, kind):
    health, spoilt = PictureHealth(), degraded(images[0], kind, 0.2, np.random.default_rng(2))[0]
    seen = [health.look(Frame(image, n * 10**7)).seen for n, image in enumerate([images[0], spoilt, images[0]])]
    assert seen[1] == visibility_of(spoilt).seen < 0.9 < seen[2]


def test_under_2_percent_of_real_drone_images_by_day_and_night_have_a_fault(shared_data):
    paths = list_images(shared_data / "aerial/visdrone/images")[3::4] + sorted(shared_data.glob("dronecrowd/**/*.jpg"))
    faulty = [path.name for path in paths if visibility_of(read_image(path)).fault]
    assert len(faulty) < 0.02 * len(paths)
