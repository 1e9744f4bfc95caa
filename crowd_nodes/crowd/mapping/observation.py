"""What the mapper is told of one frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crowd_nodes.common.count_error import UNCALIBRATED, CountError
from crowd_nodes.common.frame import Array, Frame
from crowd_nodes.common.points import Points
from crowd_nodes.crowd.mapping.resolution import DEFAULT_RESOLVED_PX
from crowd_nodes.crowd.pipeline import CrowdResult
from crowd_nodes.crowd.tracking.link import FrameLink
from crowd_nodes.media.visibility.regions import Visibility


@dataclass(frozen=True, eq=False)
class Observation:
    """The fields of a `Frame` and its `CrowdResult` that mapping needs.

    The defaults serve points that come with nothing more, as those in a bag of an older release do.
    """

    stamp_ns: int
    points: Points
    velocity_px_s: Array
    fault: str = ""
    visibility: Visibility | None = None
    link: FrameLink | None = None
    resolved_px: float = DEFAULT_RESOLVED_PX
    people: Array | None = None
    error: CountError = UNCALIBRATED
    person_px: float = math.nan
    is_still: bool = False
    time_shift_ns: int = 0

    @classmethod
    def of(cls, frame: Frame, result: CrowdResult) -> Observation:
        return cls(
            frame.stamp_ns,
            result.points,
            result.velocity_px_s,
            result.fault,
            result.visibility,
            result.link,
            result.resolved_px,
            result.people,
            result.error,
            result.person_px,
            frame.is_still,
            frame.time_shift_ns,
        )

    @property
    def time_ns(self) -> int:
        return self.stamp_ns + self.time_shift_ns

    @property
    def time_s(self) -> float:
        return self.time_ns / 1e9

    @property
    def weights(self) -> Array:
        """How many people each point stands for."""
        return np.ones(len(self.points), np.float32) if self.people is None else self.people

    def continues(self, last: Observation) -> bool:
        """Whether a track id means the same person as in an earlier frame."""
        if self.is_still:
            return False
        if self.link and last.link:
            # A localizer that was started again may begin at the same time, and its time then goes back.
            return self.link.started_ns == last.link.started_ns and self.time_ns >= last.time_ns
        # Points that come without a link, as those of an older bag do, have only their stamps to go by.
        return self.link is last.link and self.stamp_ns >= last.stamp_ns

    def is_next_to(self, last: Observation) -> bool:
        """Whether the tracker had no frame between the two."""
        return self.link is None or self.link.previous_ns == last.time_ns
