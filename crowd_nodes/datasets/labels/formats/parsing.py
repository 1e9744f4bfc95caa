"""Turns whatever a malformed label file raises into one line."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import scipy.io

from crowd_nodes.common.errors import InputError

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, OSError, RuntimeError, zlib.error)


@contextlib.contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (*_MALFORMED, ElementTree.ParseError, scipy.io.matlab.MatReadError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not a {kind} label file: {cause}") from error
