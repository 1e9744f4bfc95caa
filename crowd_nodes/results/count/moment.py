"""When in a run something happened."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from crowd_nodes.crowd.recording import CountedFrame


@dataclass(frozen=True)
class Moment:
    """`still` is the image's name, for an image that is not part of a sequence."""

    elapsed_s: float
    clock: datetime | None
    still: str

    @classmethod
    def of(cls, counted: CountedFrame) -> Moment:
        frame = counted.frame
        return cls(counted.elapsed_s, counted.clock, (frame.name or f"image {frame.index}") if frame.is_still else "")

    @property
    def text(self) -> str:
        """The time of day first, where it is known."""
        place = self.still or f"{self.elapsed_s:,.1f} s"
        return f"{self.clock:%H:%M:%S} ({place})" if self.clock else place

    @property
    def phrase(self) -> str:
        return f"{'in' if self.still and not self.clock else 'at'} {self.text}"
