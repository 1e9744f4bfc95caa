import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from crowd_nodes.media.sources import open_source

SCENE = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 60, 3), np.uint8), (480, 96))


def write(path, count=1, lost=(), pixel_aspect=None):
    """A pan with B-frames, and a key frame each second. The `lost` packets are never written."""
    with av.open(str(path), "w") as container:
        options = {"g": "25", "sc_threshold": "0", "bf": "3", "b_strategy": "0", "threads": "1"}
        stream = container.add_stream("libx264", rate=25, width=128, height=96, options=options)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        images = (av.VideoFrame.from_ndarray(SCENE[:, 3 * n : 3 * n + 128].copy(), "bgr24") for n in range(count))
        packets = [packet for image in (*images, None) for packet in stream.encode(image)]
        container.mux([packet for number, packet in enumerate(packets) if number not in lost])
    return path


def true_time_s(frame):
    return np.argmin([cv2.norm(frame.image, SCENE[:, 3 * n : 3 * n + 128]) for n in range(100)]) / 25


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_frames_after_a_lost_stretch_keep_their_time_and_the_loss_is_reported(tmp_path, suffix):
    source = open_source(write(tmp_path / f"a{suffix}", 100, lost=range(43, 67)))
    frames = list(source)
    assert (np.diff([frame.stamp_ns for frame in frames]) > 0).all()
    assert [frame.stamp_s for frame in frames[-20:]] == pytest.approx([true_time_s(frame) for frame in frames[-20:]])
    assert "s of it have no frames" in source.problem


@pytest.mark.parametrize("suffix", [".avi", ".h264", ".ts"])
def test_whole_videos_have_even_stamps_and_no_problem(tmp_path, suffix):
    source = open_source(write(tmp_path / f"a{suffix}", 30))
    assert ([frame.stamp_s for frame in source], source.problem) == (pytest.approx(np.arange(30) / 25), "")


def test_joined_recordings_go_on_in_time(tmp_path):
    path = write(tmp_path / "a.ts", 25)
    path.write_bytes(path.read_bytes() * 2)
    assert [frame.stamp_s for frame in open_source(path)] == pytest.approx(np.arange(50) / 25)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((0, 1, 1, 0), lambda image: image.transpose(1, 0, 2)),
    ],
)
def test_a_video_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, matrix, shown):
    path = write(tmp_path / "a.mp4")
    (stored,) = open_source(path)
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert np.array_equal(next(iter(open_source(path))).image, shown(stored.image))


@pytest.mark.parametrize(("aspect", "size"), [(Fraction(3, 2), (192, 96)), (Fraction(3, 4), (128, 128))])
def test_pixels_are_made_square(tmp_path, aspect, size):
    (frame,) = open_source(write(tmp_path / "a.mp4", pixel_aspect=aspect))
    assert (frame.width, frame.height) == size
