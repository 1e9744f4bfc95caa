"""The nodes as separate processes, as a launch file starts them."""

import contextlib
import csv
import itertools
import signal
import subprocess

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import Image

from crowd_nodes.cli.main import main
from crowd_nodes.media.images import write_image
from crowd_nodes.media.sources import open_source
from crowd_nodes.msg import CrowdPoints, GroundPoints
from crowd_nodes.ros.conversions import make_header, to_image
from crowd_nodes.samples import PLAZA_CLIP
from support.dots import dot_scene
from support.graph import node_command, node_process, probed, wait_for
from support.images import write_video


def test_best_effort_1080p_between_processes_gives_the_points_of_count(tmp_path):
    images = [cv2.resize(frame.image, (1920, 1080)) for frame in itertools.islice(open_source(PLAZA_CLIP), 4)]
    for index, image in enumerate(images):
        write_image(tmp_path / f"{index}.bmp", image)
    options = ["--fps", "10", "--threshold", "0.1", "--no-annotate"]
    assert main(["count", str(tmp_path), "--out", str(tmp_path / "out"), *options]) == 0
    rows = list(csv.DictReader((tmp_path / "out/points.csv").read_text().splitlines()))
    counted = [[float(row[column] or -1) for column in ("frame", "x", "y", "score", "track_id")] for row in rows]

    with probed() as (_, probe), node_process("crowd_localizer", probe.get_namespace(), threshold=0.1):
        results = probe.collect(CrowdPoints, "crowd/points")
        camera = probe.sender(Image, "camera/image_raw", reliable=False)
        # By its second status since, the other side has seen this one too. Each frame is then sent just once.
        for _ in range(2):
            probe.status("crowd_localizer")
        for index, image in enumerate(images):
            camera.publish(to_image(image, make_header(10**9 + index * 10**8, "eye")))
            wait_for(lambda index=index: len(results) > index, f"the points of frame {index}")
    live = [
        (index, *point)
        for index, each in enumerate(results)
        for point in zip(each.x, each.y, each.score, each.track_id, strict=True)
    ]
    assert len(counted) > 4
    np.testing.assert_allclose(live, counted, atol=0.01)


def test_each_node_is_missed_when_killed_and_results_flow_when_it_is_back(tmp_path, dot_model):
    video = write_video(tmp_path / "dots.mp4", [dot_scene(seed=seed) for seed in range(10)])
    view = {"altitude": 50, "pitch": -90, "hfov": 60}
    values = {
        "drone_camera": {"source": video, "loop": "true", **view},
        "crowd_localizer": {"model": dot_model},
        "crowd_mapper": {},
    }
    with probed() as (_, probe), contextlib.ExitStack() as processes:

        def start(name):
            return processes.enter_context(node_process(name, probe.get_namespace(), **values[name]))

        def flows():
            results.clear()
            wait_for(lambda: any(len(each.x) == 3 for each in results), "three people on the ground")

        results = probe.collect(GroundPoints, "crowd/ground")
        nodes = {name: start(name) for name in values}
        for name in values:
            flows()
            for other in values:
                probe.status(other)
            nodes[name].kill()
            for other in values.keys() - {name}:
                probe.status(other, lambda status, name=name: f"{name} has gone silent" in status.message)
            nodes[name] = start(name)
        flows()
        for process, number in zip(nodes.values(), (signal.SIGINT, signal.SIGTERM, signal.SIGINT), strict=True):
            process.send_signal(number)
        assert [process.wait(30) for process in nodes.values()] == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "values", "line"),
    [
        ("drone_camera", {"source": "nowhere.mp4"}, "drone_camera: nowhere.mp4: no such file or folder"),
        (
            "crowd_localizer",
            {"treshold": 0.5},
            "crowd_localizer: there is no parameter treshold; did you mean threshold?",
        ),
    ],
)
def test_a_bad_parameter_ends_a_node_with_one_line(name, values, line):
    run = subprocess.run(node_command(name, "/bad", **values), capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, run.stderr.splitlines()) == (1, [line])
