import contextlib

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.flight.opening import open_flight
from crowd_nodes.media.flight.settings import FlightSettings
from crowd_nodes.media.flight.subtitles import read_subtitles
from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP
from support import flights

SECOND = 10**9
NEW = "[focal_len: {focal}] [latitude: 48.2] [longitude: 16.37] [rel_alt: 40.0 abs_alt: 210.0]"


def srt(folder, *texts):
    path = folder / "flight.SRT"
    path.write_text("".join(flights.cue(index + 1, index, index + 1, text) for index, text in enumerate(texts)))
    return path


def fix_of(loaded, stamp_ns):
    return loaded.origin.to_degrees(loaded.pose_at(stamp_ns).position_m[:2])[0]


def flight(path, **given):
    return open_flight(FlightSettings(telemetry=str(path), **given))


@pytest.mark.parametrize(
    ("name", "latitude", "longitude", "height"),
    [
        ("MAVIC3.srt", 3.41531, -3.3744, -2.4),
        ("broken_incomplete.SRT", -34.7383, -58.4563, 20.1),
        ("matrice_300.srt", 36.6146, -6.112, 0.3),
        ("mavic_pro.SRT", -20.2533, 149.0251, 1.9),
        ("mavic_pro_buggy.SRT", 42.4668, -1.2218, 0),
        ("old_format.SRT", -20.2533, 149.0251, 1.9),
        ("p4_rtk.SRT", -34.237922, -58.851745, 85.8),
    ],
)
def test_real_files_with_a_height(shared_data, name, latitude, longitude, height):
    loaded = flight(shared_data / "telemetry" / name, pitch=-90, heading=0)
    stamp_ns = round(read_subtitles(shared_data / "telemetry" / name).start_s[0] * SECOND)
    assert fix_of(loaded, stamp_ns) == pytest.approx((latitude, longitude), abs=1e-7)
    assert loaded.pose_at(stamp_ns).position_m[2] == pytest.approx(height)


@pytest.mark.parametrize(
    ("name", "latitude", "longitude", "altitude", "focal"),
    [
        ("air2s.srt", 41.424724, 2.234156, 117, 24),
        ("broken_incomplete2.SRT", -34.86995, -57.823395, 74.725998, 28),
        ("m2zoom.SRT", 31.452012, 74.398751, 213.983002, 24),
        ("mavic_air2.srt", 41.420684, 2.162162, 27.3, 24),
    ],
)
def test_real_files_with_a_sea_level_altitude_need_the_ground(shared_data, name, latitude, longitude, altitude, focal):
    path = shared_data / "telemetry" / name
    with pytest.raises(InputError, match=rf"{name}:2: .*sea level"):
        flight(path, pitch=-90)
    loaded = flight(path, pitch=-90, heading=0, ground_elevation=7)
    assert fix_of(loaded, 0) == pytest.approx((latitude, longitude), abs=1e-7)
    assert loaded.pose_at(0).position_m[2] == pytest.approx(altitude - 7)
    assert loaded.camera_at(0, 3600, 2025).matrix[0, 0] == pytest.approx(focal * 4500 / 43.267, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("broken_empty.SRT", ":1: no subtitle"),
        ("broken_empty2.SRT", ":1: no subtitle"),
        ("mavic_air.SRT", ":2: .*height"),
    ],
)
def test_real_files_of_no_use(shared_data, name, cause):
    with pytest.raises(InputError, match=name + cause):
        flight(shared_data / "telemetry" / name, pitch=-90)


def test_a_real_gimbal_and_a_real_loss_of_fix(shared_data):
    rtk = flight(shared_data / "telemetry/p4_rtk.SRT")
    assert np.allclose(rtk.pose_at(0).rotation.as_matrix(), flights.axes(110.4, -24.4))
    # The file's own distance from home, D, holds the order of latitude and longitude.
    assert np.linalg.norm(rtk.origin.to_metres((-34.232707, -58.847509))) == pytest.approx(698.7, abs=2)
    buggy = flight(shared_data / "telemetry/mavic_pro_buggy.SRT", pitch=-90, heading=0)
    assert buggy.pose_at(20 * SECOND) is None
    assert buggy.pose_at(40 * SECOND) is not None
    assert "16 of 546 cues have no GPS fix" in buggy.notes[0]


