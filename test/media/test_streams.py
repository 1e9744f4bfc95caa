import socket
import threading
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


@pytest.mark.parametrize("rate", [0.999, 1.001])
def test_stamps_do_not_drift_with_the_cameras_clock(rate):
    clock, arrivals_ns = StreamClock(), range(10**18, 10**18 + 900 * 10**9, 10**8)
    errors_ns = [clock.stamp_ns(round((at - 10**18) * rate), at) - at for at in arrivals_ns]
    assert max(map(abs, errors_ns)) < 5 * 10**6


def test_a_dead_stream_that_is_opened_again_leaves_no_thread():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        source, before = open_source(f"rtsp://127.0.0.1:{deaf.getsockname()[1]}/live"), set(threading.enumerate())
        connecting, reopened = threading.Event(), threading.Event()

        def stalled_connection():
            connecting.set()
            reopened.wait()
            return []

        source._connection = stalled_connection
        consumer = threading.Thread(target=lambda: list(source))
        consumer.start()
        connecting.wait()
        source.close()
        consumer.join()
        source.closed = False
        reopened.set()
        for thread in set(threading.enumerate()) - before:
            thread.join(5)
        assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("scheme", streams._SCHEMES)
def test_a_protocol_is_there_or_is_refused_at_once(scheme):
    try:
        assert open_source(f"{scheme}://127.0.0.1:9").is_live
    except InputError as error:
        assert scheme == "srt" and "lacks the srt protocol" in str(error)
    assert not streams._has_protocol("nosuch")
