import shutil

import cv2
import numpy as np
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.crowd.mapping.mapper import Mapper, MapperSettings
from crowd_nodes.results.count.report import CrowdReport
from crowd_nodes.results.count.summary import RunSummary
from crowd_nodes.results.draw.mosaic import Mosaic
from crowd_nodes.results.report.collect import Timeline, TopFrames
from crowd_nodes.results.report.page import Report
from support import flights
from support.counted import GREY, counted_frame

FILE_NAME = '"><img src=x onerror="document.title=1"> é.png'
ZONE_NAME = "</text></svg><script>document.title=2</script> & <b>{{ 7 * 7 }}"


@pytest.fixture(scope="module")
def opened():
    """Opens a file in Chromium, and checks that it asks for nothing else and that nothing in it fails."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with pytest.importorskip("playwright.sync_api", reason="needs the dev extra").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(path):
            page, requests, complaints = browser.new_page(offline=True), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: complaints.append(message.text))
            page.goto(path.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert complaints == []
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            return page

        yield open_page
        browser.close()


def test_the_report_of_count_shows_markup_as_text(tmp_path, opened):
    cv2.imwrite(str(tmp_path / FILE_NAME), flights.render(flights.packed(4, 2), flights.pose((0, 0, 12))))
    (tmp_path / "zones.yaml").write_text(
        f"zones: [{{name: '{ZONE_NAME}', points: [[-3, -3], [3, -3], [3, 3], [-3, 3]]}}]"
    )
    options = ["--altitude", 12, "--pitch", -90, "--hfov", 70, "--zones", tmp_path / "zones.yaml"]
    options += ["--model", flights.write_head_model(tmp_path / "dots.onnx"), "--out", tmp_path / "out"]
    assert main(map(str, ["count", tmp_path / FILE_NAME, *options])) == 0

    page = opened(tmp_path / "out/report.html")
    assert page.title().endswith(FILE_NAME)
    assert page.locator("script, b, [onerror]").count() == 0
    assert page.locator("figcaption").inner_text().startswith(f"{FILE_NAME}: 64 found (")
    assert page.locator("svg .name").text_content() == ZONE_NAME
    assert page.locator("svg .zone").bounding_box()["width"] > 100
    alert = page.locator("section", has=page.get_by_role("heading", name="Alerts")).locator("td").all_inner_texts()
    assert alert[:2] == [ZONE_NAME, "warning"]
    assert f"in {FILE_NAME}, in {ZONE_NAME}, at east" in page.locator(".answer").inner_text()
    assert page.locator("svg image").count() == 2 and page.locator("#north").count() == 0
    metres = float(page.locator("#scale + text").text_content().removesuffix(" m"))
    widths = [page.locator(name).evaluate("shape => shape.getBBox().width") for name in ("#scale", "svg .zone")]
    assert widths[0] / widths[1] == pytest.approx(metres / 6, rel=0.01)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 between its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 688


def test_the_report_shows_the_interval_and_one_blind_frame_in_a_long_run(tmp_path, opened):
    (tmp_path / "zones.yaml").write_text("zones: [{name: pit, points: [[0, 0], [3, 0], [3, 3]]}]")
    report = CrowdReport(
        RunSummary(is_sequence=True), Mapper(MapperSettings(zones=str(tmp_path / "zones.yaml"))), Mosaic()
    )
    for number in range(1300):
        blind = number == 701
        state = ZoneState("pit", False, Level.UNKNOWN if blind else Level.NORMAL, "smoke" * blind, 9, 1.0, 1.0)
        report.add(counted_frame(number / 10, 99, [[int(blind)]], [state]), lambda: GREY)
    report.page("flight", []).write(tmp_path / "report.html")

    page = opened(tmp_path / "report.html")
    assert page.locator(".answer dd").all_inner_texts() == [
        "99 (81 to 121), at 0.0 s.",
        "None in what was seen.",
        "Blind time: under 1% (0.1 s). Zones with no known level, and for how much of the run: pit, under 1%.",
    ]
    assert page.locator("td").all_inner_texts()[:3] == ["pit", "unknown", "under 1% (0.1 s)"]
    assert page.locator("[data-level=unknown]").bounding_box()["width"] >= 1
    assert page.locator(".band").first.bounding_box()["height"] > 50


def test_an_hour_makes_a_small_page_that_keeps_a_spike_and_a_blind_frame(tmp_path, opened):
    timeline, busiest = Timeline(), TopFrames()
    picture = flights.render([], flights.pose((0, 0, 25)), flights.CAMERA)
    for frame in range(108_000):
        count = {50_001: 900, 70_001: np.nan}.get(frame, 100 + frame % 7)
        timeline.add(frame / 30, count)
        busiest.offer(np.nan_to_num(count), f"frame {frame}", lambda: picture, frame // 90)
    assert timeline.columns()[3].max() == 900
    report, recall = Report("An hour"), np.linspace(0, 1, 10**6)
    report.timeline("Count", {"people": timeline}, "seconds", "people")
    report.precision_recall({"model": (recall, 1 - recall**3), "finds nobody": ([], [])})
    report.confusion("By distance", ["distance", "real", "pseudo"], [["2-4 m", np.int64(9), 1], ["4-6 m", 0, 0]])
    report.table("Long", ["row"], ([row] for row in range(10_000)))
    report.gallery("Busiest", busiest)
    report.write(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 2_000_000

    page = opened(tmp_path / "report.html")
    assert page.locator("rect.unknown").count() == 1
    assert page.locator("td[style]").all_inner_texts() == ["9", "1"]
    assert page.locator("figcaption").first.inner_text() == "frame 50001"
    assert page.locator("figure").count() == 6


def test_a_run_with_nothing_known_still_makes_a_page(tmp_path, opened):
    blind, report = Timeline(), Report("Nothing")
    blind.add(0, np.nan)
    blind.add(1, 40, (20, np.inf))
    assert [column[1] for column in blind.columns()] == [1, 20, 40, 40, True]
    report.timeline("No frames", {"people": Timeline()}, "seconds", "people")
    report.timeline("Blind", {"people": blind}, "seconds", "people")
    report.write(tmp_path / "report.html")
    assert opened(tmp_path / "report.html").locator("rect.unknown").bounding_box()["width"] > 500