def test_one_cue_a_second_is_interpolated_and_never_outlived(tmp_path):
    path = srt(
        tmp_path,
        "GPS(0.0000,0.0000,0) BAROMETER:10.0 G.PRY (-90.0°, 0.0°, 170.0°)",
        "GPS(16.3700,48.2000,12) BAROMETER:20.0 G.PRY (-90.0°, 0.0°, 170.0°)",
        "GPS(16.3700,48.2001,12) BAROMETER:30.0 G.PRY (-90.0°, 0.0°, -170.0°)",
    )
    loaded = flight(path)
    assert loaded.pose_at(SECOND // 2) is None
    between = loaded.pose_at(3 * SECOND // 2)
    assert np.allclose(between.position_m, (0, 5.56, 25), atol=0.01)
    assert np.allclose(between.rotation.as_matrix(), flights.axes(180, -90))
    assert loaded.pose_at(4 * SECOND) is None


@pytest.mark.parametrize("focal", ["240", "24.00"])
def test_both_spellings_of_the_focal_length(tmp_path, focal):
    camera = flight(srt(tmp_path, NEW.format(focal=focal)), pitch=-90).camera_at(0, 1920, 1080)
    assert camera.matrix[0, 0] == pytest.approx(1331.3, abs=0.1)


def test_without_a_heading_there_are_metres_but_no_degrees(tmp_path):
    loaded = flight(srt(tmp_path, NEW.format(focal=240)), pitch=-60)
    assert loaded.pose_at(0).position_m.tolist() == [0, 0, 40]
    assert loaded.origin is None
    assert "no heading" in loaded.notes[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda t: "\ufeff" + t,
        lambda t: t.replace("\n", "\r\n"),
        str.upper,
        lambda t: t.replace("\n", "\n\n"),
        str.strip,
    ],
)
def test_the_same_however_it_was_saved(tmp_path, save):
    path = srt(tmp_path, NEW.format(focal=240))
    path.write_bytes(save(path.read_text()).encode())
    log = read_subtitles(path)
    assert (log.latitude_deg[0], log.longitude_deg[0], log.height_m[0], log.focal_35mm[0]) == (48.2, 16.37, 40, 24)


def test_a_number_that_was_cut_short_is_not_used(tmp_path):
    path = srt(tmp_path, "BAROMETER:25.0", "BAROMETER:25.0")
    path.write_text(path.read_text().removesuffix("5.0\n\n"))
    np.testing.assert_equal(read_subtitles(path).height_m, [25, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[latitude: 4x.2]", ":7: latitude is '4x.2'"),
        ("[latitude: 148.2] [longitude: 16.3]", ":7: latitude 148.2 is not from -90"),
        ("GPS(16,37,48,2,12)", ":7: GPS.* 5 values"),
        ("00:00:00,500 --> 00:00:01,000", ":7: the time goes back"),
        ("0:3 --> 0:4", ":7: the cue's times"),
    ],
)
def test_a_fault_has_its_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_subtitles(srt(tmp_path, "BAROMETER:25.0", text))


def test_useless_telemetry_beside_a_video_is_a_note_and_not_an_error(tmp_path):
    srt(tmp_path, "[altitude: 117.0]")
    (tmp_path / "flight.MP4").symlink_to(PLAZA_CLIP)
    found = open_flight(FlightSettings(pitch=-90), open_source(tmp_path / "flight.MP4"))
    assert found.pose_at(0) is None
    assert "sea level" in found.notes[0]


@given(st.integers(0, 120), st.integers(0, 12), st.text(max_size=8))
def test_any_damage_loads_or_is_refused(tmp_path_factory, start, length, noise):
    path = srt(tmp_path_factory.mktemp("srt"), NEW.format(focal=240), "GPS(16.37,48.2,12) BAROMETER:20.0")
    text = path.read_text()
    path.write_text(text[:start] + noise + text[start + length :])
    with contextlib.suppress(InputError):
        pose = flight(path, pitch=-90, heading=0).pose_at(SECOND // 2)
        assert pose is None or np.isfinite(pose.position_m).all()


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("GPS(48.200011,16.370011,210.000) BAROMETER(40.0)", (48.200011, 16.370011)),
        ("RTK (16.370011, 48.200011, 210.5), H 40.00m", (48.200011, 16.370011)),
        ("GPS(116.391305,39.906217,69.8) BAROMETER(40.0)", (39.906217, 116.391305)),
        ("GPS(39.906217,116.391305,14) BAROMETER:40.0", (39.906217, 116.391305)),
        ("HOME(W: 70.6, S: 33.4)\nGPS(W: 70.650011, S: 33.450011, 689 ft)", (-33.450011, -70.650011)),
        ("GPS(E: 16.370011, N: 48.200011, 210.00m)", (48.200011, 16.370011)),
        ("[latitude : 0.841249] [longtitude : 0.285710] [altitude: 210.0]", (48.2, 16.37)),
    ],
)
def test_each_dialect_has_its_order_and_unit(tmp_path, text, place):
    loaded = flight(srt(tmp_path, text), pitch=-90, heading=0, ground_elevation=170)
    assert fix_of(loaded, 0) == pytest.approx(place, abs=3e-5)
    assert loaded.pose_at(0).position_m[2] == pytest.approx(40, abs=0.01)


def test_a_given_origin_settles_the_order_of_latitude_and_longitude(tmp_path):
    path = srt(tmp_path, "GPS(48.2001,16.3701,14) BAROMETER:40.0")
    loaded = flight(path, pitch=-90, heading=0, latitude=48.2, longitude=16.37)
    assert fix_of(loaded, 0) == pytest.approx((48.2001, 16.3701))


