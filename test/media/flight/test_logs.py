"""One flight in each format: north at 2 m/s and 40 m up, facing 30°, with the gimbal 60° down and 10° to the right."""

import contextlib
import re
import struct
from datetime import datetime, timedelta, timezone

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.recorded_view import RecordedView, RecordingSettings
from crowd_nodes.media.flight.logs import read_log
from crowd_nodes.media.sources import open_source
from support import flights

START = datetime(2026, 6, 1, 8, tzinfo=timezone.utc)
BOOT_S = 100
TIMES_S = np.arange(0, 30, 0.5)


def latitude(time_s):
    return 48.2 + 2 * time_s / flights.METRES_PER_DEGREE[0]


def wxyz(yaw, pitch, roll=0):
    return np.roll(Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_quat(), 1).tolist()


def ulog(gimbal=True):
    pytest.importorskip("pyulog")
    topics = [
        ("vehicle_attitude", "float[4] q", "4f", lambda t: wxyz(30, -5, 4)),
        ("vehicle_global_position", "double lat;double lon;float alt", "ddf", lambda t: (latitude(t), 16.37, 240)),
        ("home_position", "float alt;bool valid_alt", "f?", lambda t: (200, True)),
        ("vehicle_gps_position", "uint64_t time_utc_usec", "Q", lambda t: [round((START.timestamp() + t) * 1e6)]),
        ("gimbal_device_attitude_status", "float[4] q;uint16_t device_flags", "4fH", lambda t: (*wxyz(10, -60), 32)),
    ][: 4 + gimbal]
    records = [(b"F", f"{name}:uint64_t timestamp;{fields};".encode()) for name, fields, *_ in topics]
    records += [(b"A", struct.pack("<BH", 0, key) + topic[0].encode()) for key, topic in enumerate(topics)]
    for t in TIMES_S:
        for key, (*_, form, values) in enumerate(topics):
            records.append((b"D", struct.pack(f"<HQ{form}", key, round((BOOT_S + t) * 1e6), *values(t))))
    return b"ULog\x01\x12\x35\x01" + bytes(8) + b"".join(struct.pack("<H", len(b)) + kind + b for kind, b in records)


def dataflash(gimbal=True):
    pytest.importorskip("pymavlink")
    week, second = divmod((START - datetime(1980, 1, 6, tzinfo=timezone.utc)).total_seconds() + 18, 604_800)
    kinds = [
        ("ATT", "Qfff", "Roll,Pitch,Yaw", lambda t: (4, -5, 30)),
        ("POS", "QLLf", "Lat,Lng,RelHomeAlt", lambda t: (round(latitude(t) * 1e7), 163_700_000, 40)),
        ("GPS", "QBIH", "Status,GMS,GWk", lambda t: (3, round((second + t) * 1e3), int(week))),
        ("MNT", "QBffff", "I,Roll,Pitch,YawB,YawE", lambda t: (0, 0, -60, 10, np.nan)),
    ][: 3 + gimbal]
    data = b""
    for key, (name, form, columns, _) in enumerate(kinds):
        fields = key, 3 + struct.calcsize(f"<{form}"), name.encode(), form.encode(), f"TimeUS,{columns}".encode()
        data += b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", *fields)
    for t in TIMES_S:
        for key, (_, form, _, values) in enumerate(kinds):
            data += b"\xa3\x95" + struct.pack(f"<B{form}", key, round((BOOT_S + t) * 1e6), *values(t))
    return data


def tlog(gimbal=True):
    link = pytest.importorskip("pymavlink.dialects.v20.ardupilotmega").MAVLink(None, srcSystem=1, srcComponent=1)
    data = b""
    for t in TIMES_S:
        for message in [
            link.attitude_encode(0, *np.radians([4, -5, 30]), 0, 0, 0),
            link.global_position_int_encode(0, round(latitude(t) * 1e7), 163_700_000, 240_000, 40_000, 0, 0, 0, 0),
            link.gimbal_device_attitude_status_encode(0, 0, 0, 64, wxyz(40, -60), 0, 0, 0, 0),
        ][: 2 + gimbal]:
            data += struct.pack(">Q", round((START.timestamp() + t) * 1e6)) + message.pack(link)
    return data


