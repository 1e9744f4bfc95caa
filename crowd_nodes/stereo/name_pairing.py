"""Which left image file goes with which right one, by name and never by place in the folder."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import IMAGE_SUFFIXES, list_images, natural_key

# What marks a name as the left image's or the right one's.
_MARKS = (
    ("left", "right"),
    ("(?<![a-z])l(?![a-z])", "(?<![a-z])r(?![a-z])"),
    ("cam_?0", "cam_?1"),
    ("[_-]0$", "[_-]1$"),
)
Key = Callable[[str], str | None]


@dataclass(frozen=True)
class NamedPairs:
    """The left images in natural order, each one's right image if it has one, and the right images left over."""

    lefts: list[Path]
    rights: list[Path | None]
    spare_rights: list[Path]

    @property
    def complete(self) -> list[tuple[Path, Path]]:
        return [(left, right) for left, right in zip(self.lefts, self.rights, strict=True) if right]


def image_files(place: str) -> list[Path]:
    """The images of a folder or of a pattern such as `shots/*_0.png`, or one image. Nothing for any other input."""
    path = Path(place)
    if path.is_dir():
        return list_images(path)
    paths = [path] if path.is_file() else [Path(match) for match in glob.glob(place)]
    images = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted(images, key=lambda path: natural_key(path.name))


def pair_by_name(lefts: Sequence[Path], rights: Sequence[Path]) -> NamedPairs:
    """Pair equal names, or names that differ by a mark of their side. Both lists may be of the same folder."""
    shared = bool({path.resolve() for path in lefts} & {path.resolve() for path in rights})
    rules = [(_without(left), _without(right)) for left, right in _MARKS]
    if not shared:
        rules = [(_whole, _whole), *rules, (_number, _number)]
    best = max((_paired(lefts, rights, *rule) for rule in rules), key=len)
    if not best:
        raise InputError(
            f"{lefts[0].parent} and {rights[0].parent}: no left image has a right one of the same name, "
            f"or of a name that differs only by its side, like left01.png and right01.png ({lefts[0].name} has none)"
        )
    if shared:
        left_key, right_key = next(rule for rule in rules if _paired(lefts, rights, *rule) == best)
        lefts = [path for path in lefts if left_key(path.stem.lower()) is not None]
        rights = [path for path in rights if right_key(path.stem.lower()) is not None]
    used = set(best.values())
    return NamedPairs(list(lefts), [best.get(left) for left in lefts], [path for path in rights if path not in used])


def _paired(lefts: Sequence[Path], rights: Sequence[Path], left_key: Key, right_key: Key) -> dict[Path, Path]:
    by_key = _unique(rights, right_key)
    return {left: by_key[key] for key, left in _unique(lefts, left_key).items() if key in by_key}


def _unique(paths: Sequence[Path], key: Key) -> dict[str, Path]:
    groups: dict[str | None, list[Path]] = {}
    for path in paths:
        groups.setdefault(key(path.stem.lower()), []).append(path)
    return {name: group[0] for name, group in groups.items() if name is not None and len(group) == 1}


def _whole(stem: str) -> str:
    return stem


def _without(mark: str) -> Key:
    def key(stem: str) -> str | None:
        rest, found = re.subn(mark, "*", stem)
        return rest if found else None

    return key


def _number(stem: str) -> str | None:
    """The numbers in a name, for cameras with names of their own: front_007 and rear_7."""
    return " ".join(str(int(digits)) for digits in re.findall(r"[0-9]+", stem)) or None
