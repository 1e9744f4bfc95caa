import dataclasses
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.datasets.labels import Sample
from crowd_nodes.learning.data import point_crops
from crowd_nodes.learning.data.composer import Composer
from crowd_nodes.learning.data.crops import Mix, Window, turn
from crowd_nodes.learning.data.mistakes import MEMORY, WAIT_STEPS, Aim, Mistakes
from crowd_nodes.learning.recipe import RECIPES, SetSettings, load_sets, read_recipe
from crowd_nodes.learning.settings import BoxTraining, PointTraining
from support.labelled import write_yolo_set


@pytest.fixture
def sets(tmp_path, monkeypatch):
    monkeypatch.setattr(point_crops, "vary_look", lambda image, _: image)
    for share in ("AT_NIGHT", "AT_DUSK", "IN_COLOURED_LIGHT", "SHAKEN", "SOFTENED", "COMPRESSED"):
        monkeypatch.setattr(point_crops, share, 0)
    return load_sets([SetSettings(path="set", overhead=0.5)], write_yolo_set(tmp_path / "set").parent)


@given(st.floats(0.2, 2), st.floats(0, 6.3), st.booleans())
def test_a_window_moves_pixels_and_labels_alike(scale, angle, mirrored):
    image = np.zeros((200, 300, 3), np.uint8)
    image[70:90, 110:130] = 255
    linear = turn(angle) @ np.diag([-scale if mirrored else scale, scale])
    window = Window(linear, np.array([122, 77]), np.array([48, 48]), 96, 96)
    moments = cv2.moments(window.pixels(image, (0, 0, 0))[..., 0])
    middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    np.testing.assert_allclose(middle, window.points(np.array([120, 80])), atol=0.3)


def test_point_crops_keep_heads_on_people_and_their_count_in_the_density(sets):
    outside = Sample.of_points(sets[0].training[0].image, [(-30, 20), (140, 20)])
    sets[0].training.append(outside)
    source, random = point_crops.PointCrops(sets, 0), np.random.default_rng(0)
    crops = [source.draw(random, 96) for _ in range(60)]
    assert {len(crop.points) > 0 for crop in crops} == {True, False}
    for crop in crops:
        x, y = crop.points.astype(int).T
        assert (crop.image[y, x] > 150).all()
        assert crop.density.sum() == pytest.approx(len(crop.points), abs=1e-3)


def test_density_kernels_narrow_where_people_stand_close():
    def peak(spacing):
        points = 80 + spacing * np.array([[0.0, 0], [1, 0], [0, 1], [-1, 0]])
        return point_crops.density_map(points, np.array([True, False, False, False]), 160).max()

    assert peak(20) > 1.5 * peak(40) > 4 * peak(80)


def test_pasted_people_are_where_their_labels_say_and_only_on_plain_ground(sets):
    composer, random = Composer(Mix(sets), 0), np.random.default_rng(0)
    ground = np.full((160, 160, 3), 150, np.uint8)
    ground[:, 80:] = random.integers(0, 256, (160, 80, 1))
    changes = []
    for _ in range(20):
        image, heads, _ = composer.add_crowd(ground, np.zeros((0, 2)), random)
        x, y = heads[((heads >= 0) & (heads < 160)).all(axis=1)].astype(int).T
        assert (x < 80).all()
        changes += np.abs(image[y, x] - 150.0).mean(axis=1).tolist()
    assert len(changes) > 50
    assert np.median(changes) > 50


def test_a_packed_crowd_covers_the_ground_at_its_labels(sets):
    composer, random = Composer(Mix(sets), 0), np.random.default_rng(0)
    densities = []
    for _ in range(16):
        image, heads, person_px = composer.add_crowd(np.full((96, 96, 3), 150, np.uint8), np.zeros((0, 2)), random, 1)
        x, y = heads[((heads >= 0) & (heads < 96)).all(axis=1)].astype(int).T
        assert np.median(np.abs(image[y, x] - 150.0).mean(axis=1)) > 30
        densities.append(len(x) / (96 * 0.6 / person_px) ** 2)
    assert 2 < max(densities) < 7


def test_a_repainted_crop_has_texture_and_nobody(sets):
    repainted = dataclasses.replace(sets[0], settings=SetSettings(repaint=1.0))
    source, random = point_crops.PointCrops([repainted], 0), np.random.default_rng(0)
    crops = [source.draw(random, 64) for _ in range(20)]
    assert not any(len(crop.points) or crop.density.any() for crop in crops)
    assert np.median([crop.image[..., 1].std() for crop in crops]) > 5


