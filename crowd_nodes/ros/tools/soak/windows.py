"""What is measured in a part of a soak, and what counts as a failure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MAX_GROWTH = 0.10


@dataclass(frozen=True)
class Window:
    """The latency of each result, the mean resident memory, the CPU time a second, and the usual thread count."""

    latencies_s: Sequence[float]
    dropped: int
    memory_mb: float
    cores: float
    threads: int

    @classmethod
    def joined(cls, parts: Sequence[Window]) -> Window:
        return cls(
            [latency_s for part in parts for latency_s in part.latencies_s],
            sum(part.dropped for part in parts),
            float(np.mean([part.memory_mb for part in parts])),
            float(np.mean([part.cores for part in parts])),
            max(part.threads for part in parts),
        )

    def latency_ms(self, percentile: float) -> float:
        return 1000 * float(np.percentile(self.latencies_s or [np.nan], percentile))

    def __str__(self) -> str:
        return (
            f"{len(self.latencies_s)} results, {self.dropped} dropped, memory {self.memory_mb:.0f} MB, "
            f"{self.threads} threads, latency {self.latency_ms(50):.0f} ms "
            f"(99th percentile {self.latency_ms(99):.0f} ms), on {self.cores:.2f} cores"
        )


def failures(early: Window, late: Window) -> list[str]:
    starved = ", while other programs took more of the CPU" if late.cores < 0.95 * early.cores else ""
    is_slower = late.latency_ms(99) > (1 + MAX_GROWTH) * early.latency_ms(99)
    checks = {
        "no frame was dropped, so the graph was not overfed: raise --feed-fps": early.dropped and late.dropped,
        "results stopped": early.latencies_s and late.latencies_s,
        f"memory grew by over {MAX_GROWTH:.0%}": late.memory_mb <= (1 + MAX_GROWTH) * early.memory_mb,
        f"threads grew from {early.threads} to {late.threads}": late.threads <= early.threads,
        f"latency grew by over {MAX_GROWTH:.0%}{starved}": not is_slower,
    }
    return [failure for failure, holds in checks.items() if not holds]
