import cv2
import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.common.errors import InputError
from crowd_nodes.learning.data.held_out import held_out_images, thinned
from crowd_nodes.learning.recipe import Condition, SetSettings, load_sets
from support.dots import write_dot_model
from support.labelled import write_yolo_set


@pytest.fixture
def sets(tmp_path):
    write_yolo_set(tmp_path / "bars")
    return load_sets([SetSettings(path="bars", overhead=0.5, validate="[4-7]")], tmp_path)


def at_heads(image, sample):
    x, y = sample.points.astype(int).T
    return np.median(image[y, x])


def test_without_conditions_a_set_is_a_row_and_another_from_above(sets):
    images = list(held_out_images(sets))
    assert [one.condition for one in images] == ["bars"] * 4 + ["bars, from above"]
    assert len(images[-1].sample.points) >= 3 * 4
    assert all(at_heads(one.image, one.sample) > 180 for one in images)


def test_a_condition_takes_held_out_images_only_and_scales_their_labels(sets):
    [one] = held_out_images(sets, [Condition("near", only="^bars/[0-4]", scale=2.0)])
    assert (one.condition, one.sample.image.name, one.image.shape) == ("near", "4.png", (192, 256, 3))
    assert at_heads(one.image, one.sample) > 180
    assert len(list(held_out_images(sets, [Condition(images=3)]))) == 3
    with pytest.raises(InputError, match="condition night: no held-out image matches"):
        list(held_out_images(sets, [Condition("night", only="^bars/[0-3]")]))


@pytest.mark.parametrize("change", ["coloured_light", "compression", "dusk", "shake", "walking"])
def test_a_simulated_condition_changes_the_images_the_same_way_each_time(sets, change):
    def pixels(change):
        images = held_out_images(sets, [Condition(change=change)])
        return np.stack([one.image if one.earlier is None else one.earlier for one in images])

    assert np.array_equal(pixels(change), pixels(change))
    assert cv2.norm(pixels(change).ravel(), pixels("none").ravel(), cv2.NORM_INF) > 30


def test_a_real_video_takes_an_earlier_file(sets):
    [one] = held_out_images(sets, [Condition(only="5", frames_back=2)])
    assert np.array_equal(one.earlier, cv2.imread(str(one.sample.image.with_name("3.png"))))


def test_eval_prints_a_row_for_each_condition(tmp_path, sets, capsys):
    (tmp_path / "sand").mkdir()
    cv2.imwrite(str(tmp_path / "sand/a.png"), np.full((64, 64, 3), 90, np.uint8))
    (tmp_path / "recipe.yaml").write_text(
        "sets: [{path: bars, validate: '7'}, {path: sand, empty: true, validate: .}]\n"
        "conditions: [{name: street, only: ^bars/}, {name: dunes, only: ^sand/}]"
    )
    options = [
        "--recipe",
        tmp_path / "recipe.yaml",
        "--data-root",
        tmp_path,
        "--model",
        write_dot_model(tmp_path / "m.onnx"),
    ]
    assert main(["eval", "conditions", *map(str, options)]) == 0
    _, street, dunes = (line.split() for line in capsys.readouterr().out.splitlines())
    assert (street[:3], dunes[:3]) == (["street", "1", "3"], ["dunes", "1", "0"])


@pytest.mark.parametrize("conditions", [[], [Condition("plain"), Condition("few", images=1)]])
def test_thinning_keeps_every_row_within_about_its_pixels(sets, conditions):
    whole = list(held_out_images(sets, conditions))
    thin = list(held_out_images(*thinned(sets, conditions, 2.5 * 96 * 128)))
    assert {one.condition for one in thin} == {one.condition for one in whole}
    assert (len(whole), len(thin)) == (5, 3)


@pytest.mark.parametrize("change", ["hats", "rows"])
def test_a_disguised_crowd_fills_the_view_and_is_labelled_all_over(sets, change):
    [plain], [one] = (held_out_images(sets, [Condition(only="4", change=each)]) for each in ("filling", change))
    assert one.image.shape == plain.image.shape == (640, 640, 3)
    assert np.abs(one.image - plain.image.astype(int)).mean() > 5
    assert np.histogram2d(*one.sample.points.T, bins=2, range=[(0, 640)] * 2)[0].min() > len(one.sample.points) / 8