def test_mistakes_come_back_after_a_wait_the_surest_most_often_and_old_ones_are_forgotten():
    mistakes = Mistakes()
    mistakes.note(0, [(0.9, Aim(1, 5, 6, 1.0))] * 100 + [(0.3, Aim(2, 5, 6, 1.0))] * 100)
    assert mistakes.to_revisit(WAIT_STEPS, 20, 0) == []
    images = [aim.image for step in range(100, 150) for aim in mistakes.to_revisit(step, 20, 0)]
    assert len(images) == 50 * 4
    assert 0 < images.count(2) < 30
    for step in range(1, 300):
        mistakes.note(step, [(0.5, Aim(3, 0, 0, 1.0))] * 30)
    assert len(mistakes.rows) <= MEMORY + 30 * (WAIT_STEPS + 1)
    assert {aim.image for aim in mistakes.to_revisit(300, 20, 0)} == {3}


def test_a_batch_is_the_same_however_far_ahead_it_is_prepared_and_after_a_resume():
    mistakes, random, early = Mistakes(), np.random.default_rng(0), {}
    for step in range(250):
        early[step + 40] = mistakes.to_revisit(step + 40, 16, 0)
        resumed = Mistakes(json.loads(json.dumps(list(mistakes.rows)))) if step % 50 == 0 else mistakes
        assert early.get(step, []) == resumed.to_revisit(step, 16, 0)
        mistakes.note(step, [(random.uniform(0.3, 1), Aim(step, *random.random(3).tolist())) for _ in range(30)])
    assert len(early[249]) == 3


def test_a_background_set_ignores_its_people(tmp_path, sets):
    path = sets[0].settings.path
    people, background = load_sets([SetSettings(path=path), SetSettings(path=path, background=True)], tmp_path)
    assert not len(background.training[0].points)
    assert np.array_equal(background.training[0].ignored, people.training[0].boxes)
    write_points(tmp_path, "heads/a")
    with pytest.raises(InputError, match="needs boxes"):
        load_sets([SetSettings(path="heads", background=True)], tmp_path)


def write_points(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(root / f"{name}.png"), np.zeros((8, 8), np.uint8))
        (root / f"{name}.csv").write_text("1,1")


@pytest.mark.parametrize(
    ("names", "options", "training", "validation"),
    [
        ("a1 a2 a10", {}, "a1 a2", "a10"),
        ("train/a valid/b test/c", {}, "a", "b"),
        ("a b c", {"validate": "^a", "skip": "^c"}, "b", "a"),
        (
            "train_data/img001001 train_data/img002001 train_data/img002002 val_data/img011001 test_data/img011002",
            {},
            "img001001",
            "img002001 img002002",
        ),
    ],
)
def test_splits_never_train_on_test_images_or_on_a_held_out_clip(tmp_path, names, options, training, validation):
    write_points(tmp_path, *names.split())
    [one] = load_sets([SetSettings(**options)], tmp_path)
    stems = [" ".join(sample.image.stem for sample in part) for part in (one.training, one.validation)]
    assert stems == [training, validation]


def test_a_named_validation_set_is_not_also_trained_on(tmp_path):
    write_points(tmp_path, "day/a", "night/b")
    whole, named = load_sets([SetSettings()], tmp_path, [tmp_path / "night"])
    assert [sample.image.stem for sample in whole.training + named.validation] == ["a", "b"]
    with pytest.raises(InputError, match="no labelled person is left for validation"):
        load_sets([SetSettings(path="day")], tmp_path)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_recipes_hold_valid_settings(path):
    recipe = read_recipe(path.stem)
    settings = (BoxTraining if "yolo" in path.stem else PointTraining)(**recipe.settings)
    assert settings.steps == recipe.settings["steps"]


def test_recipes_as_people_type_them(tmp_path):
    (tmp_path / "r.yaml").write_text("\ufeffSettings:\r\n  Learning_Rate: 1e-3\r\n\r\nSETS:\r\n- Path: a\r\n", "utf-8")
    recipe = read_recipe(str(tmp_path / "r.yaml"))
    assert (recipe.settings, recipe.sets) == ({"learning_rate": 0.001}, [SetSettings(path="a")])
    (tmp_path / "r.yaml").write_text("sets: [{wieght: 2}]")
    with pytest.raises(InputError, match="unknown key wieght"):
        read_recipe(str(tmp_path / "r.yaml"))


def test_a_recipe_changes_its_base_and_keeps_the_rest(tmp_path):
    path, lite = tmp_path / "r.yaml", read_recipe("lite")
    path.write_text("base: Lite\nsettings: {steps: 7}\nsets: [{path: caliterra, weight: 0.5}, {path: ours}]")
    recipe = read_recipe(str(path))
    assert (recipe.settings, recipe.conditions) == (lite.settings | {"steps": 7}, lite.conditions)
    assert [one.path for one in recipe.sets] == [*(one.path for one in lite.sets), "ours"]
    assert [(one.weight, one.empty) for one in recipe.sets if one.path == "caliterra"] == [(0.5, True)]
    path.write_text(f"base: {path}")
    with pytest.raises(InputError, match="not a shipped recipe"):
        read_recipe(str(path))
