"""Which left image file goes with which right one, by name and never by place in the folder."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crowd_nodes.common.errors import InputError
from crowd_nodes.media.images import list_images

# What marks a name as the left image's or the right one's.
_MARKS = (
    ("left", "right"),
    ("(?<![a-z])l(?![a-z])", "(?<![a-z])r(?![a-z])"),
    ("colou?r|rgb", "depth"),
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


def matching_images(pattern: str) -> list[Path]:
    """The images whose names fit a pattern such as `shots/*_0.png`, in natural order."""
    path = Path(pattern).expanduser()
    return [image for image in list_images(path.parent) if image.match(path.name)] if path.parent.is_dir() else []


def pair_by_name(lefts: Sequence[Path], rights: Sequence[Path]) -> NamedPairs:
    """Pair equal names, or names that differ by a mark of their side. Both lists may be of the same folder."""
    if len(lefts) == len(rights) == 1:
        return NamedPairs(list(lefts), list(rights), [])
    rules = [(_without(left), _without(right)) for left, right in _MARKS]
    if lefts[0].parent.samefile(rights[0].parent) and [path.name for path in lefts] == [path.name for path in rights]:
        lefts, rights = _split_sides(lefts, rules)
    rules = [(_whole, _whole), *rules, (_number, _number)]
    best = max((_paired(lefts, rights, *rule) for rule in rules), key=len)
    if not best:
        raise InputError(
            f"{lefts[0].parent} and {rights[0].parent}: no left image has a right one of the same name, "
            f"or of a name that differs only by its side, like left01.png and right01.png ({lefts[0].name} has none)"
        )
    used = set(best.values())
    return NamedPairs(list(lefts), [best.get(left) for left in lefts], [path for path in rights if path not in used])


def _split_sides(paths: Sequence[Path], rules: Sequence[tuple[Key, Key]]) -> tuple[Sequence[Path], Sequence[Path]]:
    """The left and right images of a folder that holds both. If no mark tells them apart, each side has them all."""
    rule = max(rules, key=lambda rule: len(_paired(paths, paths, *rule)))
    lefts, rights = ([path for path in paths if key(path.stem.lower()) is not None] for key in rule)
    # img_0 and img_1 among img_2, img_3 and so on are frames, not sides.
    numbered_on = rule is rules[-1] and len(lefts) + len(rights) < len(paths)
    return (lefts, rights) if lefts and rights and not numbered_on else (paths, paths)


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
