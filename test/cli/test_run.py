import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.cli.main import main
from crowd_nodes.cli.run import parse_parameters
from crowd_nodes.common.errors import InputError
from crowd_nodes.media.bags.reader import Bag
from crowd_nodes.media.images import write_image
from crowd_nodes.media.sources import open_source
from support.dots import dot_scene, write_dot_model
from support.graph import fresh_namespace, running, wait_for
from support.images import write_video


@pytest.fixture
def model(tmp_path):
    return write_dot_model(tmp_path / "dots.onnx")


def messages(bag, topic):
    bag = Bag(bag)
    return [record.message for name in bag.topics if name.endswith(topic) for record in bag.messages(name)]


def test_options_in_either_style():
    words = ["--pitch", "-90", "altitude:=50", "--no-track", "--loop", "--track-gap-s=3", "--calib", "a.yaml", "b.yaml"]
    assert parse_parameters(words) == {
        **{"pitch": "-90", "altitude": "50", "track": "false", "loop": "true", "track_gap_s": "3"},
        **{"calibration": "a.yaml", "second_calibration": "b.yaml"},
    }


@given(st.lists(st.sampled_from(["--a", "--no-a", "--", "a:=", ":=", "-1", "x", "--calib", "--a=b"]), max_size=5))
def test_any_words_give_values_or_a_refusal(words):
    try:
        assert all(isinstance(value, str) for value in parse_parameters(words).values())
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--source nowhere.mp4", "nowhere.mp4: no such file"),
        ("--treshold 0.5", "did you mean threshold?"),
        ("--threshold high", "threshold must be a number"),
        ("--model nowhere.onnx", "nowhere.onnx"),
        ("--config nowhere.yaml", "nowhere.yaml: No such file"),
        ("--namespace 1-drone", "a namespace takes"),
        ("--altitude 50 --source nowhere.mp4 --hfov 900", "hfov must be from"),
    ],
)
def test_bad_input_gets_one_line(words, cause, capfd):
    assert main(["run", "uav", *words.split()]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line


def test_three_frames_give_three_results_from_stills_and_again_from_their_bag(tmp_path, model, capsys):
    for index in range(3):
        write_image(tmp_path / f"{index}.png", dot_scene(dots=[(22 + 40 * place, 30) for place in range(index + 1)]))
    view = ["altitude:=50", "--pitch", "-90", "--hfov", "60", "--heading", "0", "--latitude", "48", "--longitude", "2"]
    for source, bag, options in [(tmp_path, "first", view), (tmp_path / "first", "second", ["transport:=compressed"])]:
        common = ["--model", model, "--rate", "0", "--namespace", fresh_namespace(), "--record", str(tmp_path / bag)]
        assert main(["run", "uav", "--source", str(source), *common, *options]) == 0
        assert "uav: 3 frames" in capsys.readouterr().out
        assert [each.count for each in messages(tmp_path / bag, "crowd/points")] == [1, 2, 3]
        assert [len(each.x) for each in messages(tmp_path / bag, "crowd/ground")] == [1, 2, 3]
        assert [each.latitude for each in messages(tmp_path / bag, "camera/fix")] == pytest.approx([48] * 3)
    assert len(messages(tmp_path / "second", "camera/image_raw/compressed")) == 3
    for bag in ("first", "second"):
        assert {track for each in messages(tmp_path / bag, "crowd/points") for track in each.track_id} == {-1}
        assert [each.count for each in messages(tmp_path / bag, "crowd/count") if each.seen] == [1, 2, 3]


def test_a_slow_model_drops_frames_and_the_last_one_is_still_answered(tmp_path, capsys):
    slow = write_dot_model(tmp_path / "slow.onnx", busy_layers=300)
    video = write_video(tmp_path / "fast.mp4", [dot_scene(640, 480, seed=seed) for seed in range(30)], fps=30)
    bag = tmp_path / "bag"
    options = ["--model", slow, "--namespace", fresh_namespace(), "--record", str(bag), "--rate", "5"]
    assert main(["run", "uav", "--source", str(video), *options]) == 0
    sent, answered = (messages(bag, topic) for topic in ("camera/camera_info", "crowd/points"))
    stamps_s = [each.header.stamp.sec - sent[0].header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in sent]
    assert [stamp_s - stamps_s[0] for stamp_s in stamps_s] == pytest.approx(
        [index / 30 for index in range(30)], abs=1e-4
    )
    assert len(answered) < 30
    assert answered[-1].header.stamp == sent[-1].header.stamp
    assert "; 0 dropped" not in capsys.readouterr().out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_recording_cleanly(tmp_path, model, number):
    video = write_video(tmp_path / "dots.mp4", [dot_scene(seed=seed) for seed in range(10)])
    options = ["--source", video, "--loop", "--model", model, "--namespace", fresh_namespace(), "--record", "bag"]
    command, log = [sys.executable, "-m", "crowd_nodes.cli", "run", "uav", *options], tmp_path / "log"
    with log.open("w") as output, running(command, cwd=tmp_path, stdout=output, stderr=subprocess.STDOUT) as run:
        wait_for(lambda: log.read_text().count("3 people") > 1)
        run.send_signal(number)
        assert run.wait(30) == 0
    assert "Traceback" not in log.read_text()
    recording = open_source(tmp_path / "bag")
    assert len(list(recording)) > 3
    assert not recording.problem
