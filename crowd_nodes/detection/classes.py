"""Which of a model's or a data set's classes are people."""

from __future__ import annotations

from collections.abc import Mapping

from crowd_nodes.common.errors import InputError

PERSON_NAMES = frozenset({"person", "persons", "people", "pedestrian", "person_sitting", "cyclist", "human"})


def person_classes(names: Mapping[int, str], source: str) -> list[int]:
    people = [int(index) for index, name in names.items() if str(name).strip().lower() in PERSON_NAMES]
    if not people:
        raise InputError(
            f"{source}: no class is called person, among: {', '.join(map(str, list(names.values())[:10]))}"
        )
    return people
