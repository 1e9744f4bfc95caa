"""How counts and shares are written, the same in pictures, reports and the terminal."""

from __future__ import annotations

import math


def count_text(count: int, low: float, high: float, noun: str = "") -> str:
    """A count with its 90% interval. One that has no upper end is only a least."""
    if count < 0:
        return "unknown"
    counted = f"{count:,} {noun}".strip()
    return f"{counted} ({low:,.0f} to {math.ceil(high):,})" if math.isfinite(high) else f"at least {counted}"


def share_text(share: float) -> str:
    """A little is never written as nothing, nor nearly all as all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def interval_cells(count: int, low: float, high: float) -> tuple[int | None, int | None]:
    """For a table: whole numbers, and None for an end that is unknown."""
    if count < 0:
        return None, None
    return math.floor(low), math.ceil(high) if math.isfinite(high) else None
