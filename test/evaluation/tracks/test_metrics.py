import motmetrics
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.cli.main import main
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.points import Points
from crowd_nodes.datasets.labels.tracks import read_tracks
from crowd_nodes.evaluation.tracks.metrics import score_tracks
from crowd_nodes.evaluation.tracks.scoring import score_trajectories
from crowd_nodes.evaluation.tracks.trials import Damage, damaged, link_nearest, track_points
from support import flights

PETS = '<d><frame number="{}"><object id="{}"><box xc="{}" yc="9" w="{}" h="5"/></object></frame></d>'


def random_walks(seed, people=25, frames=40):
    random = np.random.default_rng(seed)
    xy = random.uniform(0, 150, (people, 2)) + random.normal(0, 1.5, (frames, people, 2)).cumsum(axis=0)
    return [Points.of(places, track_id=np.arange(people)) for places in xy]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("link", [link_nearest, lambda frames: [each.tracks for each in track_points(frames, 25)]])
def test_idf1_and_switches_equal_those_of_motmetrics(seed, link):
    truth = random_walks(seed)
    predicted = link(damaged(truth, Damage(seed=seed)))
    events = motmetrics.MOTAccumulator(auto_id=True)
    for true, found in zip(truth, predicted, strict=True):
        distance = np.linalg.norm(true.xy[:, None].astype(float) - found.xy, axis=2)
        events.update(true.track_id, found.track_id, np.where(distance <= 8, distance, np.nan))
    names = ["idf1", "num_switches", "num_misses", "num_false_positives"]
    idf1, switches, misses, false = motmetrics.metrics.create().compute(events, metrics=names).iloc[0]
    scores = score_tracks(predicted, truth, 8)
    assert switches > 0
    assert (scores.idf1, scores.switches) == (pytest.approx(idf1), switches)
    assert scores.errors.sum() == switches + misses + false


def test_t_map_by_hand():
    truth = [Points.of([(0, 0), (200, 0)], track_id=[1, 2])] * 100
    # By falling score: a false track, one that covers 17% of a person, and one that covers the other at 25 px.
    everything = Points.of([(500, 500), (0, 0), (225, 0)], [0.9, 0.8, 0.7], [5, 6, 7])
    predicted = [everything if frame < 17 else everything[::2] for frame in range(100)]
    assert score_tracks(predicted, truth, 25).t_map == pytest.approx(100 * (2 / 3 + 2 / 3 + 1 / 6) / 3)


def test_finding_nobody_scores_zero():
    scores = score_tracks([Points.of()] * 40, random_walks(0), 25)
    assert (scores.t_map, scores.idf1, scores.switches) == (0, 0, 0)


@pytest.mark.parametrize("clip", ["00011", "00017", "00023"])
def test_damaged_dronecrowd_trajectories(shared_data, clip):
    methods = score_trajectories(shared_data / f"dronecrowd/annotations/{clip}.mat", Damage(), 25, 2, 10).methods
    assert methods["tracks"].idf1 >= 0.85 > methods["nearest"].idf1


def test_pets_labels(shared_data):
    frames = read_tracks(shared_data / "pets/PETS2009-S2L1.xml")
    assert (len(frames), len(np.unique(np.concatenate([frame.track_id for frame in frames])))) == (795, 19)
    assert frames[0].xy[0] == pytest.approx((514.71, 168.55), abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "2,7,0,3,20,60,1\n2,8,5,5,5,5,0\n",
        "frame,track_id,x,y\n1,7,10,10\n",
        "\ufeffClip 1\r\nX;Y;Frame;ID\r\n\r\n10,0;10;1;7\r\n",
    ],
)
def test_label_tables(tmp_path, text):
    (tmp_path / "tracks.csv").write_bytes(text.encode())
    empty, second = read_tracks(tmp_path / "tracks.csv")
    assert (len(empty), second.xy.tolist(), second.track_id.tolist()) == (0, [[10, 10]], [7])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.mat", "text", "not a .mat"),
        ("a.xml", "<dataset>", "line 1"),
        ("a.csv", "", "no labelled person"),
        ("a.csv", "frame,x,y\n1,2,3", "lacks track_id"),
        ("a.csv", "frame,id,x,y\n900000000,1,2,3", "its frames"),
    ],
)
def test_bad_labels(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_tracks(tmp_path / name)


@given(
    st.sampled_from([("a.csv", "frame,id,x,y\n{},{},{},{}"), ("a.txt", "{},{},{},{},5,5"), ("a.xml", PETS)]),
    st.lists(st.sampled_from(["", "0", "3", "-1", "2.5", "nan", "1e99", "x", '"', "4,5"]), min_size=4, max_size=4),
)
def test_any_values_give_tracks_or_a_refusal(tmp_path_factory, file, values):
    (path := tmp_path_factory.getbasetemp() / file[0]).write_text(file[1].format(*values))
    try:
        assert np.isfinite(read_tracks(path)[-1].xy).all()
    except InputError as error:
        assert str(path) in str(error)


def test_the_command_scores_footage_end_to_end(tmp_path):
    video, model = flights.write_flight(tmp_path / "flight.mp4"), flights.write_head_model(tmp_path / "dots.onnx")
    rows = ["frame,id,x,y"]
    for frame in range(30):
        xy = flights.pixels(
            flights.walkers(frame / 10), flights.pose((0, frame / 10, 25), 30, -85), flights.SMALL_CAMERA
        )
        rows += [f"{frame},{person},{x},{y}" for person, (x, y) in enumerate(xy)]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    options = ["--source", video, "--model", model, "--radius-px", 4, "--out", tmp_path / "out"]
    assert main(map(str, ["eval", "tracks", tmp_path / "labels.csv", *options])) == 0
    tracks, points, _ = flights.read_rows(tmp_path / "out/track_scores.csv")
    assert (tracks["t_map"], tracks["switches"], points["idf1"]) == ("100.0", "0", "1.0")
    assert "Worst frames" in (tmp_path / "out/report.html").read_text()
