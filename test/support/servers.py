"""Real servers on loopback for alerts to reach, and a client for the console."""

import contextlib
import http.client
import http.server
import json
import shutil
import socket
import subprocess
import threading
import time
from urllib.parse import urlsplit

import pytest


def eventually(condition):
    """The time-out is a bound for a hang, never a measure of speed."""
    deadline_s = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "gave up waiting"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def webhook(port=0):
    """It keeps in `messages` what `status_for(message)` accepts."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if (status := server.status_for(message)) == 200:
                server.messages.append(message)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", port), Handler) as server:
        server.messages, server.status_for = [], lambda message: 200
        server.url = f"json://127.0.0.1:{server.server_port}/hook/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def mosquitto(folder, port, anonymous=True):
    if not (program := shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")):
        pytest.skip("needs Mosquitto")
    (config := folder / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous {str(anonymous).lower()}\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL) as broker:
        try:
            eventually(listens)
            yield
        finally:
            broker.terminate()


def fetch(link, path, fields=None, headers=None, body=None):
    """The reply, with its `body` and, where that is JSON, its `json`. `fields` or a `body` make it a POST."""
    body = json.dumps(fields).encode() if fields is not None else body
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", urlsplit(link).port, timeout=60)) as connection:
        headers = ({"content-type": "application/json"} if body else {}) | (headers or {})
        connection.request("POST" if body else "GET", path, body, headers)
        reply = connection.getresponse()
        reply.body = reply.read()
    reply.json = json.loads(reply.body) if reply.headers["content-type"] == "application/json" else None
    return reply
