"""GeoJSON files that are whole after every write."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

Feature = tuple[Mapping[str, object], Mapping[str, object]]  # geometry, properties

_ENDING = b"\n]}\n"


class GeoJsonWriter:
    """A FeatureCollection that grows. NaN in a property becomes null."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._separator = "\n"
        self._length = path.write_bytes(b'{"type": "FeatureCollection", "features": [' + _ENDING) - len(_ENDING)

    def write(self, features: Iterable[Feature]) -> None:
        lines = [_line(*feature) for feature in features]
        if not lines:
            return
        data = (self._separator + ",\n".join(lines)).encode()
        try:
            self._end_with(data)
        except (OSError, KeyboardInterrupt):
            self._end_with(b"")
            raise
        self._length += len(data)
        self._separator = ",\n"

    def _end_with(self, data: bytes) -> None:
        with self._path.open("r+b") as file:
            file.seek(self._length)
            file.write(data + _ENDING)
            file.truncate()


def _line(geometry: Mapping[str, object], properties: Mapping[str, object]) -> str:
    known = {name: None if value != value else value for name, value in properties.items()}
    return json.dumps({"type": "Feature", "geometry": geometry, "properties": known})
