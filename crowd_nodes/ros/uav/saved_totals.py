"""Keeps the counting lines' totals in a file, for the process that takes a dead mapper's place."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Mapping
from typing import Any

import psutil

from crowd_nodes.ros.base.home import home_folder
from crowd_nodes.ros.base.node import ProcessingNode

# A respawn takes seconds. A mapper that starts later than this begins a new job.
_RESPAWN_S = 60.0
_REFRESH_S = 5.0

Totals = Mapping[str, tuple[int, int]]


class SavedTotals:
    """The totals go to a mapper of the same name that soon follows one that was killed or had the same parent process.

    So a launch file's respawn counts on, and a new launch starts from zero. A whole graph in one process is never
    respawned, and keeps no file.
    """

    def __init__(self, node: ProcessingNode[Any]) -> None:
        self._node = node
        folder = home_folder()
        self._path = folder / f"totals.{os.environ.get('ROS_DOMAIN_ID', '0')}{node.full_name.replace('/', '.')}.json"
        parent = psutil.Process().parent()
        self._parent = [parent.pid, round(parent.create_time() - psutil.boot_time())] if parent else []
        self._saved: Totals = {}
        self._saved_s = 0.0

    def load(self) -> Totals:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            saved = json.loads(self._path.read_bytes())
            is_recent = abs(time.time() - self._path.stat().st_mtime) < _RESPAWN_S
            if self._node.is_alone and is_recent and (saved["running"] or saved["parent"] == self._parent):
                return {name: (int(inward), int(outward)) for name, (inward, outward) in saved["totals"].items()}
        return {}

    def save(self, totals: Totals) -> None:
        running = self._node.is_active
        is_due = totals != self._saved or not running or time.monotonic() > self._saved_s + _REFRESH_S
        if not (totals and is_due and self._node.is_alone):
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft = self._path.with_suffix(".tmp")
            draft.write_text(json.dumps({"running": running, "parent": self._parent, "totals": totals}))
            draft.replace(self._path)
            self._saved, self._saved_s, problem = totals, time.monotonic(), ""
        except OSError as error:
            problem = f"the crossing totals would not survive a respawn: {self._path}: {error.strerror}"
        self._node.report_warning(problem, "totals")
