"""Runs the console's web server in a thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import ipaddress
import socket
import threading
import time
from pathlib import Path
from typing import Any

import psutil
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from crowd_nodes.common.errors import InputError
from crowd_nodes.results.console.app import make_app
from crowd_nodes.results.console.guard import is_loopback, kept_token
from crowd_nodes.results.console.state import Console

MAX_CONNECTIONS = 200
_MAX_HEADER_BYTES = 32_000


class _Connection(H11Protocol):
    """At the limit, the connection that has gone longest without an answer makes room, so idle ones lock nobody out."""

    answered_s = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        others: list[Any] = [each for each in self.connections if not each.transport.is_closing()]
        if len(others) >= MAX_CONNECTIONS:
            min(others, key=lambda each: each.answered_s).transport.abort()
        self.answered_s = time.monotonic()
        super().connection_made(transport)

    def on_response_complete(self) -> None:
        self.answered_s = time.monotonic()
        super().on_response_complete()


class ConsoleServer:
    """It listens from the moment that it is made. Port 0 takes a free one."""

    def __init__(self, console: Console, host: str, port: int, token_file: Path) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise InputError(f"the console cannot listen on {host}, port {port}: {cause}") from None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._socket.close)
            self._address, self.port = self._socket.getsockname()[:2]
            self._token = "" if is_loopback(self._address) else kept_token(token_file)
            config = uvicorn.Config(
                make_app(console, self._token),
                http=_Connection,
                loop="asyncio",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=1,
                h11_max_incomplete_event_size=_MAX_HEADER_BYTES,
            )
            on_failure.pop_all()
        # Without it, each small answer would wait for the viewer's delayed acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)
        self._thread.start()

    @property
    def links(self) -> list[str]:
        """They hold the token, so keep them out of logs."""
        hosts = [self._address]
        if ipaddress.ip_address(self._address).is_unspecified:
            own = (each for interface in psutil.net_if_addrs().values() for each in interface)
            hosts = [each.address for each in own if each.family == self._socket.family and "%" not in each.address]
        query = f"?token={self._token}" if self._token else ""
        return [f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{query}" for host in hosts]

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()
