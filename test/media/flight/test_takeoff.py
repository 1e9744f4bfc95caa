import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.media.flight.subtitles import read_subtitles
from crowd_nodes.media.flight.takeoff import lift_off
from support import flights


@pytest.mark.parametrize(
    ("heights_m", "norths_m", "expected_m"),
    [
        ([0, 0, 0.2, 2, 30, 30], [-50, 0, 0, 1, 20, 90], 0),
        ([0, 20, 0, 20, 0], [0, 60, 2, 60, 80], 0),
        ([0, 20, 0, 20], [0, 60, 80, 60], None),
        ([20, 0, 20], [0, 60, 80], None),
        ([0, 20], [np.nan, 60], None),
    ],
    ids=["carried first", "lands elsewhere", "two places", "starts in the air", "no fix"],
)
def test_a_log_tells_the_take_off_point_only_if_there_is_no_doubt(heights_m, norths_m, expected_m):
    latitude = 48.2 + np.array(norths_m) / flights.METRES_PER_DEGREE[0]
    found = lift_off(latitude, np.full(len(latitude), 16.37), np.array(heights_m, float))
    assert (found and (found.latitude_deg, found.longitude_deg)) == (None if expected_m is None else (48.2, 16.37))


@pytest.mark.parametrize(
    ("homes", "expected"),
    [
        (["0.0000,0.0000", "16.3710,48.2010"], (48.201, 16.371)),
        (["48.2010, 16.3710, 5.0m"], (48.201, 16.371)),
        (["16.3710,48.2010", "16.3730,48.2010"], None),
    ],
)
def test_subtitles_tell_a_home_that_stays_put(tmp_path, homes, expected):
    cues = [flights.cue(n, n, n + 1, f"HOME({home})\nGPS(16.37,48.2,19) Hb:20") for n, home in enumerate(homes)]
    (tmp_path / "a.srt").write_text("".join(cues))
    found = read_subtitles(tmp_path / "a.srt").takeoff
    assert (found and (found.latitude_deg, found.longitude_deg)) == expected


def test_count_takes_the_take_off_point_for_the_terrain_from_the_records(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    grid = rasterio.Affine(1e-4, 0, 16.36, 0, -1e-4, 48.21)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 200, 200, 1, "EPSG:4326", grid, "float32") as file:
        file.write(np.where(np.arange(200) < 130, 170.0, 180.0) * np.ones((200, 1)), 1)
    video, model = flights.write_flight(tmp_path / "a.mp4", frames=1), flights.write_head_model(tmp_path / "a.onnx")
    # The drone took off from a terrace 10 m above the crowd.
    text = video.with_suffix(".SRT").read_text().replace("[rel_alt: 25", "HOME(16.3750,48.2000) [rel_alt: 15")
    video.with_suffix(".SRT").write_text(text)
    words = [video, "--model", model, "--hfov", 70, "--terrain", tmp_path / "a.tif", "--out", tmp_path / "out"]
    assert main(["count", "--no-annotate", *map(str, words)]) == 0
    found = sorted((float(row["east"]), float(row["north"])) for row in flights.read_rows(tmp_path / "out/points.csv"))
    assert np.allclose(found, sorted(map(tuple, flights.walkers(0))), atol=0.15)
