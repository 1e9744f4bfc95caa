"""The paper's linear classifier, and the small file that holds a refitted one."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.output import write_whole

_FORMAT = "crowd-nodes-svm"
_VERSION = 1
_MAX_BYTES = 65_536


@dataclass(frozen=True)
class LinearSvm:
    """Equations 28 and 29. The defaults are the published ones, which belong to the authors' cameras."""

    weight_per_m: float = -0.69369225
    weight_per_mm: float = 0.26863033
    bias: float = -1.41798519
    ransac_threshold_m: float = 0.15

    def is_real(self, distance_m: float, sigma_mm: float) -> bool:
        return self.weight_per_m * distance_m + self.weight_per_mm * sigma_mm + self.bias >= 0

    def write(self, path: Path) -> None:
        write_whole(path, json.dumps({"format": _FORMAT, "version": _VERSION, **asdict(self)}, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> LinearSvm:
        try:
            with path.open("rb") as file:
                stored = json.loads(file.read(_MAX_BYTES))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not the JSON that `crowd-nodes train svm` writes ({error})") from error
        if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
            raise InputError(f'{path}: "format" is not "{_FORMAT}", so `crowd-nodes train svm` did not write it')
        if stored.get("version") != _VERSION:
            raise InputError(f"{path}: version {stored.get('version')!r} cannot be read, only version {_VERSION}")
        values: dict[str, Any] = {field.name: stored.get(field.name) for field in fields(cls)}
        for name, value in values.items():
            if type(value) not in (int, float) or not abs(value) < math.inf:
                raise InputError(f"{path}: {name} must be a number, not {value!r}")
        if values["ransac_threshold_m"] <= 0:
            raise InputError(f"{path}: ransac_threshold_m must be above zero")
        return cls(**values)
