import pytest
from sensor_msgs.msg import CameraInfo

from crowd_nodes.media.images import write_image
from crowd_nodes.msg import CrowdPoints
from crowd_nodes.ros.base.backlog import Backlog
from crowd_nodes.ros.nodes.crowd_localizer import CrowdLocalizer
from crowd_nodes.ros.nodes.drone_camera import DroneCamera
from support.dots import dot_scene, write_dot_model
from support.graph import probed, wait_for
from support.images import write_video

PERIOD_MS = 33


def play(work_ms, skip, answers_until_ms=10**9, frames=600):
    """A camera before a node that keeps the newest frame. Gives the frames that were sent, and those answered."""
    backlog, sent, answered = Backlog(), [], []
    in_hand = waiting = done_ms = None
    for now_ms in range(frames * PERIOD_MS):
        if now_ms == done_ms:
            if now_ms < answers_until_ms:
                backlog.note_answer(in_hand, now_ms / 1000)
            answered.append(in_hand)
            in_hand = None
        if now_ms % PERIOD_MS == 0 and not (backlog.is_too_early(now_ms / 1000) and skip):
            backlog.note_sent(waiting := now_ms, now_ms / 1000)
            sent.append(now_ms)
        if in_hand is None and waiting is not None:
            in_hand, waiting, done_ms = waiting, None, now_ms + work_ms
    return sent, answered


@pytest.mark.parametrize("work_ms", [10, 33, 40, 85, 250, 1300, 4000])
def test_the_node_is_kept_as_busy_with_few_frames_sent_in_vain(work_ms):
    (sent, answered), (_, answered_of_all) = play(work_ms, skip=True), play(work_ms, skip=False)
    assert len(answered) == len(answered_of_all)
    assert max(abs(one - other) for one, other in zip(answered, answered_of_all, strict=True)) <= PERIOD_MS
    assert len([stamp for stamp in sent if work_ms < stamp < answered[-1] and stamp not in answered]) <= 1


def test_a_node_that_stops_answering_still_gets_frames():
    sent, _ = play(85, skip=True, answers_until_ms=2000)
    assert set(range(100 * PERIOD_MS, 300 * PERIOD_MS, PERIOD_MS)) <= set(sent)


def test_an_answer_to_another_camera_is_ignored():
    backlog = Backlog()
    backlog.note_sent(1, 0.0)
    backlog.note_answer(2, 5.0)
    backlog.is_too_early(5.0)
    assert not backlog.is_too_early(5.01)


def test_the_camera_holds_frames_back_until_somebody_else_listens(tmp_path):
    slow = write_dot_model(tmp_path / "slow.onnx", busy_layers=60)
    video = write_video(tmp_path / "fast.mp4", [dot_scene(640, 480, seed=seed) for seed in range(10)], fps=30)
    with probed([DroneCamera, CrowdLocalizer], source=str(video), model=slow, loop=True, rate=3) as (graph, probe):
        camera, points = graph.nodes["drone_camera"], probe.collect(CrowdPoints, "crowd/points")
        wait_for(lambda: camera.dropped > 5, "frames to be held back")
        answers = len(points)
        wait_for(lambda: len(points) > answers + 2, "more answers")
        infos = probe.collect(CameraInfo, "camera/camera_info")
        wait_for(lambda: len(infos) > 3)
        dropped, heard = camera.dropped, len(infos)
        wait_for(lambda: len(infos) > heard + 40)
        assert camera.dropped == dropped


def test_the_last_frame_is_sent_though_it_came_early(tmp_path, dot_model):
    scenes = [dot_scene(640, 480, dots=[(22, 30)])] * 9 + [dot_scene(640, 480, dots=[(22, 30), (222, 230)])]
    video = write_video(tmp_path / "fast.mp4", scenes, fps=30)
    with probed([DroneCamera, CrowdLocalizer], source=str(video), model=dot_model) as (graph, probe):
        camera, points = graph.nodes["drone_camera"], probe.collect(CrowdPoints, "crowd/points")
        camera._backlog.is_too_early, camera._is_every_frame_wanted = (lambda _: True), (lambda: False)
        wait_for(lambda: points and points[-1].count == 2, "the last frame's answer")


def test_stills_are_never_held_back_as_each_waits_for_its_answer(tmp_path, dot_model):
    for index in range(3):
        write_image(tmp_path / f"{index}.png", dot_scene(dots=[(22 + 40 * place, 30) for place in range(index + 1)]))
    with probed([DroneCamera, CrowdLocalizer], source=str(tmp_path), model=dot_model, rate=0) as (graph, probe):
        points, camera = probe.collect(CrowdPoints, "crowd/points"), graph.nodes["drone_camera"]
        camera._backlog.is_too_early = lambda _: True
        wait_for(lambda: len(points) == 3, "three answers")
        assert ([each.count for each in points], camera.dropped) == ([1, 2, 3], 0)
