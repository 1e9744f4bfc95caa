"""Where nodes keep their own files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any


def home_folder() -> Path:
    return Path(os.environ.get("ROS_HOME", "~/.ros")).expanduser() / "crowd_nodes"


def home_file(node: Any, stem: str, suffix: str) -> Path:
    """One for each namespace."""
    return home_folder() / f"{stem}{node.get_namespace().rstrip('/').replace('/', '.')}{suffix}"
