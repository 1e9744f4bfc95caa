"""How a frame follows the one before it."""

from __future__ import annotations

from dataclasses import dataclass

from crowd_nodes.common.frame import Array


@dataclass(frozen=True, eq=False)
class FrameLink:
    """Lets a consumer that misses frames, or outlives the tracker, tell what still connects.

    Track ids compare only between frames with the same `started_ns`, the time of the tracker's first frame.
    `homography` takes the background's pixels from the frame at `previous_ns` to this one; None if unknown.
    Both are a `Frame.time_ns`, which names one frame even where stamps repeat.
    """

    started_ns: int
    previous_ns: int
    homography: Array | None = None