def table(columns, values, filming):
    rows = [f"time(millisecond),datetime(utc),latitude,longitude,{columns}"]
    for t in TIMES_S:
        on = any(start <= t < start + 1 for start in filming)
        clock = START + timedelta(seconds=t)
        rows.append(f"{t * 1000:.0f},{clock:%Y-%m-%d %H:%M:%S},{latitude(t):.8f},16.37,{values},{on:d}")
    return "\n".join(rows).encode()


def airdata(filming=()):
    columns = "height_above_takeoff(feet),altitude(feet), compass_heading(degrees),gimbal_heading(degrees)"
    return table(f"{columns},gimbal_pitch(degrees),isVideo", "131.2336,787,30,40,-60", filming)


def litchi():
    return table("altitude(m),yaw(deg),gimbalPitchRaw,gimbalRollRaw,isTakingVideo", "40,40,-600,0", ())


LOGS = [("a.ulg", ulog), ("a.BIN", dataflash), ("a.tlog", tlog), ("a.csv", airdata), ("b.csv", litchi)]


def first_pose(folder, name, data, created="2026-06-01T08:00:10Z", **given):
    (folder / name).write_bytes(data)
    with av.open(str(folder / "a.mp4"), "w") as video:
        video.metadata.update({"creation_time": created} if created else {})
        stream = video.add_stream("mpeg4", rate=1, width=16, height=16)
        video.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    source = open_source(folder / "a.mp4")
    view = RecordedView(RecordingSettings(telemetry=str(folder / name), hfov=70, **given), source, None)
    (frame,) = source
    return view.pose_at(frame, 0), view.clock_at(frame, 0)


@pytest.mark.parametrize(("name", "log"), LOGS)
def test_each_log_is_tied_by_the_clock_and_gives_the_cameras_pose(tmp_path, name, log):
    pose, clock = first_pose(tmp_path, name, log())
    assert np.allclose(pose.position_m, (0, 20, 40), atol=0.02)
    assert np.allclose(pose.rotation.as_matrix(), flights.axes(40, -60), atol=0.01)
    assert (clock - START).total_seconds() == pytest.approx(10, abs=1e-3)


@pytest.mark.parametrize(("name", "log"), LOGS[:3])
def test_a_log_without_a_gimbal_takes_the_mount(tmp_path, name, log):
    with pytest.raises(InputError, match="set mount"):
        first_pose(tmp_path, name, log(gimbal=False))
    level, _ = first_pose(tmp_path, name, log(gimbal=False), mount="gimbal", pitch=-60, mount_yaw=10)
    assert np.allclose(level.rotation.as_matrix(), flights.axes(40, -60), atol=1e-5)
    fixed, _ = first_pose(tmp_path, name, log(gimbal=False), mount="fixed", pitch=0)
    assert np.allclose(fixed.rotation.as_matrix()[:, 2], flights.axes(30, -5)[:, 2], atol=1e-5)
    assert fixed.rotation.as_matrix()[2, 0] == pytest.approx(-np.sin(np.radians(4)), abs=1e-3)


@pytest.mark.parametrize(
    ("filming", "given", "offset_s"),
    [
        ((), {"telemetry_offset_s": 3}, 3),
        ((), {"created": "2026-06-01T10:00:10Z", "utc_offset": 2}, 10),
        ((12,), {"created": ""}, 12),
        ((12, 25), {}, 12),
    ],
)
def test_the_tie_by_offset_zone_or_the_logs_own_marks(tmp_path, filming, given, offset_s):
    pose, _ = first_pose(tmp_path, "a.csv", airdata(filming), **given)
    assert pose.position_m[1] == pytest.approx(2 * offset_s, abs=0.02)


