"""Progress of long work, on standard error."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

Item = TypeVar("Item")

_LOG_PERIOD_S = 10.0


def with_progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a bar on a terminal; a log file gets a line every ten seconds instead."""
    total = len(items) if total is None and isinstance(items, Sized) else total
    console = Console(stderr=True)
    if console.is_terminal:
        label = TextColumn("{task.description}", markup=False)
        columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
            task = progress.add_task(description, total=total)
            for item in items:
                yield item
                progress.advance(task)
        return
    logged_s = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - logged_s >= _LOG_PERIOD_S:
            logged_s = time.monotonic()
            console.out(f"{description}: {done}/{total or '?'}", highlight=False)
