"""One alert, and its words."""

from __future__ import annotations

import math
import uuid
from dataclasses import dataclass, field
from datetime import datetime

from crowd_nodes.results.wording import count_text

RISE, FALL, BLIND, SEEN, REMOVED, STOPPED, TEST = "rise", "fall", "blind", "seen", "removed", "stopped", "test"
_URGENCY = {"watch": 2, "warning": 3, "danger": 4}


def clock_time() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True)
class Alert:
    """A line of the log. `zone` is empty for the camera. `previous` is the last level that was announced."""

    kind: str
    vehicle: str = ""
    zone: str = ""
    level: str = "unknown"
    previous: str = ""
    reason: str = ""
    people: int | None = None
    low: float | None = None
    high: float | None = None
    density: float | None = None
    place: str = ""
    latitude: float | None = None
    longitude: float | None = None
    time: str = field(default_factory=clock_time)
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def urgency(self) -> int:
        """From 0 for good news to 4 for danger."""
        return _URGENCY.get(self.level, 0) if self.kind in (RISE, SEEN) else int(self.kind in (BLIND, STOPPED))

    @property
    def needs_acknowledgement(self) -> bool:
        return self.urgency > 0 and self.kind != STOPPED

    @property
    def title(self) -> str:
        subject, level = self.zone or "The camera", self.level.upper()
        title = {
            RISE: f"{level}: {subject}",
            FALL: f"{subject} is down to {self.level}",
            BLIND: f"BLIND: {subject} cannot be judged" if self.zone else "BLIND: the camera gives no usable picture",
            SEEN: f"{level}: {subject} is seen again" if self.urgency else f"{subject} is back",
            REMOVED: f"{subject} was renamed or deleted",
            STOPPED: "STOPPED: no more alerts will come",
            TEST: "TEST: alerts from crowd_nodes reach you",
        }[self.kind]
        return f"{title} ({self.vehicle})" if self.vehicle else title

    @property
    def facts(self) -> dict[str, str]:
        high = math.inf if self.high is None else self.high
        facts = {
            "Zone": self.zone,
            "Level": self.zone and self.level + (f", was {self.previous}" if self.previous else ""),
            "People": "" if self.people is None else count_text(self.people, self.low or 0, high),
            "Density": "" if self.density is None else f"{self.density:.1f} per m²",
            "Note": self.reason,
            "Time": self.time.replace("T", " "),
            "Place": self.place,
        }
        if self.latitude is not None:
            facts["Map"] = f"https://www.openstreetmap.org/?mlat={self.latitude:.6f}&mlon={self.longitude:.6f}&zoom=19"
        return {name: text for name, text in facts.items() if text}

    @property
    def text(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.facts.items())
