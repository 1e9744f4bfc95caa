"""How users name a bag, and a topic in it: `flight.mcap` or `flight.mcap#/camera/image_raw`."""

from __future__ import annotations

from pathlib import Path

ROS1_ENDINGS = (".bag", ".bag.active")
ROS2_ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def split_address(address: str | Path) -> tuple[Path, str]:
    """The bag's path, and the topic or "". A file whose own name holds a # stays whole."""
    whole = Path(address).expanduser()
    path, mark, topic = str(address).rpartition("#")
    return (Path(path).expanduser(), topic) if mark and path and not whole.exists() else (whole, "")


def is_bag(address: str | Path) -> bool:
    path, _ = split_address(address)
    if path.is_dir():
        return any(file.name.lower().endswith(ROS2_ENDINGS) for file in path.iterdir())
    return path.is_file() and path.name.lower().endswith(ROS1_ENDINGS + ROS2_ENDINGS)
