"""The console in Chromium, on a live graph."""

import contextlib
import json
import shutil
from types import SimpleNamespace

import cv2
import pytest
import shapely
from playwright.sync_api import expect, sync_playwright
from rclpy.parameter import Parameter

from crowd_nodes.crowd.mapping.zone_files import read_zones
from crowd_nodes.ros.runtime.graphs import plan_of
from support import flights
from support.graph import TIMEOUT_S, fresh_namespace, wait_for

AT = flights.pose((0, 0, 12), 0, -60)
MARKUP = "<img src=x onerror=document.title=1> & <b>"
ZONES = f"""# the site
zones:
  - {{name: Lawn, points: [[1, 4], [6, 4], [6, 7], [1, 7]]}}
  - {{name: '{MARKUP}', points: [[-4, 4], [0, 4], [0, 8], [-4, 8]]}}
"""
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
COUNT_TONES = "window.tones = 0; Object.assign(OscillatorNode.prototype, {start: () => tones++, stop: () => {}})"

expect.set_options(timeout=1000 * TIMEOUT_S)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def site(browser, tmp_path, monkeypatch):
    """A graph over a dense crowd. `open` gives a page on which nothing may fail, nor be asked of another host."""
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    cv2.imwrite(str(tmp_path / "crowd.png"), flights.render(flights.packed(4, 1.5, (-1.75, 6.25)), AT))
    (zones := tmp_path / "zones.yaml").write_text(ZONES)
    model, log = flights.write_head_model(tmp_path / "dots.onnx"), tmp_path / "alerts.jsonl"
    values = {
        "source": tmp_path / "crowd.png",
        "loop": True,
        "rate": 2,
        "model": model,
        "zones": zones,
        "alert_log": log,
    }
    # A loaded machine must not make the picture stale in the middle of a gesture.
    values |= {"altitude": 12, "pitch": -60, "hfov": 70, "console": True, "console_port": 0, "stale_timeout_s": 60}
    texts, faults = {name: str(value) for name, value in values.items()}, []
    with plan_of("uav").graph(texts, None, fresh_namespace(), True) as graph, contextlib.ExitStack() as contexts:
        graph.activate()
        (link,) = graph.nodes["crowd_operator"].links

        def open_page(device, prepare=lambda page: None):
            page = contexts.enter_context(browser.new_context(**device, reduced_motion="reduce")).new_page()
            page.set_default_timeout(1000 * TIMEOUT_S)
            page.on("pageerror", lambda error: faults.append(error))
            page.on(
                "request",
                lambda request: request.url.startswith((link.partition("?")[0], "data:")) or faults.append(request.url),
            )
            page.on("dialog", lambda dialog: dialog.accept())
            page.add_init_script(COUNT_TONES)
            prepare(page)
            page.goto(link)
            expect(page.locator("#picture-note")).to_have_text("● LIVE")
            expect(page.locator("#zones .badge")).to_have_text(["warning", "normal"])
            return page

        yield SimpleNamespace(open=open_page, graph=graph, zones=zones, log=log)
    assert faults == []


def on_picture(page, *places_m):
    """Where on the screen these places are."""
    page.locator("#picture").scroll_into_view_if_needed()
    box = page.locator("#picture").bounding_box()
    scale = min(box["width"] / 480, box["height"] / 270)
    pixels = flights.pixels(places_m, AT, flights.SMALL_CAMERA) + 0.5 - (240, 135)
    return (pixels * scale + (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)).tolist()


def saved(site):
    return {zone.name: zone.shape for zone in read_zones(site.zones)}


def save(page, name=None):
    if name:
        page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Save").click()


def is_near(shape, expected):
    return shapely.hausdorff_distance(shape, expected) < 0.15


