"""The mapper's side of zone editing. The file lies on the mapper's computer, so only the mapper writes it."""

from __future__ import annotations

import contextlib
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from rclpy.parameter import Parameter

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.mapper import Mapper
from crowd_nodes.crowd.mapping.zone_files.editing import Edit, EditConflictError, create_zone_file, save_edit
from crowd_nodes.crowd.mapping.zone_files.shapes import plain_name
from crowd_nodes.msg import ZoneEdit, ZoneEditResult, ZonePlan
from crowd_nodes.ros.base.home import home_file
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.messages import scene

_TICK_S = 0.25


class ZoneEditor:
    """Publishes the zones' shapes and saves edits. While an operator listens, it follows changes of the file too."""

    def __init__(self, node: ProcessingNode[Any], mapper: Callable[[], Mapper]) -> None:
        self._node, self._mapper = node, mapper
        self._plan = node.publisher(ZonePlan, "crowd/zone_plan", latched=True)
        self._results = node.publisher(ZoneEditResult, "crowd/zone_edit_result")
        node.subscribe(ZoneEdit, "crowd/zone_edit", self._on_edit, watch=False)
        node.every(_TICK_S, self._tick)
        self._id, self._lock = uuid.uuid4().hex, threading.Lock()
        self._announced: object = None
        self._version = self._file_version()
        # Named for the start of the launch, so that a respawned mapper finds it and the next flight does not.
        started = (node.is_alone and psutil.Process().parent()) or psutil.Process()
        day_time = time.strftime("%Y%m%d-%H%M%S", time.localtime(started.create_time()))
        self._own_file = home_file(node, f"zones-{day_time}", ".yaml")
        self._resumes = not node.settings.zones and self._own_file.exists()

    def announce(self) -> None:
        """Publish the plan, if it has changed."""
        with self._lock:
            mapper = self._mapper()
            if self._node.is_active and (mapper, mapper.origin) != self._announced:
                self._announced = mapper, mapper.origin
                file = self._node.safe_text(str(self._path.absolute())) if mapper.settings.zones else ""
                self._plan.publish(scene.to_plan(mapper, file, self._id))

    @property
    def _path(self) -> Path:
        return Path(self._node.settings.zones or self._own_file).expanduser()

    def _file_version(self) -> object:
        with contextlib.suppress(OSError):
            facts = Path(self._node.settings.zones).expanduser().stat()
            return self._node.settings.zones and (facts.st_ino, facts.st_mtime_ns, facts.st_size)
        return None

    def _tick(self) -> None:
        if self._resumes or (self._file_version() != self._version and self._node.wanted(self._plan)):
            self._reload()
        self.announce()

    def _reload(self) -> str:
        """Gives why the file cannot be used, or ""."""
        zones = self._node.settings.zones or (str(self._own_file) if self._own_file.exists() else "")
        self._version, self._resumes = self._file_version(), False
        (outcome,) = self._node.set_parameters([Parameter("zones", value=zones)])
        self._node.report_warning(outcome.reason and f"the earlier zones stay in use: {outcome.reason}", "zone file")
        return str(outcome.reason)

    def _on_edit(self, message: ZoneEdit) -> None:
        if not self._node.is_active or message.mapper_id != self._id:
            return
        result = ZoneEditResult(id=message.id)
        try:
            self._apply(scene.from_edit(message))
        except InputError as error:
            result.refusal, result.is_conflict = self._node.safe_text(str(error)), isinstance(error, EditConflictError)
        except OSError as error:
            result.refusal = self._node.safe_text(f"{self._path} cannot be saved: {error.strerror}")
        self._tick()
        self._results.publish(result)

    def _apply(self, edit: Edit) -> None:
        if not (self._node.settings.zones or self._own_file.exists()):
            create_zone_file(self._own_file)
            self._node.get_logger().info(f"zones are saved in {self._own_file}; give that as `zones` next time")
        save_edit(self._path, edit, self._mapper().origin)
        totals = self._mapper().totals
        if cause := self._reload():
            raise InputError(f"It is saved, but not in use: {cause}")
        if edit.name in totals and edit.new_name not in ("", edit.name):
            self._mapper().restore(self._mapper().totals | {plain_name(edit.new_name): totals[edit.name]})
