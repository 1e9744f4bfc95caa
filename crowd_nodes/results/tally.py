"""How often each cause of a fault came up, in memory that does not grow with the run."""

from __future__ import annotations

from collections import Counter

_MAX_CAUSES = 50


class Tally:
    """Counts causes that differ only in their numbers together, under the first one's words."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[str, int]] = {}

    def add(self, cause: str, frame: int) -> None:
        kind = "".join(filter(str.isalpha, cause))
        if kind not in self._first and len(self._first) >= _MAX_CAUSES:
            kind = cause = "others"
        self._first.setdefault(kind, (cause, frame))
        self._counts[kind] += 1

    def rows(self) -> list[tuple[str, int, int]]:
        """The cause, the frame where it first came, and how often it did."""
        return [(*self._first[kind], count) for kind, count in self._counts.most_common()]
