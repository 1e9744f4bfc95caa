"""Decides, for a whole set at once, which marks are people. No set reads as empty because of a class's name."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array
from crowd_nodes.datasets.labels.marks import DRAFT_FLAG, Mark, Marked
from crowd_nodes.datasets.labels.sample import Sample, heads_of, inside_any
from crowd_nodes.detection.classes import Role, role_of

CLASS_LIST = "person_classes.txt"
_log = logging.getLogger(__name__)
_PEOPLE = (Role.PERSON, Role.HEAD)


def samples_of(images: Sequence[Marked], listed: Collection[str] | None, source: Path) -> list[Sample]:
    """`listed` are the classes that the user says are people. Without them, the classes' names tell."""
    used = {mark.name for image in images for mark in image.marks}
    declared = used.union(*{image.classes for image in images})
    roles = _by_name(used, declared, source) if listed is None else _as_listed(declared, listed, source)
    if drafts := sum(image.is_draft for image in images):
        _log.warning("note: %s: %d of %d images are still marked %s", source, drafts, len(images), DRAFT_FLAG)
    left_out = Counter(mark.name for image in images for mark in image.marks if roles[mark.name] is Role.OTHER)
    if left_out and listed is None:
        classes = _some([f"{name or 'no name'} ({count})" for name, count in left_out.items()])
        _log.warning("note: %s: these classes are not read as people: %s", source, classes)
    samples = [_sample(image, roles) for image in images]
    people = sum(len(sample.points) for sample in samples)
    bodies = sum(_is_body(mark, roles) and not mark.doubtful for image in images for mark in image.marks)
    # A detector must not learn, or be scored on, heads and points as if they were whole people.
    return samples if 2 * bodies >= people else [replace(sample, boxes=None) for sample in samples]


def _by_name(used: set[str], declared: set[str], source: Path) -> dict[str, Role]:
    roles = {name: role_of(name) for name in declared}
    if not used or any(roles[name] in _PEOPLE for name in used):
        return roles
    plainly_nobody = all(roles[name] in (Role.VEHICLE, Role.IGNORED) and name.lower() != "crowd" for name in used)
    if plainly_nobody and any(role in _PEOPLE for role in roles.values()):
        return roles
    raise InputError(
        f"{source}: no class is called person or head, among those in use: {_some(used)}; "
        f"list the ones that are people in {CLASS_LIST}, in the set's folder"
    )


def _as_listed(declared: set[str], listed: Collection[str], source: Path) -> dict[str, Role]:
    wanted = {name.casefold() for name in listed}
    unknown = wanted - {name.casefold() for name in declared}
    if declared and (unknown or not wanted):
        fault = f"{_some(unknown)}, which the labels do not have" if unknown else "no class"
        raise InputError(f"{source}: {CLASS_LIST} names {fault}; the classes are: {_some(declared)}")
    roles = {}
    for name in declared:
        role = role_of(name)
        if name.casefold() in wanted:
            roles[name] = Role.HEAD if role is Role.HEAD else Role.PERSON
        else:
            roles[name] = Role.IGNORED if role is Role.IGNORED else Role.OTHER
    return roles


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:10]) + (", ..." if len(names) > 10 else "")


def _is_body(mark: Mark, roles: dict[str, Role]) -> bool:
    return roles[mark.name] is Role.PERSON and mark.box[:2] != mark.box[2:]


def _sample(image: Marked, roles: dict[str, Role]) -> Sample:
    bodies, heads, ignored = [], [], []
    for mark in image.marks:
        if roles[mark.name] is Role.IGNORED or (mark.doubtful and roles[mark.name] in _PEOPLE):
            ignored.append(mark)
        elif _is_body(mark, roles):
            bodies.append(mark)
        elif roles[mark.name] in _PEOPLE:
            heads.append(mark)
    points, boxes = _joined(_boxes(bodies, image), _boxes(heads, image))
    ranges_m = np.array([mark.distance_m for mark in bodies] + [np.nan] * (len(points) - len(bodies)))
    has_ranges = any(not math.isnan(mark.distance_m) for mark in image.marks)
    sample = Sample(image.image, points, boxes, _boxes(ignored, image), label_file=image.label_file)
    return replace(sample, distance_m=ranges_m) if has_ranges else sample


def _boxes(marks: Sequence[Mark], image: Marked) -> Array:
    boxes = np.array([mark.box for mark in marks], float).reshape(-1, 4)
    if not (usable := (np.abs(boxes) < 1e9).all(axis=1)).all():
        name = marks[int(np.argmin(usable))].name
        raise InputError(f"{image.label_file}: a {name} in {image.image.name} has no usable box, outline or point")
    return boxes.astype(np.float32)


def _joined(bodies: Array, heads: Array) -> tuple[Array, Array]:
    """Points and boxes. A head inside a body is that person's; any other head is one more person."""
    points, centres = heads_of(bodies), (heads[:, :2] + heads[:, 2:]) / 2
    free = np.ones(len(heads), bool)
    for row in range(len(bodies)) if len(heads) else ():
        if len(inside := np.flatnonzero(free & inside_any(centres, bodies[row : row + 1]))):
            own = inside[np.argmin(np.linalg.norm(centres[inside] - points[row], axis=1))]
            points[row], free[own] = centres[own], False
    return np.vstack([points, centres[free]]), np.vstack([bodies, heads[free]])
