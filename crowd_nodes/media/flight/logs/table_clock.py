"""When a table's log starts, from a column of UTC times that a spreadsheet may have rewritten."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

_CELL = re.compile(
    r"(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})[\st,]+"
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d{1,9})?))?\s*(am|pm)?\s*(?:z|utc)?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(rf"^(\d\d?)[- ]({'|'.join(_MONTHS)})[a-z]*[- ]")
# A spreadsheet's own count of days. Five decimals are about a second.
_SERIAL, _DAY_ZERO = re.compile(r"\d{5}[.,]\d{5,20}"), datetime(1899, 12, 30)
_MAX_TICKS = 50
_AGREEMENT = timedelta(minutes=2)


class TableClock:
    """A clock that shows whole seconds, or whole minutes, is nearest to the truth just after it ticks."""

    def __init__(self) -> None:
        self._last = ""
        self._ticks: list[tuple[re.Match[str], float]] = []

    def add(self, cell: str, elapsed_s: float) -> None:
        if cell != self._last and len(self._ticks) < _MAX_TICKS and (match := _CELL.fullmatch(_in_digits(cell))):
            # Without seconds, the first row may be up to a minute after the time that it shows.
            if self._last or match[7]:
                self._ticks.append((match, elapsed_s))
            self._last = cell

    def starts(self) -> tuple[datetime, ...]:
        """None, one, or two if the day and the month can be taken for each other."""
        found = set()
        for is_day_first in (True, False):
            try:
                starts = [_time(match, is_day_first) - timedelta(seconds=at_s) for match, at_s in self._ticks]
            except (ValueError, OverflowError):
                continue
            if starts and (len(self._ticks[0][0][1]) == 4 or max(starts) - min(starts) < _AGREEMENT):
                found.add(max(starts))
        return tuple(sorted(found))


def _in_digits(cell: str) -> str:
    text = cell.strip().lower()
    if _SERIAL.fullmatch(text):
        moment = _DAY_ZERO + timedelta(milliseconds=round(float(text.replace(",", ".")) * 86_400_000))
        return moment.isoformat(" ")
    return _NAMED_MONTH.sub(lambda match: f"{match[1]}.{_MONTHS.index(match[2]) + 1}.", text)


def _time(match: re.Match[str], is_day_first: bool) -> datetime:
    first, mark, second, third, hour, minute, seconds, half = match.groups()
    if len(first) == 4:
        year, month, day = int(first), int(second), int(third)
    else:
        year = int(third) + 2000 * (len(third) == 2)
        day, month = map(int, (first, second) if is_day_first or mark == "." else (second, first))
    if not 2000 <= year < 2100:
        raise ValueError("the drone's clock was not set")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    clock = datetime(year, month, day, hours, int(minute), tzinfo=timezone.utc)
    return clock + timedelta(seconds=float((seconds or "0").replace(",", ".")))
