"""Reads what viewers send."""

from __future__ import annotations

import json
from typing import Any, TypeVar

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.zone_files.editing import Edit

Value = TypeVar("Value")

MAX_BODY_BYTES = 256_000


async def read_json(request: Request) -> dict[str, Any]:
    # No form can send this type, and another site's script would have to ask first.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send application/json")
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY_BYTES:
                raise HTTPException(413, f"A request may hold {MAX_BODY_BYTES // 1000} kB at most")
        fields = json.loads(body, parse_int=float)
    except (ValueError, RecursionError, ClientDisconnect):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("The request is not a JSON object")
    return fields


def field(fields: dict[str, Any], name: str, default: Value) -> Value:
    if not isinstance(value := fields.get(name, default), type(default)):
        raise InputError(f"{name} has the wrong type")
    return value


def text(fields: dict[str, Any], name: str) -> str:
    """JSON can hold half a character, and a message cannot."""
    return field(fields, name, "").replace("\0", " ").encode(errors="replace").decode()


def read_edit(fields: dict[str, Any]) -> Edit:
    name, revision, new_name = (text(fields, key) for key in ("name", "revision", "new_name"))
    if field(fields, "delete", False):
        return Edit(name, revision)
    if not new_name.strip():
        raise InputError("Give it a name")
    shape = _shape(field(fields, "parts", []), field(fields, "line", False)) if "parts" in fields else None
    return Edit(name, revision, new_name, shape, field(fields, "in_pixels", False))


def _shape(parts: list[Any], is_line: bool) -> BaseGeometry:
    try:
        areas = [[np.array(ring, float).reshape(len(ring), 2) for ring in part] for part in parts]
    except (ValueError, TypeError):
        raise InputError("parts must be areas, each a list of rings, each a list of points of two numbers") from None
    rings = [ring for area in areas for ring in area]
    if not all(np.isfinite(ring).all() for ring in rings):
        raise InputError("A point of it is not a number")
    if is_line:
        if len(rings) != 1 or len(rings[0]) < 2:
            raise InputError("A line needs at least 2 points")
        return shapely.LineString(rings[0])
    if not (areas and all(areas)) or min(map(len, rings)) < 3:
        raise InputError("A zone needs at least 3 corners")
    polygons = [shapely.Polygon(outline, holes) for outline, *holes in areas]
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)
