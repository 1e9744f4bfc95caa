"""Who may use the console: no other site's page, and off loopback nobody without the token."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_COOKIE_S = 7 * 24 * 3600


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


def kept_token(path: Path) -> str:
    """Made once, in a file that only this user can read, so that viewers get back in after a restart."""
    with contextlib.suppress(FileNotFoundError):
        token = path.read_text("ascii", "replace").strip()
        if re.fullmatch(r"[\w-]{22,}", token, re.ASCII) and not path.stat().st_mode & 0o077:
            return token
        path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(token := secrets.token_urlsafe(16))
    return token


class Guard:
    """ASGI middleware. With no `token`, it takes only requests that name a loopback address."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        # Browsers share cookies between the ports of a host.
        cookie = f"crowd_nodes_{scope['server'][1]}"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if self._is_token(request.query_params.get("token", "")):
                    headers["set-cookie"] = f"{cookie}={self._token}; Max-Age={_COOKIE_S}; HttpOnly; SameSite=Lax"
            await send(message)

        await (self._refusal(request, cookie) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, cookie: str) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        # Another site can point a name of its own at this address, and is then of the same origin.
        if not self._token and not is_loopback(re.sub(r":\d+\Z", "", host)):
            return PlainTextResponse("Open the console as localhost or 127.0.0.1.", 403)
        is_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        is_own = headers.get("origin", f"http://{host}") in (f"http://{host}", f"https://{host}")
        if not (is_own and (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))):
            return PlainTextResponse("Another site's page may not use the console.", 403)
        given = (
            request.cookies.get(cookie, ""),
            request.query_params.get("token", ""),
            headers.get("authorization", "").removeprefix("Bearer "),
        )
        if self._token and not any(map(self._is_token, given)):
            return PlainTextResponse("Open the whole link that the console printed when it started.", 401)
        return None

    def _is_token(self, text: str) -> bool:
        return bool(self._token) and secrets.compare_digest(text.encode(errors="replace"), self._token.encode())
