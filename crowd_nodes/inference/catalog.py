"""Where the shipped models are."""

from __future__ import annotations

from pathlib import Path

from crowd_nodes.common.errors import InputError


def shipped_models() -> dict[str, Path]:
    """By name. An install has them inside the Python package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {path.stem: path for path in sorted(folder.glob("*.onnx"))}


def model_path(name: str) -> Path:
    """The file behind a shipped model's name, or behind a path."""
    shipped = shipped_models()
    path = shipped.get(name.lower(), Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"model {name}: no such file, and not a shipped model ({', '.join(shipped)})")
    return path
