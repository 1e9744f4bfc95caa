"""The topics between the operator's node and one vehicle's graph."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from typing import Any

from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.zone_files.editing import Edit, EditConflictError
from crowd_nodes.msg import CrowdCount, CrowdScene, ZoneCounts, ZoneEdit, ZoneEditResult, ZonePlan
from crowd_nodes.results.live.values import Picture
from crowd_nodes.results.live.vehicle import Vehicle
from crowd_nodes.ros.base.connected import ConnectedNode
from crowd_nodes.ros.base.subscriptions import full_name
from crowd_nodes.ros.messages import scene
from crowd_nodes.ros.messages.conversions import stamp_ns

COUNT_TOPIC = "crowd/count"
_PROBLEM_HOLD_S = 3.0


class VehicleLink:
    """Fills `vehicle`, and calls `on_scene` with it after each scene."""

    def __init__(self, node: ConnectedNode[Any], namespace: str, on_scene: Callable[[Vehicle], None]) -> None:
        self.vehicle = Vehicle(namespace.strip("/"), node.common.stale_timeout_s)
        self._on_scene, self._mapper_id = on_scene, ""
        self._edits: dict[str, Future[None]] = {}
        self._problems: dict[str, float] = {}
        topics: Sequence[tuple[type, str, Callable[[Any], None]]] = (
            (ZonePlan, "crowd/zone_plan", self._add_plan),
            (CrowdCount, COUNT_TOPIC, lambda count: self.vehicle.add_count(scene.from_count(count))),
            (CompressedImage, "crowd/preview/compressed", self._add_picture),
            (CrowdScene, "crowd/scene", self._add_scene),
            (ZoneCounts, "crowd/venue", lambda totals: self.vehicle.add_venue(scene.from_venue(totals))),
            (ZoneEditResult, "crowd/zone_edit_result", self._add_result),
            (String, "crowd/alert_problems", self._add_problem),
        )
        for kind, topic, callback in topics:
            node.subscribe(kind, full_name(namespace, topic), callback, watch=topic == COUNT_TOPIC)
        self._edit_out = node.publisher(ZoneEdit, full_name(namespace, "crowd/zone_edit"))
        self._problem_out = node.publisher(String, full_name(namespace, "crowd/alert_problems"))

    def activate(self) -> None:
        """For a vehicle that is found while the node is already active."""
        for publisher in (self._edit_out, self._problem_out):
            publisher.on_activate(None)

    def edit(self, edit: Edit) -> Future[None]:
        """Any thread may call it."""
        if not (self._mapper_id and self._edit_out.get_subscription_count()):
            raise InputError("Nothing was saved, because the vehicle's mapper cannot be reached")
        edit_id, future = uuid.uuid4().hex, Future[None]()
        self._edits[edit_id] = future
        future.add_done_callback(lambda _: self._edits.pop(edit_id, None))
        self._edit_out.publish(scene.to_edit(edit, edit_id, self._mapper_id))
        return future

    def tell_problem(self, text: str) -> None:
        """For the consoles of other computers."""
        self._problem_out.publish(String(data=text))

    @property
    def told_problems(self) -> list[str]:
        return [text for text, told_s in self._problems.items() if time.monotonic() - told_s < _PROBLEM_HOLD_S]

    def _add_plan(self, message: ZonePlan) -> None:
        self.vehicle.plan, self._mapper_id = scene.from_plan(message), message.mapper_id

    def _add_picture(self, message: CompressedImage) -> None:
        self.vehicle.add_picture(Picture(stamp_ns(message.header), bytes(message.data)))

    def _add_scene(self, message: CrowdScene) -> None:
        self.vehicle.add_scene(scene.from_scene(message))
        self._on_scene(self.vehicle)

    def _add_result(self, result: ZoneEditResult) -> None:
        if (future := self._edits.get(result.id)) is None:
            return
        # The viewer may have given up just now.
        with contextlib.suppress(InvalidStateError):
            if result.refusal:
                future.set_exception((EditConflictError if result.is_conflict else InputError)(result.refusal))
            else:
                future.set_result(None)

    def _add_problem(self, message: String) -> None:
        # Each line starts with what fails, and ends with figures that change.
        kept = (text for text in self.told_problems if text.partition(": ")[0] != message.data.partition(": ")[0])
        self._problems = {text: self._problems[text] for text in kept} | {message.data[:500]: time.monotonic()}
