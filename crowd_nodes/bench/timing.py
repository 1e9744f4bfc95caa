"""Stopwatches, and a process of its own for each measurement."""

from __future__ import annotations

import multiprocessing
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from crowd_nodes.common.allocator import keep_freed_memory

Item = TypeVar("Item")
Figures = dict[str, float]


def median_ms(work: Callable[[Item], object], items: Iterable[Item]) -> float:
    """The first item warms up, and is left out."""
    seconds = []
    for item in items:
        started_s = time.perf_counter()
        work(item)
        seconds.append(time.perf_counter() - started_s)
    return 1000 * float(np.median(seconds[1:]))


def in_turn_ms(works: Mapping[Item, Callable[[], object]], rounds: int) -> dict[Item, float]:
    """The median time of each. They take turns, as a machine's speed drifts and would falsify their ratios."""
    times = [[median_ms(lambda each: each(), [work, work]) for work in works.values()] for _ in range(rounds)]
    return dict(zip(works, np.median(times, axis=0).tolist(), strict=True))


def after_start(items: Sequence[Item]) -> Sequence[Item]:
    """Without the first fifth, in which the network compiles, and then sees every frame of the new scene."""
    return items[len(items) // 5 :]


def mean_period_ms(results: Iterable[object]) -> float:
    """From one result to the next, after the start: all that it takes to make them, overlapped or not."""
    moments_s = after_start([time.perf_counter() for _ in results])
    return 1000 * (moments_s[-1] - moments_s[0]) / (len(moments_s) - 1)


def peak_memory_mb() -> float:
    """Of this process. Linux's own figure, as `getrusage` would count the parent's peak too."""
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) * 1024 / 1e6 if peak else np.nan


def in_subprocess(measure: Callable[..., Item], *arguments: Any) -> Item:
    """Run in a fresh process, so that no measurement inherits another's memory or threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), keep_freed_memory) as pool:
        return pool.submit(measure, *arguments).result()