@pytest.mark.parametrize(
    ("filming", "created", "cause"),
    [
        ((), "", "recording has no time"),
        ((), "2026-06-01T10:00:10Z", "08:00:00 to 08:00:29 UTC, but the recording starts at 2026-06-01 10:00:10"),
        ((12, 25), "", "may start 12.0 s or 25.0 s into"),
    ],
)
def test_a_tie_that_is_not_clear_is_refused(tmp_path, filming, created, cause):
    with pytest.raises(InputError, match=f"{cause}.*telemetry_offset_s"):
        first_pose(tmp_path, "a.csv", airdata(filming), created)


@pytest.mark.parametrize("day", ["6/1/2026", "01/06/2026", "01.06.26", "1-Jun-26"])
def test_the_recordings_day_settles_dates_that_a_spreadsheet_rewrote(tmp_path, day):
    data = airdata().replace(b"2026-06-01", day.encode())
    pose, clock = first_pose(tmp_path, "a.csv", data)
    assert (pose.position_m[1], clock) == (pytest.approx(20, abs=0.02), START + timedelta(seconds=10))
    with pytest.raises(InputError, match=r"2026-06-01.* but the recording .* 2026-03-01"):
        first_pose(tmp_path, "a.csv", data, "2026-03-01T08:00:10Z")


@pytest.mark.parametrize("mark", [",", ".", "\xa0"])
def test_milliseconds_in_groups_and_headers_in_words_read_the_same(tmp_path, mark):
    text = litchi().decode().replace(",", ";").replace("gimbalPitchRaw", "Gimbal Pitch Raw")
    pose, _ = first_pose(tmp_path, "a.csv", re.sub(r"\n(\d+)(\d{3});", rf"\n\1{mark}\2;", text).encode())
    assert np.allclose(pose.position_m, (0, 20, 40), atol=0.02)
    assert np.allclose(pose.rotation.as_matrix(), flights.axes(40, -60), atol=0.01)


def test_records_that_lack_a_height_and_a_lens_name_both_at_once(tmp_path):
    video = flights.write_flight(tmp_path / "a.mp4", frames=1)
    video.with_suffix(".SRT").write_text(flights.cue(1, 0, 1, "GPS(E: 16.37, N: 48.2, 210m) G.PRY (-90, 0, 30)"))
    (note,) = RecordedView(RecordingSettings(), open_source(video), None).notes
    assert "give ground_elevation" in note and "give hfov" in note


def test_a_table_reads_the_same_after_a_spreadsheet_saved_it(tmp_path):
    text = "\ufeffMy flight\r\n\r\n" + airdata().decode().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    pose, _ = first_pose(tmp_path, "a.csv", (text + "\r\n;;;;;;;;;\r\n").encode())
    assert np.allclose(pose.position_m, (0, 20, 40), atol=0.02)


@pytest.mark.parametrize(("name", "log"), LOGS[:4])
def test_a_log_damaged_anywhere_is_read_or_refused(tmp_path, name, log):
    data, path = log(), tmp_path / name

    @settings(max_examples=20)
    @given(st.floats(0, 1), st.binary(max_size=6))
    def check(share, junk):
        at = int(share**2 * len(data))
        path.write_bytes(data[:at] + junk + (data[at + len(junk) :] if junk else b""))
        with contextlib.suppress(InputError):
            assert (np.diff(read_log(path).start_s) >= 0).all()

    check()


def test_a_log_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.ulg").open("wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(InputError, match="past the limit of 2000 MB"):
        read_log(tmp_path / "a.ulg")


@pytest.mark.parametrize(
    ("name", "latitude", "day"),
    [("sample_log_small.ulg", 63.41705, "2021-04-21"), ("sample_px4_events.ulg", 47.39774, "2024-03-18")],
)
def test_real_px4_logs(shared_data, name, latitude, day):
    pytest.importorskip("pyulog")
    log = read_log(shared_data / "flight_logs" / name)
    assert np.nanmedian(log.latitude_deg) == pytest.approx(latitude, abs=1e-4)
    assert abs(log.height_m[np.isfinite(log.height_m)][0]) < 2 and f"{log.clock:%F}" == day
