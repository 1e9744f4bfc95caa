import base64
import contextlib
import dataclasses
import json
import re
import threading

import paho.mqtt.subscribe
import pytest

from crowd_nodes.cli.main import main
from crowd_nodes.media.images import decode_image
from crowd_nodes.results.alerts.desk import AlertDesk
from crowd_nodes.results.alerts.services import open_services
from support.servers import eventually, free_port, mosquitto, webhook
from support.vehicles import Played


def desk_for(tmp_path, urls=""):
    return contextlib.closing(AlertDesk(tmp_path / "alerts.jsonl", open_services(urls), hold_s=0))


def watch(desk, *levels, zone="Stage"):
    vehicle = Played()
    for level in levels:
        desk.watch(vehicle.see(**{zone: level}), vehicle.now_s)


def levels_in(texts):
    return re.findall(r"Level: (\w+)", "\n".join(texts))


def received(hook):
    return levels_in(message["message"] for message in hook.messages)


def test_a_webhook_gets_the_facts_and_a_picture_with_the_zone_outlined(tmp_path):
    with webhook() as hook, desk_for(tmp_path, hook.url) as desk:
        watch(desk, "danger")
    alert, last = hook.messages
    assert (alert["title"], alert["type"], last["title"][:7]) == ("DANGER: Stage", "failure", "STOPPED")
    assert "People: 120 (100 to 150)" in alert["message"] and "Place: 48.2" in alert["message"]
    picture = decode_image(base64.b64decode(alert["attachments"][0]["base64"]), "picture")
    blue, _, red = picture[135, 298].tolist()  # 4 m east, from 23.4 m above the heads
    assert red > blue + 100


def test_after_a_lost_link_all_arrive_in_order_and_the_other_service_does_not_wait(tmp_path):
    port = free_port()
    with webhook() as good, desk_for(tmp_path, f"json://me:s3cret@127.0.0.1:{port}/s3cret, {good.url}") as desk:
        watch(desk, "watch", "warning", "danger", "normal")
        eventually(lambda: len(received(good)) == 4)
        (problem,) = eventually(lambda: desk.problems)
        assert problem.startswith("alerts do not reach service 1 (json): it cannot be reached")
        with webhook(port) as late:
            eventually(lambda: len(received(late)) == 4 and not desk.problems)
    assert received(late) == received(good) == ["watch", "warning", "danger", "normal"]
    assert "s3cret" not in problem + (tmp_path / "alerts.jsonl").read_text()


def test_a_server_that_hangs_holds_nothing_up_and_many_alerts_share_messages(tmp_path):
    with webhook() as hook, desk_for(tmp_path, hook.url) as desk:
        released = threading.Event()
        hook.status_for = lambda _: released.wait(60) and 200
        watch(desk, *["danger", "unknown"] * 15)
        vehicle = Played("north")
        desk.watch(vehicle.see(**{f"zone {number}": "warning" for number in range(30)}), 0)
        assert not hook.messages
        released.set()
        eventually(lambda: received(hook).count("warning") == 30)
        assert len(hook.messages) <= 4


def test_a_server_that_refuses_pictures_still_gets_the_words(tmp_path):
    with webhook() as hook, desk_for(tmp_path, hook.url) as desk:
        hook.status_for = lambda message: 413 if message["attachments"] else 200
        watch(desk, "danger")
    assert received(hook) == ["danger"]


def test_one_bad_recipient_neither_floods_nor_holds_up_the_others(tmp_path):
    with webhook() as hook:
        hook.status_for = lambda message: 200 if message["topic"] == "good" else 403
        desk = AlertDesk(tmp_path / "log", open_services(f"ntfy://127.0.0.1:{hook.server_port}/good/bad"), 0)
        desk.watch(dataclasses.replace(Played().see(Stage="danger"), picture=None), 0)
        assert "only some of its recipients" in eventually(lambda: desk.problems)[0]
        desk.close()
    assert [message["title"][:6] for message in hook.messages] == ["DANGER", "STOPPE"]


