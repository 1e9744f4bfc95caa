"""Saves one edit into a user's zone file, and leaves the rest of that file as it is."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.output import write_whole
from crowd_nodes.common.zone import Zone
from crowd_nodes.crowd.mapping.zone_files import read_zones
from crowd_nodes.crowd.mapping.zone_files.kml_document import KmlDocument
from crowd_nodes.crowd.mapping.zone_files.shapes import plain_name
from crowd_nodes.crowd.mapping.zone_files.structured_document import EMPTY_YAML, open_structured

MAX_NAME_LENGTH = 80
_MAX_REACH = 100_000
# In metres, and in square metres for a zone. A slip of the finger draws less.
_LEAST_SIZE = 0.2


class EditConflictError(InputError):
    """The zone is no longer as its editor saw it."""


@dataclass(frozen=True)
class Edit:
    """`name` and `revision` are empty for a new zone. No `shape` keeps the shape, and with no `new_name` deletes it.

    The shape is in metres on the map, or `in_pixels`.
    """

    name: str = ""
    revision: str = ""
    new_name: str = ""
    shape: BaseGeometry | None = None
    in_pixels: bool = False

    @property
    def deletes(self) -> bool:
        return bool(self.name) and not self.new_name and self.shape is None


def revision_of(zone: Zone) -> str:
    facts = zone.name, zone.shape.wkb, zone.geographic, zone.levels, zone.in_pixels
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def create_zone_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"{EMPTY_YAML}zones: []\n")


def save_edit(path: Path, edit: Edit, origin: GeoOrigin | None) -> None:
    """The file is replaced whole or not at all. It is read anew, so a change by another program is kept."""
    path = path.resolve()
    if not os.access(path, os.W_OK) and path.exists():
        raise InputError(f"{path} is read-only")
    with _locked(path.parent):
        zones = read_zones(path)
        old = next((zone for zone in zones if zone.name == edit.name), None)
        if edit.name and (old is None or revision_of(old) != edit.revision):
            raise EditConflictError(f"Somebody else has just {'changed' if old else 'renamed or deleted'} this zone")
        others = [zone for zone in zones if zone is not old]
        is_kml = path.suffix.lower() in (".kml", ".kmz", ".xml")
        document = KmlDocument(path) if is_kml else open_structured(path)
        # A zone with no name of its own is called by its number, which a deletion would change.
        for index, zone in enumerate(zones):
            document.rename(index, zone.name)
        if old and edit.deletes:
            document.remove(zones.index(old))
        else:
            new = _edited(old, edit, origin, document.needs_degrees)
            if any(new.name == zone.name for zone in others):
                raise InputError(f"The name {new.name!r} is already in use")
            index = zones.index(old) if old else document.append(new.is_line)
            document.rename(index, new.name)
            if edit.shape is not None:
                document.reshape(index, new)
        content, mode = document.content(), path.stat().st_mode
        _check_draft(content, path.name, others)
        write_whole(path, content, durable=True)
        with contextlib.suppress(OSError):  # A memory card has no modes.
            path.chmod(mode)


def _edited(old: Zone | None, edit: Edit, origin: GeoOrigin | None, needs_degrees: bool) -> Zone:
    name = plain_name(edit.new_name)
    if not name or (len(name) > MAX_NAME_LENGTH and name != edit.name):
        raise InputError(f"Give it a name of 1 to {MAX_NAME_LENGTH} characters")
    if old and edit.shape is None:
        return dataclasses.replace(old, name=name)
    shape = _checked(edit.shape)
    if old and (old.is_line, old.in_pixels) != (isinstance(shape, shapely.LineString), edit.in_pixels):
        raise InputError("It cannot become another kind of shape: delete it, and draw a new one")
    # A vehicle picks a new origin when it restarts, so only degrees keep a new zone on its piece of ground.
    geographic = old.geographic if old else origin is not None and not edit.in_pixels
    if (needs_degrees and not geographic) or (geographic and origin is None):
        raise InputError("This must be saved in latitude and longitude, which takes the camera's position and heading")
    if geographic and origin:
        shape = shapely.transform(shape, lambda metres: origin.to_degrees(metres)[:, ::-1])
    shape = shapely.transform(shape, lambda xy: xy.round(8 if geographic else 2))
    return Zone(name, shape, geographic, old.levels if old else (), edit.in_pixels)


def _checked(shape: BaseGeometry | None) -> BaseGeometry:
    if not isinstance(shape, shapely.LineString | shapely.Polygon | shapely.MultiPolygon) or shape.is_empty:
        raise InputError("A zone needs at least 3 corners, and a line at least 2 points")
    if not (np.abs(shapely.get_coordinates(shape)) < _MAX_REACH).all():
        raise InputError("A point of it lies too far away")
    is_line = isinstance(shape, shapely.LineString)
    if (shape.length if is_line else shape.convex_hull.area) < _LEAST_SIZE:
        raise InputError("It is too small: move its points apart")
    if not shape.is_valid:
        raise InputError("Its outline crosses itself: move the corners so that no two sides cross")
    return shapely.force_2d(shape)


def _check_draft(content: bytes, file_name: str, others: list[Zone]) -> None:
    """What is saved must open again, with every other zone as it was."""
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder, file_name)).write_bytes(content)
        try:
            saved = read_zones(draft)
        except InputError as error:
            raise InputError(f"The file could not hold it: {str(error).removeprefix(folder + os.sep)}") from None
    if not set(map(revision_of, others)) <= set(map(revision_of, saved)):
        raise InputError(f"{file_name} is written so that this edit would change other zones too: edit it by hand")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Several vehicles' mappers may share one file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
