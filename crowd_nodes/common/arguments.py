"""Checks of what a Python program hands over: keywords, images and stamps."""

from __future__ import annotations

import difflib
import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.frame import Array, Frame, check_image_size
from crowd_nodes.common.settings import Settings

Kind = TypeVar("Kind", bound=Settings)

_LATEST_STAMP_S = 2**33  # past the year 2200: milliseconds or nanoseconds of a wall clock


def check_keywords(owner: str, keywords: Mapping[str, object], *kinds: type[Settings]) -> None:
    known = sorted({"calib", *(name for kind in kinds for name in kind.rules())})
    for name in sorted(keywords.keys() - set(known)):
        close = [each for each in known if name.startswith(each)] or difflib.get_close_matches(
            name.removeprefix("no_"), known, 1
        )
        hint = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}"
        raise InputError(f"{owner} has no setting {name}: {hint}")


def settings_from(kind: type[Kind], keywords: Mapping[str, object]) -> Kind:
    """None stands for the default. Paths and NumPy's numbers are taken as they are meant."""
    given = {name: value for name in kind.rules() if (value := keywords.get(name)) is not None}
    return kind(**{name: _plain(value) for name, value in given.items()})


def _plain(value: object) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def checked_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {_described(value)}")
    return Path(value).expanduser()


def checked_image(name: str, image: object) -> Array:
    """A BGR copy, since a camera's driver may fill the same array again while a pipeline still compares with it."""
    if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim in (2, 3)) or (
        image.shape[2:] not in ((), (1,), (3,))
    ):
        wanted = "a uint8 NumPy array of height x width x 3 in BGR order, or of height x width if it is grey"
        raise InputError(f"{name} must be {wanted}, not {_described(image)}")
    check_image_size(image.shape[1], image.shape[0], name)
    return np.array(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)), order="C")


def checked_frame(name: str, image: object, stamp: object, index: int) -> Frame:
    """A frame from `open_source` brings its own stamp. An array with no stamp is a still."""
    if isinstance(image, Frame):
        if stamp is not None:
            raise InputError(f"{name} is a frame, which has its own stamp: leave stamp out, or pass frame.image")
        return image
    if stamp is None:
        return Frame(checked_image(name, image), index * 10**9, index, is_still=True)
    if isinstance(stamp, bool) or not isinstance(stamp, numbers.Real) or not abs(float(stamp)) < _LATEST_STAMP_S:
        raise InputError(f"stamp must be a time in seconds, not {stamp!r}")
    return Frame(checked_image(name, image), round(float(stamp) * 1e9), index)


def _described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return "None" if value is None else f"a {type(value).__name__}"
