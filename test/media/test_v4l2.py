"""No camera is at hand: these check what FFmpeg is asked for, and the wait for a device that does not block."""

from types import SimpleNamespace

import av
import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.decoding import open_container
from crowd_nodes.media.v4l2 import packets, split_device
from crowd_nodes.samples import PLAZA_CLIP


def test_size_format_and_rate_reach_ffmpeg_with_the_flag_that_ends_blocking():
    path, options = split_device("/dev/video2?size=1280x720&format=MJPG", fps=15)
    assert path == "/dev/video2"
    assert options.items() >= {"video_size": "1280x720", "input_format": "mjpeg", "framerate": "15"}.items()
    with open_container(str(PLAZA_CLIP), options=options) as container:
        assert container.flags & av.container.Flags.non_block.value


@pytest.mark.parametrize("query", ["size=big", "width=640", "format=nosuch"])
def test_a_wrong_option_is_refused(query):
    with pytest.raises(InputError, match=query.partition("=")[2]):
        split_device(f"/dev/video0?{query}")


def test_a_device_that_stalls_times_out():
    ready = [None, "first", None, None, "second"]

    def demux(_):
        while ready and (packet := ready.pop(0)):
            yield packet
        raise av.BlockingIOError(11, "not yet")

    read = packets(SimpleNamespace(demux=demux, streams=SimpleNamespace(video=[0])), timeout_s=0.3)
    assert [next(read), next(read)] == ["first", "second"]
    with pytest.raises(TimeoutError):
        next(read)
