"""What `GET /api/state` gives. A value that is unknown, or no longer fresh, is null."""

from __future__ import annotations

import base64
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from crowd_nodes.common.frame import Array
from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.crowd.mapping.zone_files.editing import Edit
from crowd_nodes.results.alerts.alert import Alert, clock_time
from crowd_nodes.results.alerts.desk import AlertDesk
from crowd_nodes.results.live.values import Count, Ground, PlannedZone, Scene
from crowd_nodes.results.live.vehicle import Status, Vehicle
from crowd_nodes.results.wording import interval_cells

Json = dict[str, Any]

# A zone that cannot be judged needs more attention than one that is known to be safe.
_WORST_FIRST = (Level.DANGER, Level.WARNING, Level.WATCH, Level.UNKNOWN, Level.UNRESOLVED, Level.NORMAL)
_MOST_DOTS = 1500


@dataclass(frozen=True)
class Console:
    """What the server works on. `edit` gives a future that ends when the mapper has saved the edit, or refused it."""

    vehicles: Mapping[str, Vehicle]
    desk: AlertDesk
    edit: Callable[[str, Edit], Future[None]]
    problems: Callable[[], Sequence[str]]


def state_of(console: Console, vehicle: Vehicle, status: Status, for_page: bool) -> Json:
    """`for_page` adds what only a drawing needs."""
    others = [status if each is vehicle else each.status() for each in list(console.vehicles.values())]
    state = {
        "vehicle": status.name,
        "time": clock_time(),
        **_count(status.count),
        "fault": status.count.fault,
        "zones": [_zone(zone) for zone in _worst_first(status.zones)],
        "venue": [{"name": name, **_count(total)} for name, total in status.venue],
        "health": {"link": status.link_fault, "pose": status.map_fault, "scale": status.warning},
        "vehicles": [_summary(each) for each in others],
        "alerts": [_open_alert(worst, last) for worst, last in console.desk.open_alerts()],
        "delivery": {"services": console.desk.service_count, "problems": list(console.problems())},
    }
    return state | (_drawing(console, vehicle, status) if for_page else {})


def _drawing(console: Console, vehicle: Vehicle, status: Status) -> Json:
    plan = status.plan
    return {
        "timeout_s": vehicle.timeout_s,
        "fresh_for_s": round(status.fresh_for_s, 2),
        "trend": [
            [age_s, each.count, *interval_cells(each.count, each.low, each.high)] for age_s, each in vehicle.trend()
        ],
        "history": [_alert(alert) | {"acknowledged": time} for alert, time in console.desk.history()],
        "plan": {
            "file": plan.file,
            "levels": plan.levels,
            "has_north": plan.origin is not None,
            "zones": [_shape(zone) for zone in plan.zones.values()],
        },
        "ground": _ground(status.ground) if status.ground else None,
        "picture": status.picture
        and {"id": status.picture.id, "fresh_for_s": round(status.picture_fresh_for_s, 2), **_lens(status.pictured)},
    }


def _worst_first(zones: Sequence[ZoneState]) -> list[ZoneState]:
    return sorted(zones, key=lambda zone: (zone.is_line, _WORST_FIRST.index(zone.level)))


def _count(count: Count | ZoneState) -> Json:
    low, high = interval_cells(count.count, count.low, count.high)
    return {"count": None if count.count < 0 else count.count, "low": low, "high": high, "seen": round(count.seen, 3)}


def _zone(zone: ZoneState) -> Json:
    return {
        "name": zone.name,
        "is_line": zone.is_line,
        "level": zone.level.name.lower(),
        **_count(zone),
        "peak_density": round(zone.peak_density, 2) if math.isfinite(zone.peak_density) else None,
        "crossings_in": zone.crossings_in,
        "crossings_out": zone.crossings_out,
        "reason": zone.reason,
    }


def _summary(status: Status) -> Json:
    worst = next((zone.level.name.lower() for zone in _worst_first(status.zones) if not zone.is_line), None)
    return {"name": status.name, "count": _count(status.count)["count"], "fault": status.count.fault, "level": worst}


def _alert(alert: Alert) -> Json:
    fields = {name: getattr(alert, name) for name in ("id", "kind", "vehicle", "zone", "level", "time", "urgency")}
    return fields | {"title": alert.title, "facts": alert.facts}


def _open_alert(worst: Alert, last: Alert) -> Json:
    """Its id is the last one's, so that acknowledging it covers all that the viewer was shown, and nothing newer."""
    return _alert(worst) | {"id": last.id, "since": "" if last is worst else last.title}


def _shape(zone: PlannedZone) -> Json:
    """`parts` is a list of areas, each a list of open rings. A line is one area of one ring."""
    is_line, parts = isinstance(zone.shape, shapely.LineString), []
    for part in shapely.get_parts(zone.shape) if zone.shape else ():
        paths = [part.coords] if is_line else [ring.coords[:-1] for ring in shapely.get_rings(part)]
        parts.append([_rounded(np.array(path), 3) for path in paths])
    return {"name": zone.name, "revision": zone.revision, "in_pixels": zone.in_pixels, "line": is_line, "parts": parts}


def _ground(ground: Ground) -> Json:
    return {
        "camera": _rounded(ground.camera_m),
        "footprint": _rounded(ground.footprint_m),
        "people": _rounded(ground.people_m) if len(ground.people_m) <= _MOST_DOTS else [],
        "density": base64.b64encode(ground.density_png).decode(),
        "corner": _rounded(ground.density_corner_m),
        "cell": ground.density_cell_m,
    }


def _lens(scene: Scene | None) -> Json:
    if scene is None or scene.ground is None:
        return {"size": scene.image_size if scene and all(scene.image_size) else None, "projection": None}
    fields = {name: np.asarray(value).tolist() for name, value in vars(scene.ground.projection).items()}
    return {"size": scene.image_size, "projection": fields}


def _rounded(values: Array, digits: int = 1) -> Any:
    return np.round(values.astype(float), digits).tolist()