def test_the_height_above_take_off_goes_before_a_sea_level_altitude(tmp_path):
    loaded = flight(srt(tmp_path, "[rel_alt: 40.0 abs_alt: -122.8]"), pitch=-90, ground_elevation=2)
    assert loaded.pose_at(0).position_m[2] == 40


ANGLE = st.integers(-1800, 1800).map(lambda tenths: tenths / 10)


@given(ANGLE, st.integers(-90, 30), st.integers(-40, 40), ANGLE, st.booleans())
def test_two_spellings_of_one_view_agree_between_their_cues(tmp_path_factory, yaw, pitch, roll, heading, is_given):
    spellings = [(yaw, pitch, roll), (yaw + 180, -180 - pitch, roll + 180)]
    if pitch == -90:
        spellings.append((yaw + roll + 180, -90, 180))
    cues = ["[rel_alt: 40] [gb_yaw: {:.1f} gb_pitch: {} gb_roll: {}]".format(*each) for each in spellings]
    loaded = flight(srt(tmp_path_factory.mktemp("srt"), *cues), **({"heading": heading} if is_given else {}))
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    expected = flights.axes(yaw, pitch) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
    if is_given:  # The heading is square to the gimbal's pitch axis, which is the image's x.
        expected = (
            flights.axes(heading, 0)
            @ flights.axes(np.degrees(np.arctan2(-expected[1, 0], expected[0, 0])), 0).T
            @ expected
        )
    for half_seconds in range(2 * len(cues) - 1):
        assert np.allclose(loaded.pose_at(half_seconds * SECOND // 2).rotation.as_matrix(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("size", "diagonal_px"), [((400, 300), 500), ((400, 225), 500), ((225, 400), 500), ((360, 240), 432.67)]
)
def test_the_equivalent_focal_length_is_taken_on_the_sensors_diagonal(tmp_path, size, diagonal_px):
    camera = flight(srt(tmp_path, NEW.format(focal=240)), pitch=-90).camera_at(0, *size)
    assert diagonal_px / camera.matrix[0, 0] == pytest.approx(43.267 / 24, rel=1e-4)


@pytest.mark.parametrize("given", [{}, {"hfov": 70}])
@pytest.mark.parametrize(
    "lenses",
    [
        ("240] [dzoom_ratio: 10000, delta:0", "240] [dzoom_ratio: 30000, delta:0"),
        ("24.00] [dzoom_ratio: 1.00", "72.00] [dzoom_ratio: 3.00"),
        ("24.00] [dzoom_ratio: 1.00", "72.00] [dzoom_ratio: 1.00"),
    ],
    ids=["digital", "digital, counted in", "optical"],
)
def test_zoom_magnifies_the_lens_once(tmp_path, lenses, given):
    loaded = flight(srt(tmp_path, *(NEW.format(focal=lens) for lens in lenses)), pitch=-90, **given)
    wide, still_wide, zoomed = (loaded.camera_at(step * SECOND // 2, 640, 360).matrix for step in range(3))
    assert np.allclose(wide, still_wide)
    assert np.allclose(zoomed, wide * [[3, 1, 1], [1, 3, 1], [1, 1, 1]])


def test_a_steady_zoom_that_may_be_counted_in_gives_no_focal_length(tmp_path):
    assert not flight(srt(tmp_path, NEW.format(focal="48.00] [dzoom_ratio: 2.00")), pitch=-90).has_lens
    assert flight(srt(tmp_path, NEW.format(focal="24.00] [dzoom_ratio: 2.00")), pitch=-90).has_lens


def with_subtitles_inside(path, subtitles, created):
    with av.open(str(path), "w") as video, av.open(str(PLAZA_CLIP)) as clip, av.open(str(subtitles)) as text:
        video.metadata["creation_time"] = created
        tracks = [video.add_stream_from_template(each.streams[0]) for each in (clip, text)]
        for track, packets in zip(tracks, ([next(clip.demux())], text.demux()), strict=True):
            for packet in filter(lambda packet: packet.size, packets):
                packet.stream = track
                video.mux(packet)
    subtitles.unlink()
    return open_source(path)


@pytest.mark.parametrize(
    ("created", "given", "clock"),
    [
        ("2026-06-01T08:00:01Z", {}, "2026-06-01T10:00:01.250000+02:00"),
        ("2026-06-01T10:00:00Z", {}, "2026-06-01T10:00:01.250000"),
        ("2026-06-01T10:00:00Z", {"utc_offset": -3.5}, "2026-06-01T10:00:01.250000-03:30"),
    ],
)
def test_subtitles_inside_a_video_give_its_pose_and_clock(tmp_path, created, given, clock):
    subtitles = srt(tmp_path, "2026-06-01 10:00:00,250,123\n" + NEW.format(focal=240))
    found = open_flight(
        FlightSettings(pitch=-90, **given), with_subtitles_inside(tmp_path / "a.mkv", subtitles, created)
    )
    assert found.pose_at(0).position_m[2] == 40
    assert found.clock_at(SECOND).isoformat() == clock
