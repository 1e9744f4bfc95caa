"""`eval to-bag`, `eval bag` and `run --record`. Replays get a process of their own, as they set its DDS profile."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from rosbags.highlevel import AnyReader

from crowd_nodes.cli.main import main
from crowd_nodes.media.bags import BagSource
from crowd_nodes.media.bags.reader import Bag
from crowd_nodes.media.images import write_image
from support.bags import data_file, write_bag
from support.dots import dot_scene, write_dot_model
from support.graph import TIMEOUT_S, fresh_namespace, running, wait_for
from support.yard import read_rows, stereo_records, write_yard

COMMAND = [sys.executable, "-m", "crowd_nodes.cli"]
DOTS = [(22, 30), (102, 62), (142, 102)]
# The model finds every dot. The labels lack one in the second frame, and have one more in the third.
LABELS = [DOTS, DOTS[:2], [*DOTS, (60, 90)]]


def run(*words):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=2 * TIMEOUT_S)
    assert done.returncode == 0, done.stderr


def scores(out, *words, replay=True):
    words = ["eval", "bag", *map(str, words), "--out", str(out)]
    if replay:
        run(*words)
    else:
        assert main(words) == 0
    return json.loads((out / "scores.json").read_text())


def write_points(path, names):
    rows = [f"{name},{x},{y}" for name, dots in zip(names, LABELS, strict=False) for x, y in dots]
    path.write_text("\n".join(["name,x,y", *rows]))
    return path


@pytest.fixture(scope="module")
def square(tmp_path_factory):
    folder = tmp_path_factory.mktemp("square")
    (folder / "set").mkdir()
    names = ["a2.png", "a10.png", "a11.png"]
    for seed, name in enumerate(names):
        write_image(folder / "set" / name, dot_scene(seed=seed))
    write_points(folder / "set" / "labels.csv", names)
    write_dot_model(folder / "dots.onnx")
    assert main(["eval", "to-bag", str(folder / "set"), "--out", str(folder / "bag")]) == 0
    return folder


@pytest.fixture(scope="module")
def square_recording(square):
    """A ROS 1 bag whose stamps start at zero, played through the graph and recorded."""
    frames = lambda messages: [("/eye", messages.image(n * 10**8, dot_scene(seed=n))) for n in range(3)]  # noqa: E731
    words = ["--source", write_bag(square, "ros1", frames), "--model", square / "dots.onnx"]
    run("run", "uav", *words, "--record", square / "recording", "--namespace", fresh_namespace())
    return square / "recording"


def test_a_labelled_folder_scores_through_the_nodes_as_it_does_without_them(square, tmp_path):
    model = ("--model", square / "dots.onnx")
    figures = scores(tmp_path / "first", square / "bag", *model)
    assert (figures["frames_scored"], figures["frames_without_result"]) == (3, 0)
    assert (figures["precision"], figures["recall"], figures["MAE"]) == pytest.approx((800 / 9, 800 / 9, 2 / 3))
    assert [row["errors"] for row in read_rows(tmp_path / "first" / "frames.csv")] == ["0", "1", "1"]
    assert (tmp_path / "first" / "report.html").read_text().count("data:image/jpeg") == 2
    assert scores(tmp_path / "again", square / "bag", *model, "--labels", square / "set") == figures


def test_overwrite_spares_an_input_that_only_the_parameter_file_names(square, tmp_path):
    (out := tmp_path / "out").mkdir()
    zones = "zones: [{name: Lawn, points: [[0, 0], [4, 0], [4, 4]]}]"
    (out / "scores.json").write_text(zones)
    (tmp_path / "zones.yaml").symlink_to(out / "scores.json")
    (tmp_path / "site.yaml").write_text(f"/**:\n  ros__parameters:\n    zones: {tmp_path / 'zones.yaml'}\n")
    words = ["--model", square / "dots.onnx", "--config", tmp_path / "site.yaml", "--out", out, "--overwrite"]
    with pytest.raises(AssertionError, match="this input would be overwritten"):
        run("eval", "bag", square / "bag", *words)
    assert (out / "scores.json").read_text() == zones


def test_a_bag_that_starts_at_zero_meets_its_labels(square, square_recording, tmp_path):
    labels = write_points(tmp_path / "labels.csv", ["x.png", "y.png", "z.png"])
    figures = scores(tmp_path / "out", square / "walk.bag", "--labels", labels, f"model:={square / 'dots.onnx'}")
    assert figures["frames_scored"] == 3
    assert scores(tmp_path / "held", square_recording, "--labels", labels, "--recorded", replay=False) == figures


@pytest.mark.parametrize(
    ("text", "scored", "recall"),
    [("name,x,y\n000002.png,22,30\n000002.png,60,90", 1, 50), ("frame,track_id,x,y\n0,1,22,30\n1,1,22,30", 2, 100)],
)
def test_labels_may_number_some_of_the_frames(square_recording, tmp_path, text, scored, recall):
    (tmp_path / "labels.csv").write_text(text)
    figures = scores(
        tmp_path / "out", square_recording, "--labels", tmp_path / "labels.csv", "--recorded", replay=False
    )
    assert (figures["frames_scored"], figures["frames_without_labels"], figures["recall"]) == (
        scored,
        3 - scored,
        recall,
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no /labels topic"),
        (["--labels", "/truth"], "/truth: no such file, nor a topic"),
        (["--labels", "two.csv"], "cannot be matched to the 3 frames"),
        (["--labels", "two.csv", "--model", "lite"], "model has no effect"),
        (["--graph", "boat"], "the graphs are"),
    ],
)
def test_labels_that_fit_no_frames_are_refused(square_recording, tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    write_points(tmp_path / "two.csv", ["x.png", "y.png"])
    assert main(["eval", "bag", str(square_recording), "--recorded", *words]) == 1
    assert cause in capsys.readouterr().err


def test_a_stereo_set_scores_its_verdicts_and_puts_a_dismissed_person_first(tmp_path):
    yard = write_yard(tmp_path / "yard")
    lines = (yard / "labels.csv").read_text().splitlines()
    (yard / "labels.csv").write_text("\n".join([*lines[:-1], lines[-1].replace("pseudo", "real")]))
    assert main(["eval", "to-bag", str(yard), "--out", str(tmp_path / "bag")]) == 0
    figures = scores(tmp_path / "out", tmp_path / "bag", "--model", yard / "model.onnx")
    assert (figures["AP50"], figures["people"], figures["pictures"], figures["people_called_pseudo"]) == (100, 4, 2, 1)
    assert figures["median_distance_error_percent"] < 5
    report = (tmp_path / "out" / "report.html").read_text()
    assert "Verdicts by distance" in report and "frame 2: 1 wrong" in report


def test_a_bag_is_never_overwritten_and_a_failure_leaves_none(square, tmp_path, capsys):
    assert main(["eval", "to-bag", str(square / "set"), "--out", str(square / "bag")]) == 1
    assert "never overwritten" in capsys.readouterr().err and BagSource(square / "bag").length == 3
    broken = shutil.copytree(square / "set", tmp_path / "set")
    (broken / "a11.png").write_bytes(b"broken")
    assert main(["eval", "to-bag", str(broken), "--out", str(tmp_path / "bag")]) == 1
    assert not (tmp_path / "bag").exists()


def test_a_recording_carries_our_definitions_and_the_skew_that_its_stamps_hide(tmp_path):
    yard, recording = write_yard(tmp_path / "yard"), tmp_path / "recording"
    source, model = write_bag(tmp_path, "sqlite", stereo_records(skew_ns=40 * 10**6)), str(yard / "model.onnx")
    run("run", "ground", "--source", source, "--model", model, "--record", recording, "--namespace", fresh_namespace())
    with AnyReader([recording]) as reader:
        verified = [each for each in reader.connections if each.topic.endswith("people/verified")]
        messages = [reader.deserialize(data, each.msgtype) for each, _, data in reader.messages(verified)]
    assert [(len(each.boxes), each.boxes[0].PSEUDO) for each in messages] == [(2, 2)] * 3
    assert main(["verify", "--left", str(recording), "--model", model, "--out", str(tmp_path / "again")]) == 0
    faults = [row["fault"] for row in read_rows(tmp_path / "again" / "counts.csv")]
    assert faults == [each.fault for each in messages] and all("40.0 ms apart" in fault for fault in faults)
    figures = scores(tmp_path / "out", recording, "--recorded", "--labels", yard / "labels.csv", replay=False)
    assert (figures["frames_with_fault"], figures["unknown_percent"]) == (3, 100)


def test_what_a_killed_recording_wrote_opens(square, tmp_path):
    words = ["--source", square / "set", "--fps", "20", "--loop", "--model", square / "dots.onnx"]
    words += ["--record", tmp_path / "bag", "--namespace", fresh_namespace()]
    with running([*COMMAND, "run", "uav", *map(str, words)], stdout=subprocess.DEVNULL) as process:
        # Less than the megabyte at which the writer would close a chunk by itself.
        wait_for(lambda: any(file.stat().st_size > 300_000 for file in tmp_path.glob("bag/*")), "a few frames")
        wait_for(
            lambda: data_file(tmp_path / "bag").read_bytes().count(b"crowd_nodes/msg/CrowdPoints"), "the first points"
        )
        process.send_signal(signal.SIGKILL)
        process.wait()
    for address in (tmp_path / "bag", data_file(tmp_path / "bag")):
        source = BagSource(address)
        assert len(list(source)) >= 5 and "was not closed" in source.problem
    bag = Bag(tmp_path / "bag")
    assert bag.first(*bag.topics_of("crowd_nodes/msg/CrowdPoints")).count == 3
