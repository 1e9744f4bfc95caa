"""DroneCrowd's names, test attributes and result files."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from crowd_nodes.common.points import Points

_LARGE = {17, 18, 75, 82, 88, 95, 101, 103, 105, 108, 111, 112}
_SMALL = {11, 15, 16, 22, 23, 24, 34, 35, 42, 43, 44, 61, 62, 63, 65, 69, 70, 74}
_NIGHT = {17, 18, 69, 70, 74}
_SUNNY = {15, 16, 34, 35, 42, 44, 103, 105, 111, 112}
_CROWDED = {11, 15, 22, 23, 24, 88, 101, 105, 108, 111, 112}


def clip_and_frame(image: Path) -> tuple[int, int] | None:
    """The numbers in `imgSSSFFF.jpg`; frames count from 1."""
    match = re.fullmatch(r"img(\d{3})(\d{3})", image.stem, re.IGNORECASE)
    return (int(match[1]), int(match[2])) if match else None


def attributes(clip: int) -> tuple[str, ...]:
    """Scale, light and density of a test clip. Training clips have none."""
    if clip not in _LARGE | _SMALL:
        return ()
    return (
        "large" if clip in _LARGE else "small",
        "night" if clip in _NIGHT else "sunny" if clip in _SUNNY else "cloudy",
        "crowded" if clip in _CROWDED else "sparse",
    )


def write_result(folder: Path, image: Path, points: Points) -> None:
    """The toolkit's `imgSSSFFF_loc.txt`: rows of x, y and score."""
    np.savetxt(folder / f"{image.stem}_loc.txt", np.column_stack([points.xy, points.score]), fmt="%.2f %.2f %.5f")
