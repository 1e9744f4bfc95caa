import threading
from fractions import Fraction

import av
import numpy as np
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import write_image
from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP
from support.dots import dot_scene


def test_a_folder_is_stills_unless_it_has_a_rate(tmp_path):
    for name in ("a10.png", "a9.png"):
        write_image(tmp_path / name, dot_scene())
    assert not open_source(tmp_path).is_sequence
    sequence = open_source(tmp_path, fps=4)
    assert (sequence.is_sequence, sequence.length) == (True, 2)
    assert [(each.index, each.name, each.stamp_s) for each in sequence] == [(0, "a9.png", 0), (1, "a10.png", 0.25)]


def test_a_video_keeps_its_own_uneven_stamps(tmp_path):
    path = tmp_path / "12:30 vol d'été.mkv"
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("ffv1", width=160, height=120, pix_fmt="bgr0", time_base=Fraction(1, 1000))
        for milliseconds in (500, 540, 700, 1500):
            picture = av.VideoFrame.from_ndarray(dot_scene(), "bgr24")
            picture.pts, picture.time_base = milliseconds, Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    frames = list(open_source(path))
    assert [frame.stamp_s for frame in frames] == [0, 0.04, 0.2, 1.0]
    assert np.array_equal(frames[0].image, dot_scene())


def test_a_cut_off_video_gives_what_it_holds_and_says_so(tmp_path):
    path = tmp_path / "cut.mp4"
    path.write_bytes(PLAZA_CLIP.read_bytes()[:300_000])
    source = open_source(path)
    count = sum(1 for _ in source)
    assert 5 < count < 60
    assert source.problem.endswith(f"cut off after {count} of 150 frames")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("noise.mp4", bytes(range(256)) * 20, "not an image, video or bag"),
        ("noise.jpg", b"<html>404</html>", "not a JPEG"),
        ("notes.txt", b"some text\n" * 500, "no video"),
        ("huge.y4m", b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n", "past the limit"),
    ],
)
def test_bad_inputs_are_named_with_their_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list(open_source(tmp_path / name))


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    (tmp_path / "old.mp4").write_bytes(PLAZA_CLIP.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert open_source(tmp_path / "old.mp4").length == 150


def test_leaving_early_ends_the_decoder():
    before = set(threading.enumerate())
    assert next(iter(open_source(PLAZA_CLIP))).index == 0
    assert set(threading.enumerate()) <= before


def test_a_cut_off_image_costs_a_folder_only_that_image(tmp_path):
    for name in ("1.jpg", "2.jpg", "3.jpg"):
        write_image(tmp_path / name, dot_scene())
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:900])
    source = open_source(tmp_path, fps=2)
    assert [(frame.index, frame.stamp_s) for frame in source] == [(0, 0), (2, 1)]
    assert "1 of 3 images were skipped" in source.problem and "2.jpg" in source.problem
