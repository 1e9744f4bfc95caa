import contextlib
import json
import socket
from concurrent.futures import Future

import pytest

from crowd_nodes.common.errors import InputError
from crowd_nodes.results.alerts.desk import AlertDesk
from crowd_nodes.results.console import server as server_module
from crowd_nodes.results.console.guard import is_loopback, kept_token
from crowd_nodes.results.console.server import MAX_CONNECTIONS, ConsoleServer
from crowd_nodes.results.console.state import Console
from support.servers import fetch
from support.vehicles import JPEG, Played

SQUARE = {"new_name": "New", "parts": [[[[0, 0], [5, 0], [5, 5], [0, 5]]]]}


@contextlib.contextmanager
def serving(folder):
    vehicles, edits = {name: Played(name) for name in ("north", "south")}, []

    def edit(*arguments):
        edits.append(arguments)
        (saved := Future()).set_result(None)
        return saved

    console = Console(vehicles, AlertDesk(folder / "log", [], 10), edit, lambda: [])
    with contextlib.closing(ConsoleServer(console, "127.0.0.1", 0, folder / "token")) as server:
        server.vehicles, server.edits, server.link = vehicles, edits, server.links[0]
        yield server


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console")) as server:
        yield server


@pytest.fixture
def server(served):
    served.edits.clear()
    return served


def test_the_state_lists_the_worst_zone_first_and_forgets_what_is_old(server):
    south = server.vehicles["south"]
    south.see(Lawn="normal", Gate="unknown", Stage="danger")
    state = fetch(server.link, "/api/state?vehicle=south").json
    assert (state["count"], state["low"], state["high"], state["fault"]) == (200, 170, 240, "")
    zones = [(zone["name"], zone["count"], zone["level"]) for zone in state["zones"]]
    assert zones == [("Stage", 120, "danger"), ("Gate", None, "unknown"), ("Lawn", 120, "normal")]
    picture = fetch(server.link, "/api/page?vehicle=south").json["picture"]
    assert fetch(server.link, f"/api/picture/{picture['id']}").body == JPEG

    south.now_s += 3
    state = fetch(server.link, "/api/page?vehicle=south").json
    assert (state["count"], state["picture"], state["fault"]) == (None, None, "no new frames")
    assert {(zone["count"], zone["level"]) for zone in state["zones"]} == {(None, "unknown")}
    assert fetch(server.link, "/api/state").json["fault"] == "waiting for the graph"
    assert fetch(server.link, "/api/state?vehicle=west").status == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "127.0.0.1.rebound.example:80", "origin": "http://127.0.0.1.rebound.example:80"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_another_site_can_neither_read_nor_write(server, headers):
    replies = [fetch(server.link, path, headers=headers) for path in ("/", "/api/state")]
    replies.append(fetch(server.link, "/api/zones", SQUARE, headers))
    assert [reply.status for reply in replies] == [403] * 3 and not server.edits


def test_the_pages_own_requests_and_a_link_to_it_are_taken(server):
    own = {"origin": server.link.rstrip("/"), "sec-fetch-site": "same-origin"}
    assert fetch(server.link, "/api/zones", SQUARE | {"vehicle": "south"}, own).status == 200
    assert [(name, edit.shape.area) for name, edit in server.edits] == [("south", 25)]
    page = fetch(server.link, "/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert page.status == 200 and "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert fetch(server.link, "/..%2fapp.py").status == 404


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b" " * 300_000, 413, "256 kB"),
        (b"[" * 100_000, 400, "not a JSON object"),
        (b"\xff\xfe{", 400, "not a JSON object"),
        ({"new_name": 7}, 400, "wrong type"),
        ({"name": "Stage", "new_name": " "}, 400, "Give it a name"),
        (SQUARE | {"parts": [[[[0, 0], [1, 1]]]]}, 400, "at least 3 corners"),
        (SQUARE | {"parts": [[]]}, 400, "at least 3 corners"),
        (SQUARE | {"parts": [[[[0, 0]]]], "line": True}, 400, "at least 2 points"),
        (SQUARE | {"parts": [[[[0, 0, 0], [1, {}]]]]}, 400, "two numbers"),
        (SQUARE | {"parts": [[[[0, 0], [1, 1], [1, float("nan")]]]]}, 400, "not a number"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_gets_a_plain_message(server, body, status, words):
    reply = fetch(server.link, "/api/zones", body=body if isinstance(body, bytes) else json.dumps(body).encode())
    assert reply.status == status and words in reply.json["error"] and not server.edits


def test_a_form_cannot_post(server):
    assert fetch(server.link, "/api/zones", SQUARE, {"content-type": "text/plain"}).status == 415


def test_viewers_who_stall_lock_nobody_out(server):
    with contextlib.ExitStack() as stack:
        stalled = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
            for _ in range(MAX_CONNECTIONS + 5)
        ]
        stalled[-1].sendall(b"GET /editor.js HTTP/1.1\r\nhost: localhost\r\n\r\n" * 500)
        assert fetch(server.link, "/api/state").status == 200
        with contextlib.suppress(ConnectionResetError):
            assert stalled[0].recv(1) == b""


def test_off_loopback_everything_takes_the_token(tmp_path, monkeypatch):
    assert [is_loopback(host) for host in ("127.0.0.1", "::1", "0.0.0.0", "::", "192.168.1.4")] == [1, 1, 0, 0, 0]
    # So that the test opens no port to the network.
    monkeypatch.setattr(server_module, "is_loopback", lambda _: False)
    with serving(tmp_path) as server:
        token = server.link.partition("?token=")[2]
        for path in ("/", "/main.js", "/api/state", "/api/state?token=", "/api/state?token=%C3%A9"):
            assert fetch(server.link, path).status == 401
        assert fetch(server.link, "/api/zones", SQUARE).status == 401 and not server.edits
        cookie = {"cookie": fetch(server.link, f"/?token={token}").headers["set-cookie"].partition(";")[0]}
        for headers in (cookie, {"authorization": f"Bearer {token}"}):
            assert fetch(server.link, "/api/state", headers=headers | {"host": "drone.local"}).status == 200
        assert fetch(server.link, "/api/zones", SQUARE, cookie | {"origin": "http://other.example"}).status == 403
    assert len(token) >= 22 and kept_token(tmp_path / "token") == token
    (tmp_path / "token").chmod(0o644)
    assert kept_token(tmp_path / "token") != token


def test_a_port_in_use_is_named(server, tmp_path):
    with pytest.raises(InputError, match=f"port {server.port}: Address already in use$"):
        ConsoleServer(None, "127.0.0.1", server.port, tmp_path / "token")
