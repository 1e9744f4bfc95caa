"""A calibration file as named fields, whatever its syntax: YAML, JSON, OpenCV's XML, ost.txt or KITTI's text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array

MAX_FILE_BYTES = 1_000_000
_LONGEST_LIST = 16
_SEPARATORS = re.compile(r"[\s,;]+")
_OST_HEADING = re.compile(r"^\s*\[image\]", re.IGNORECASE | re.MULTILINE)
_KITTI_ROW = re.compile(r"^\s*P(2|_rect_0\d)\s*:[\s,;]*[-+\d]", re.IGNORECASE | re.MULTILINE)


class Fields:
    """Values by name. Letter case and punctuation in a name do not count, and a value may go by several names."""

    def __init__(self, values: Mapping[str, Any], name: str) -> None:
        self.values = {_plain(key): value for key, value in values.items()}
        self.name = name

    def has(self, *keys: str) -> bool:
        return any(_plain(key) in self.values for key in keys)

    def text(self, *keys: str, default: str = "") -> str:
        value = self._value(keys) if self.has(*keys) else default
        if not isinstance(value, str):
            raise InputError(f"{self.name}: {keys[0]} must be one word")
        return value.strip().lower() or default

    def section(self, key: str) -> Fields:
        value = self._value((key,))
        if not isinstance(value, dict):
            raise InputError(f"{self.name}: {key} holds no fields")
        return Fields(value, f"{self.name} ({key})")

    def numbers(self, *keys: str, shape: tuple[int, ...] | None = None) -> Array:
        """A flat array, or one of the given shape."""
        value = self._value(keys)
        if isinstance(value, dict):
            value = Fields(value, f"{self.name} ({keys[0]})")._value(("data",))
        try:
            numbers = np.array([float(word) for word in _words(value)])
        except ValueError as error:
            raise InputError(f"{self.name}: {keys[0]}: {error}") from None
        if not (np.abs(numbers) < 1e12).all():
            raise InputError(f"{self.name}: {keys[0]} holds a number that is NaN, infinite or absurdly large")
        if shape is not None and numbers.size != math.prod(shape):
            raise InputError(f"{self.name}: {keys[0]} has {numbers.size} numbers and must have {math.prod(shape)}")
        return numbers.reshape(shape or -1)

    def whole(self, *keys: str) -> int:
        return int(self.numbers(*keys, shape=(1,))[0])

    def size(self, *keys: str) -> tuple[int, int]:
        width, height = self.numbers(*keys, shape=(2,))
        return int(width), int(height)

    def _value(self, keys: tuple[str, ...]) -> Any:
        for key in keys:
            if _plain(key) in self.values:
                return self.values[_plain(key)]
        raise InputError(f"{self.name}: {keys[0]} is missing")


def read_fields(path: Path) -> list[Fields]:
    """The file's fields. Only ost.txt gives more than one set: one for each camera."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such calibration file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: this is no calibration file: it is over {MAX_FILE_BYTES // 10**6} MB")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not text.strip():
        raise InputError(f"{path}: the calibration file is empty")
    if _OST_HEADING.search(text):
        return [Fields(_ost_fields(part), str(path)) for part in _OST_HEADING.split(text)[1:]]
    if _KITTI_ROW.search(text):
        return [Fields(dict(line.partition(":")[::2] for line in text.splitlines()), str(path))]
    values = _xml_fields(text, path) if text.lstrip().startswith("<") else _yaml_fields(text, path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: this is no ROS, Kalibr, OpenCV or KITTI calibration")
    return [Fields(values, str(path))]


def _plain(key: str) -> str:
    return re.sub(r"[^a-z0-9]", "", key.lower())


def _words(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield from filter(None, _SEPARATORS.split(value))
    elif isinstance(value, list) and depth < 2 and len(value) <= _LONGEST_LIST:
        for item in value:
            yield from _words(item, depth + 1)
    else:
        raise ValueError(f"this is not a list of at most {_LONGEST_LIST} numbers")


def _yaml_fields(text: str, path: Path) -> Any:
    # OpenCV's "%YAML:1.0" is not YAML. The base loader runs no tag, so "!!opencv-matrix" is a plain mapping.
    text = re.sub(r"(?im)^[ \t]*%YAML.*$", "", text).expandtabs(4)
    try:
        return next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else "it is not UTF-8 text"
        raise InputError(f"{path}: this is no ROS, Kalibr, OpenCV or KITTI calibration ({cause})") from None


def _xml_fields(text: str, path: Path) -> dict[str, str]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: the XML is broken ({error})") from None
    return {field.tag: field.findtext("data") or (field.text or "").strip().strip('"') for field in root}


def _ost_fields(text: str) -> dict[str, str]:
    """A line of words names the lines of numbers under it."""
    values: dict[str, str] = {}
    key = ""
    for line in (line.partition("#")[0].strip() for line in text.splitlines()):
        if re.match(r"(?i)\[|(?!nan|inf)[a-z]", line):
            key = line
        else:
            values[key] = f"{values.get(key, '')} {line}"
    return values
