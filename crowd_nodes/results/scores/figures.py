"""Figures as a JSON file."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crowd_nodes.common.output import write_whole


def write_scores(path: Path, figures: Mapping[str, Any]) -> None:
    """Figures, or groups of them. JSON has no NaN, so an undefined one is null."""

    def known(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: known(inner) for name, inner in value.items()}
        return None if math.isnan(value) else value

    write_whole(path, json.dumps(known(figures), indent=2) + "\n")
