"""Which of a model's or a data set's classes are people."""

from __future__ import annotations

import enum
import functools
import re
import unicodedata
from collections.abc import Mapping

from crowd_nodes.common.errors import InputError


class Role(enum.Enum):
    PERSON = enum.auto()
    HEAD = enum.auto()
    IGNORED = enum.auto()  # a region that counts as neither person nor background
    VEHICLE = enum.auto()
    OTHER = enum.auto()


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})s?\b")


# The first that matches a name's words decides.
_ROLES = (
    (Role.IGNORED, _any_of(r"dontcare dont.care ignored? persongroup ^crowd$ ^group.of (person|people).group")),
    (Role.OTHER, _any_of("^no ^non ^not fake pseudo poster picture statue mannequin dummy like shadow reflection")),
    (Role.OTHER, _any_of("sign signal crossing (head|traffic|pedestrian).light (child|baby).seat man.hole")),
    (Role.OTHER, _any_of("^human.(arm|beard|ear|eye|foot|hair|hand|leg|mouth|nose)$")),
    (Role.HEAD, _any_of("head face 人头")),
    (Role.PERSON, _any_of("person people pedestrian human man men woman women child children kid boy girl adult")),
    (Role.PERSON, _any_of("cyclist bicyclist motorcyclist rider walker worker spectator visitor swimmer player")),
    (Role.PERSON, _any_of("persona personne personen pessoa mensch menschen 人 行人")),
    (Role.VEHICLE, _any_of("car van truck bus tram train bicycle bike motor motorcycle motorbike boat vehicle misc")),
)


@functools.lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    """By its words, so `Person_sitting`, `seaPerson` and `person-2` are people, and `pedestrian crossing` is not."""
    name = unicodedata.normalize("NFKC", name)
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return next((role for role, pattern in _ROLES if pattern.search(words)), Role.OTHER)


def person_classes(names: Mapping[int, str], source: str) -> list[int]:
    people = [int(index) for index, name in names.items() if role_of(str(name)) is Role.PERSON]
    if not people:
        raise InputError(
            f"{source}: no class is called person, among: {', '.join(map(str, list(names.values())[:10]))}"
        )
    return people
