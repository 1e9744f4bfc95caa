"""The console's routes. Viewers ask for the newest state, so a slow one gets fewer frames and holds nothing up."""

from __future__ import annotations

import asyncio
import json
import time
from collections import OrderedDict
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.zone_files.editing import EditConflictError
from crowd_nodes.results.alerts.alert import clock_time
from crowd_nodes.results.console import requests
from crowd_nodes.results.console.guard import Guard
from crowd_nodes.results.console.state import Console, state_of
from crowd_nodes.results.live.preview import PERIOD_S
from crowd_nodes.results.live.vehicle import Vehicle

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_KEPT_PICTURES = 64
_EDIT_TIMEOUT_S = 8.0
# In place of the first vehicle, while none has been found.
_NOBODY = Vehicle("", 3.0)


def make_app(console: Console, token: str = "") -> ASGIApp:
    api = _Api(console)
    # Read now, as a workspace may link to them, and as they must all be of one version.
    files = {path.name: path.read_bytes() for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}

    async def static(request: Request) -> Response:
        if (name := request.path_params.get("name", "index.html")) not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_MEDIA_TYPES[Path(name).suffix])

    routes = [
        Route("/api/state", api.state),
        Route("/api/page", api.page),
        Route("/api/picture/{id}", api.picture),
        Route("/api/acknowledge", api.acknowledge, methods=["POST"]),
        Route("/api/zones", api.edit, methods=["POST"]),
        Route("/", static),
        Route("/{name}", static),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={InputError: _refuse, HTTPException: _refuse}), token)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, EditConflictError) else 400)


class _Api:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._pages: dict[str, tuple[int, bytes]] = {}
        self._pictures: OrderedDict[str, bytes] = OrderedDict()

    async def state(self, request: Request) -> Response:
        vehicle = self._vehicle(request.query_params.get("vehicle"))
        return JSONResponse(state_of(self._console, vehicle, vehicle.status(), for_page=False))

    async def page(self, request: Request) -> Response:
        """Answers at the next beat, with one text for all viewers. A hidden tab, whose timers stall, needs none."""
        beat = int(time.monotonic() / PERIOD_S) + 1
        await asyncio.sleep(beat * PERIOD_S - time.monotonic())
        name = request.query_params.get("vehicle")
        vehicle = self._vehicle(name if name in self._console.vehicles else None)
        if self._pages.get(vehicle.name, (0, b""))[0] < beat:
            status = vehicle.status()
            text = json.dumps(state_of(self._console, vehicle, status, for_page=True), separators=(",", ":"))
            self._pages[vehicle.name] = beat, text.encode()
            if status.picture:
                self._pictures[status.picture.id] = status.picture.jpeg
            if len(self._pictures) > _KEPT_PICTURES:
                self._pictures.popitem(last=False)
        return Response(self._pages[vehicle.name][1], media_type="application/json")

    async def picture(self, request: Request) -> Response:
        if (jpeg := self._pictures.get(request.path_params["id"])) is None:
            raise HTTPException(404, "That picture is gone")
        return Response(jpeg, media_type="image/jpeg")

    async def acknowledge(self, request: Request) -> Response:
        ids = {str(each) for each in requests.field(await requests.read_json(request), "ids", [""])}
        await run_in_threadpool(self._console.desk.acknowledge, ids, _viewer(request))
        return JSONResponse({})

    async def edit(self, request: Request) -> Response:
        fields = await requests.read_json(request)
        vehicle = self._vehicle(requests.text(fields, "vehicle") if "vehicle" in fields else None)
        edit = requests.read_edit(fields)
        try:
            await asyncio.wait_for(asyncio.wrap_future(self._console.edit(vehicle.name, edit)), _EDIT_TIMEOUT_S)
        except asyncio.TimeoutError:
            raise HTTPException(504, "The mapper did not answer. Look at the list to see if it was saved") from None
        facts = {"vehicle": vehicle.name, "zone": edit.name, "new_name": edit.new_name, "viewer": _viewer(request)}
        await run_in_threadpool(lambda: self._console.desk.log.append("edited", time=clock_time(), **facts))
        return JSONResponse({})

    def _vehicle(self, name: str | None) -> Vehicle:
        vehicles = dict(self._console.vehicles)
        if name is None:
            return vehicles[min(vehicles)] if vehicles else _NOBODY
        if name.strip("/") not in vehicles:
            raise HTTPException(404, "There is no such vehicle")
        return vehicles[name.strip("/")]


def _viewer(request: Request) -> str:
    return request.client.host if request.client else ""
