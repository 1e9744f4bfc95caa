"""What the mapper and an operator's node tell each other."""

from __future__ import annotations

import array
import dataclasses
import math
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from std_msgs.msg import Header

from crowd_nodes import msg
from crowd_nodes.calibration.camera import Camera
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.crowd.mapping.mapper import GroundResult, Mapper
from crowd_nodes.crowd.mapping.zone_files.editing import Edit, revision_of
from crowd_nodes.crowd.venue.total import VenueTotal
from crowd_nodes.media.images import encode_image
from crowd_nodes.results.live.projection import Projection
from crowd_nodes.results.live.values import Count, Ground, Plan, PlannedZone, Scene
from crowd_nodes.ros.messages.conversions import stamp_ns, to_array
from crowd_nodes.ros.messages.ground import to_zone_counts, to_zone_states

_STEPS_PER_PERSON_M2 = 20
_UNKNOWN_DENSITY = 255


def to_scene(header: Header, result: GroundResult, size: tuple[int, int]) -> msg.CrowdScene:
    message = msg.CrowdScene(header=header, fault=result.fault, warning=result.warning)
    message.image_width, message.image_height = size
    message.zones = to_zone_states(header, result.zones).zones
    message.zone_counts = to_zone_counts(header, result.zones).zones
    return message


def add_ground(message: msg.CrowdScene, result: GroundResult, camera: Camera, plane_z_m: float) -> None:
    if result.view is None or result.grid is None:
        return
    projection, grid = Projection.of(camera, result.view.pose, plane_z_m), result.grid
    message.is_mapped = True
    message.camera_position = np.array(result.view.pose.position_m, float)
    message.footprint = to_array("f", shapely.get_coordinates(result.view.footprint))
    message.people = to_array("f", result.ground_m[result.placed])
    message.ray_from_ground, message.intrinsics = projection.ray_from_ground.ravel(), projection.intrinsics
    message.lens_radius, message.lens_angles = projection.lens_radius, to_array("f", projection.lens_angles)
    steps = np.nan_to_num(np.minimum(grid.per_m2 * _STEPS_PER_PERSON_M2, _UNKNOWN_DENSITY - 1), nan=_UNKNOWN_DENSITY)
    message.density_png = array.array("B", encode_image(steps.astype(np.uint8), ".png"))
    message.density_corner, message.density_cell = np.array(grid.corner_m, float), grid.cell_m


def from_scene(message: msg.CrowdScene) -> Scene:
    if len(message.zones) != len(message.zone_counts) or any(zone.level > max(Level) for zone in message.zones):
        raise InputError("CrowdScene: its zones do not fit their counts, or have no known level")
    zones = [_zone_state(*pair) for pair in zip(message.zones, message.zone_counts, strict=True)]
    ground, size = _ground(message) if message.is_mapped else None, (message.image_width, message.image_height)
    return Scene(stamp_ns(message.header), zones, message.fault, message.warning, ground, size)


def from_count(message: msg.CrowdCount) -> Count:
    fault = message.fault or ("the count is unknown" if message.count < 0 else "")
    return Count(message.count, *_interval(message), fault)


def to_venue(header: Header, totals: list[VenueTotal]) -> msg.ZoneCounts:
    rows = [
        msg.ZoneCount(name=each.name, count=each.people, low=float(each.low), high=float(each.high), seen=each.seen)
        for each in totals
    ]
    return msg.ZoneCounts(header=header, zones=rows)


def from_venue(message: msg.ZoneCounts) -> list[tuple[str, Count]]:
    return [(row.name, Count(row.count, *_interval(row))) for row in message.zones]


def _interval(message: Any) -> tuple[float, float, float]:
    low, seen = _finite([message.low, message.seen]).tolist()
    return low, message.high if math.isfinite(message.high) else math.inf, seen


def _zone_state(state: msg.ZoneState, count: msg.ZoneCount) -> ZoneState:
    fields = {name: getattr(state, name) for name in state.get_fields_and_field_types()}
    low, high, seen = _interval(count)
    return dataclasses.replace(ZoneState(**fields), level=Level(state.level), low=low, high=high, seen=seen)


def _ground(message: msg.CrowdScene) -> Ground:
    if len(message.footprint) % 2 or len(message.people) % 2 or len(message.lens_angles) < 2:
        raise InputError("CrowdScene: an array has the wrong length")
    lens_radius, cell_m = _finite([message.lens_radius, message.density_cell]).tolist()
    matrix, angles = _finite(message.ray_from_ground).reshape(3, 3), _finite(message.lens_angles)
    return Ground(
        _finite(message.camera_position),
        _finite(message.footprint).reshape(-1, 2),
        _finite(message.people).reshape(-1, 2),
        Projection(matrix, _finite(message.intrinsics), lens_radius, angles),
        bytes(message.density_png),
        _finite(message.density_corner),
        cell_m,
    )


def _finite(values: Any) -> Array:
    if not np.isfinite(numbers := np.array(values, float)).all():
        raise InputError("a value is NaN or infinite")
    return numbers


def to_plan(mapper: Mapper, file: str, mapper_id: str) -> msg.ZonePlan:
    message = msg.ZonePlan(mapper_id=mapper_id, file=file, levels=np.array(mapper.settings.levels, np.float32))
    if mapper.origin:
        message.origin = to_array("d", [mapper.origin.latitude_deg, mapper.origin.longitude_deg])
    for zone in mapper.zones:
        wkt = placed.shape.wkt if (placed := zone.in_metres(mapper.origin)) else ""
        message.zones.append(
            msg.ZoneShape(name=zone.name, revision=revision_of(zone), wkt=wkt, in_pixels=zone.in_pixels)
        )
    return message


def from_plan(message: msg.ZonePlan) -> Plan:
    zones = {each.name: PlannedZone(each.name, each.revision, _shape(each), each.in_pixels) for each in message.zones}
    origin = GeoOrigin(*_finite(message.origin).tolist()) if len(message.origin) == 2 else None
    return Plan(message.file, zones, tuple(_finite(message.levels).round(2).tolist()), origin)


def to_edit(edit: Edit, edit_id: str, mapper_id: str) -> msg.ZoneEdit:
    zone = msg.ZoneShape(name=edit.new_name, wkt="" if edit.shape is None else edit.shape.wkt, in_pixels=edit.in_pixels)
    return msg.ZoneEdit(id=edit_id, mapper_id=mapper_id, name=edit.name, revision=edit.revision, zone=zone)


def from_edit(message: msg.ZoneEdit) -> Edit:
    return Edit(message.name, message.revision, message.zone.name, _shape(message.zone), message.zone.in_pixels)


def _shape(message: msg.ZoneShape) -> BaseGeometry | None:
    if not message.wkt:
        return None
    # A collection can nest deeply enough to overflow the parser's stack.
    is_known = message.wkt.lstrip().upper().startswith(("POLYGON", "MULTIPOLYGON", "LINESTRING"))
    shape = shapely.from_wkt(message.wkt, on_invalid="ignore") if is_known else None
    if shape is None:
        raise InputError("The shape is not a polygon or a line in well-known text")
    _finite(shapely.get_coordinates(shape))
    flat: BaseGeometry = shapely.force_2d(shape)
    return flat