def test_a_restart_keeps_the_log_what_is_unacknowledged_and_what_is_unsent(tmp_path):
    with webhook() as hook:
        with desk_for(tmp_path, hook.url) as desk:
            watch(desk, "watch")
            eventually(lambda: hook.messages)
            desk.acknowledge([desk.open_alerts()[0][1].id], "10.0.0.7")
            hook.status_for = lambda _: 503
            watch(desk, "danger")
            assert "HTTP status 503" in eventually(lambda: desk.problems)[0]
        with (log := tmp_path / "alerts.jsonl").open("a") as file:
            file.write('[1]\n{"event": "alert", "time": 3}\n{"event": "alert", "ti')
        hook.status_for = lambda _: 200
        with desk_for(tmp_path, hook.url) as desk:
            assert [worst.title for worst, _ in desk.open_alerts()] == ["DANGER: Stage"]
    assert received(hook) == ["watch", "danger"]
    assert '"viewer": "10.0.0.7"' in log.read_text()
    assert json.loads(log.read_text().splitlines()[-1])["event"] == "sent"


def test_an_acknowledgement_does_not_cover_a_newer_alert(tmp_path):
    with desk_for(tmp_path) as desk:
        watch(desk, "watch", "warning")
        ((_, shown),) = desk.open_alerts()
        watch(desk, "danger", "unknown")
        desk.acknowledge([shown.id], "")
        ((worst, last),) = desk.open_alerts()
        assert (worst.level, last.kind) == ("danger", "blind")
        desk.acknowledge([last.id], "")
        assert desk.open_alerts() == []


def test_a_log_that_cannot_be_written_is_told_and_caught_up(tmp_path):
    with desk_for(tmp_path) as desk:
        (log := tmp_path / "alerts.jsonl").unlink()
        log.mkdir()
        watch(desk, "watch")
        assert "cannot be written" in desk.problems[0] and desk.open_alerts()
        log.rmdir()
        watch(desk, "danger")
        assert [json.loads(line)["level"] for line in log.read_text().splitlines()] == ["watch", "danger"]
        assert not desk.problems


def test_mosquitto_gets_what_waited_while_it_refused(tmp_path):
    port = free_port()
    with contextlib.ExitStack() as stack:
        with mosquitto(tmp_path, port, anonymous=False):
            desk = stack.enter_context(desk_for(tmp_path, f"mqtt://127.0.0.1:{port}/crowd?retain=yes&rto=1"))
            watch(desk, "watch", "danger")
            eventually(lambda: desk.problems)
        with mosquitto(tmp_path, port):
            eventually(lambda: not desk.problems)
            message = paho.mqtt.subscribe.simple("crowd", hostname="127.0.0.1", port=port)
            stack.close()
    assert levels_in([message.payload.decode()]) == ["watch", "danger"]


def test_the_test_command_names_each_service_by_its_number_alone(tmp_path, capsys):
    with webhook() as hook:
        (urls := tmp_path / "urls.txt").write_text(f"\ufeff# ours\r\n{hook.url} \r\n\r\n", "utf-8")
        assert main(["alert", "test", str(urls)]) == 0
        assert main(["alert", "test", hook.url, f"json://127.0.0.1:{free_port()}/s3cret"]) == 1
    assert [message["title"][:4] for message in hook.messages] == ["TEST", "TEST"] and hook.messages[0]["attachments"]
    said = "".join(capsys.readouterr())
    assert "service 1 (json): sent" in said and "service 2 (json): FAILED" in said and "s3cret" not in said


@pytest.mark.parametrize(
    ("given", "cause"),
    [("nosuch://s3cret", "URL 1 is not"), ("http://127.0.0.1/s3cret", "starts with json"), ("tgram:s3cret", "no URL")],
)
def test_a_bad_url_is_refused_and_not_repeated(given, cause, capsys):
    assert main(["alert", "test", given]) == 1
    said = "".join(capsys.readouterr())
    assert cause in said and "s3cret" not in said
