import socket
import time
from types import SimpleNamespace

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.media import streams
from crowd_nodes.media.sources import open_source
from crowd_nodes.media.streams import StreamClock


def test_unknown_schemes_and_missing_devices_are_refused():
    with pytest.raises(InputError, match=r"^rstp://127.0.0.1/live: .*rtsp"):
        open_source("rstp://me:secret@127.0.0.1/live")
    with pytest.raises(InputError, match="no such file or device"):
        open_source("/dev/video9999")


def test_a_stream_that_is_not_up_is_tried_less_and_less_often_but_each_second(monkeypatch, caplog, capfd):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        source, pauses_s = open_source(f"rtsp://me:secret@127.0.0.1:{deaf.getsockname()[1]}/a?p=secret"), []

        def pause(seconds):
            pauses_s.append(seconds)
            source.closed = len(pauses_s) == 7

        monkeypatch.setattr(streams, "time", SimpleNamespace(sleep=pause, time_ns=time.time_ns))
        assert not list(source.frames())
    assert pauses_s == [0.1, 0.2, 0.4, 0.8, 1, 1, 1]
    assert caplog.messages == [source.problem] and "secret" not in source.problem + capfd.readouterr().err


def test_stamps_keep_the_cameras_spacing_and_follow_a_restart():
    clock, start, ms = StreamClock(), 10**18, 10**6
    arrivals = [(0, 0), (40, 90), (80, 91), (120, 400), (0, 5000)]
    stamps = [clock.stamp_ns(stream * ms, start + arrival * ms) for stream, arrival in arrivals]
    assert [(stamp - start) // ms for stamp in stamps] == [0, 40, 80, 120, 5000]