def test_two_viewers_share_alerts_and_zones_by_mouse_and_by_touch(site):
    desktop, phone = site.open(DESKTOP), site.open(PHONE)
    for page in (desktop, phone):
        expect(page.locator("#count")).to_have_text("36")
        expect(page.locator("#venue b")).to_contain_text("36")
        expect(page.locator("#zones .name")).to_have_text([MARKUP, "Lawn"])
        expect(page.locator("#alerts .title")).to_contain_text([f"WARNING: {MARKUP}"])
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert desktop.evaluate("document.documentElement.scrollHeight") == 720

    desktop.locator("#count").click()
    wait_for(lambda: desktop.evaluate("tones"))
    phone.get_by_role("button", name="Acknowledge").tap()
    expect(desktop.locator("#alerts article")).to_have_count(0)
    expect(desktop.locator("#history")).to_contain_text("acknowledged")
    assert [json.loads(line)["event"] for line in site.log.read_text().splitlines()] == ["alert", "acknowledged"]

    # A bow tie is refused in plain words, and mended by dragging.
    desktop.get_by_role("button", name="+ Zone").click()
    *corners, mended = on_picture(desktop, (-3, 10), (-1, 10), (-3, 12), (-1, 12), (-5, 11))
    for corner in corners:
        desktop.mouse.click(*corner)
    save(desktop, "Bar")
    expect(desktop.locator("#editor-message")).to_contain_text("crosses itself")
    desktop.mouse.move(*corners[-1])
    desktop.mouse.down()
    desktop.mouse.move(*mended, steps=2)
    desktop.mouse.up()
    save(desktop)
    expect(phone.locator("#zones .name", has_text="Bar")).to_be_visible()
    assert is_near(saved(site)["Bar"], shapely.Polygon([(-3, 10), (-1, 10), (-3, 12), (-5, 11)]))

    # A finger draws a line on the map, where up is north.
    phone.get_by_role("button", name="+ Line").tap()
    for y in (200, 100):
        phone.locator("#map").tap(position={"x": 120, "y": y})
    save(phone, "Gate")
    expect(desktop.locator("#zones .badge").last).to_have_text("line")
    (east, south), (east_too, north) = saved(site)["Gate"].coords
    assert east == east_too and north > south + 2

    # Both edit the lawn. The finger moves it, and is told that the other was first.
    for page in (desktop, phone):
        page.locator("#zones .zone", has_text="Lawn").click()
    touch, (start, end) = phone.context.new_cdp_session(phone), on_picture(phone, (3.5, 5.5), (2.5, 8.5))
    for kind, places in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in places]})
    save(desktop, "Grass")
    expect(desktop.locator("#editor")).to_be_hidden()
    save(phone)
    expect(phone.locator("#editor-message")).to_contain_text("Somebody else has just renamed")
    save(phone)
    expect(phone.locator("#editor")).to_be_hidden()
    assert is_near(saved(site)["Lawn"], shapely.box(0, 7, 5, 10)) and "Grass" in saved(site)

    desktop.locator("#zones .zone", has_text="Grass").click()
    desktop.get_by_role("button", name="Delete").click()
    expect(phone.locator("#zones .name", has_text="Grass")).to_have_count(0)
    assert "Grass" not in saved(site) and site.zones.read_text().startswith("# the site")


@pytest.fixture
def with_token(monkeypatch):
    """As off loopback, with no port open to the network."""
    monkeypatch.setattr("crowd_nodes.results.console.server.is_loopback", lambda _: False)


def test_old_data_never_looks_fresh_and_the_page_recovers(with_token, site):
    page = site.open(PHONE, lambda page: page.clock.install())
    assert "token" not in page.url and len(page.context.cookies()) == 1

    def expect_unknown(cause):
        expect(page.locator("#stale")).to_contain_text(cause)
        expect(page.locator("#zones .badge")).to_have_text(["unknown"] * 2)
        expect(page.locator("#count, #venue b")).to_have_text(["?"] * 2)
        expect(page.locator("#picture-note")).to_contain_text("NOT LIVE")

    def expect_live():
        expect(page.locator("#count")).to_have_text("36")
        expect(page.locator("#zones .badge")).to_have_text(["warning", "normal"])
        expect(page.locator("#stale")).to_be_hidden()

    operator, camera = (site.graph.nodes[name] for name in ("crowd_operator", "drone_camera"))
    operator.set_parameters([Parameter("stale_timeout_s", value=3.0)])
    camera.trigger_deactivate()
    expect_unknown("NOT LIVE")
    camera.trigger_activate()
    expect_live()

    # Requests hang, as on a dying radio. The page's own clock alone must tell.
    held = []
    page.route("**/api/page*", lambda route: held.append(route))
    wait_for(lambda: page.wait_for_timeout(20) or held)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2.7)
    page.clock.run_for(250)
    expect_unknown("no connection")
    page.clock.resume()
    page.unroute_all(behavior="ignoreErrors")
    expect_live()
