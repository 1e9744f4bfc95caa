import os
from dataclasses import dataclass

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.output import prepare_output_file, write_whole
from crowd_nodes.results.folders import COUNT, SCENES, SCORES, TRACK_SCORES, VERIFY, output_folder

COUNTED = ("counts.csv", "points.csv", "tracks.csv", "report.html", "annotated.mp4", "annotated/a.jpg")


@dataclass
class Options:
    zones: str


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return fill(tmp_path / "out", *COUNTED)


@pytest.mark.parametrize(
    ("given", "link", "target"),
    [
        ("out/annotated.mp4", None, None),
        ("out/../out/annotated/a.jpg", None, None),
        ("out/annotated", None, None),
        ("out/anno*/*.jpg", None, None),
        ("out/annotated.mp4#/topic", None, None),
        (Options("out/points.csv"), None, None),
        ({"telemetry": ["out/tracks.csv"]}, None, None),
        ("in/flight.mp4", "in/flight.mp4", "out/annotated.mp4"),
        ("in/photos", "in/photos", "out/annotated"),
        ("in", "in/b.jpeg", "out/annotated/a.jpg"),
        ("in/video.mp4", "in/video.SRT", "out/tracks.csv"),
        ("in/video.mp4", "out/zone_states.csv", "in/video.mp4"),
    ],
)
def test_an_input_is_never_replaced_however_it_is_named(out, tmp_path, given, link, target):
    fill(tmp_path, "in/video.mp4")
    if link:
        (tmp_path / link).symlink_to(tmp_path / target)
    with pytest.raises(InputError, match="this input would be overwritten"):
        output_folder(out, True, COUNT, [given])
    assert all((out / name).read_text() == name for name in COUNTED)


def test_old_results_go_and_all_else_stays(out):
    fill(out, "flight.mp4", "photo.jpg", "left.yaml", "notes/counts.csv")
    folder = output_folder(out, True, VERIFY, ["out", "out/flight.mp4", "", "relief", "~nobody/x", 3, None])
    assert (out / "report.html").exists()
    assert listing(folder.clear()) == ["flight.mp4", "left.yaml", "notes", "notes/counts.csv", "photo.jpg"]


def test_another_commands_result_stays_if_it_is_the_input(out):
    assert listing(output_folder(out, True, TRACK_SCORES, [out / "tracks.csv"]).clear()) == ["tracks.csv"]


def test_a_users_table_is_not_taken_for_another_commands_result(tmp_path):
    fill(tmp_path, "points.csv", "scores.json", "report.html")
    assert listing(output_folder(tmp_path, True, SCORES, []).clear()) == ["points.csv"]


def test_a_users_own_pictures_are_not_taken_for_old_results(tmp_path):
    with pytest.raises(InputError, match="not from an earlier run"):
        output_folder(fill(tmp_path, "annotated/mine.jpg"), True, COUNT, [])


def test_nothing_is_written_or_removed_through_a_link(tmp_path):
    theirs, out = fill(tmp_path / "theirs", "a.jpg", "b.csv"), fill(tmp_path / "out", "report.html")
    (out / "annotated").symlink_to(theirs)
    (out / "counts.csv").symlink_to(theirs / "b.csv")
    (out / "tracks.csv").symlink_to(theirs / "gone.csv")
    (out / ".report.html.partial").symlink_to(theirs / "b.csv")
    os.link(theirs / "b.csv", out / "points.csv")
    write_whole(output_folder(out, True, COUNT, []).clear() / "report.html", "new")
    assert listing(out) == ["report.html"] and listing(theirs) == ["a.jpg", "b.csv"]
    assert (theirs / "b.csv").read_text() == "b.csv"


def test_a_calibration_named_by_its_folder_is_an_input(tmp_path):
    with pytest.raises(InputError, match=r"left\.yaml: this input"):
        output_folder(fill(tmp_path, "left.yaml", "right.yaml"), True, SCENES, [[tmp_path]])


def test_a_model_is_not_exported_over_itself_but_may_be_beside_its_checkpoint(tmp_path):
    fill(tmp_path, "best.onnx", "best.safetensors")
    assert prepare_output_file(tmp_path / "best.onnx", True, [tmp_path, tmp_path / "best.safetensors"])
    with pytest.raises(InputError, match="this input"):
        prepare_output_file(tmp_path / "best.onnx", True, [tmp_path / "best.onnx"])
