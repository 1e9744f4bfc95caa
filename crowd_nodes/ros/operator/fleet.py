"""The vehicles that the operator's node watches."""

from __future__ import annotations

import functools
import socket
import time
from concurrent.futures import Future
from typing import Any

from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.mapping.zone_files.editing import Edit
from crowd_nodes.results.alerts.desk import AlertDesk
from crowd_nodes.results.live.vehicle import Vehicle
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.operator.vehicle_link import COUNT_TOPIC, VehicleLink

AUTO = "auto"
MAX_VEHICLES = 16
_WATCH_PERIOD_S = 0.25
_SEARCH_PERIOD_S = 1.0


class Fleet:
    """`names` are namespaces with commas or spaces between them; `auto` for all; or "" for the node's own."""

    def __init__(self, node: ProcessingNode[Any], names: str, desk: AlertDesk) -> None:
        self.vehicles: dict[str, Vehicle] = {}
        self._node, self._desk, self._finds = node, desk, names == AUTO
        self._links: dict[str, VehicleLink] = {}
        for name in [] if self._finds else names.replace(",", " ").split() or [node.get_namespace()]:
            self._add("/" + name.strip("/"))
        node.every(_WATCH_PERIOD_S, self._watch_all)
        node.every(_SEARCH_PERIOD_S, self._tend)

    def edit(self, name: str, edit: Edit) -> Future[None]:
        if name not in self._links or not self._node.is_active:
            raise InputError("Nothing was saved, because no vehicle is being watched")
        return self._links[name].edit(edit)

    def problems(self) -> list[str]:
        """Why alerts do not get out, from this computer or from another that watches the same vehicles."""
        told = {text for link in list(self._links.values()) for text in link.told_problems}
        own = self._desk.problems + ["no alerts are raised: the node is not active"] * (not self._node.is_active)
        return own + sorted(text for text in told if not text.startswith(self._sender))

    @property
    def _sender(self) -> str:
        return f"{self._node.full_name} on {socket.gethostname()}, "

    def _add(self, namespace: str) -> None:
        if (name := namespace.strip("/")) in self._links:
            return
        if len(self._links) == MAX_VEHICLES:
            raise InputError(f"vehicles: {namespace} is past the limit of {MAX_VEHICLES}")
        try:
            validate_namespace(namespace)
        except InvalidNamespaceException:
            raise InputError(f"vehicles: {namespace} is no namespace") from None
        link = self._links[name] = VehicleLink(self._node, namespace, self._watch)
        self.vehicles[name] = link.vehicle
        if self._node.is_active:
            link.activate()

    def _watch(self, vehicle: Vehicle) -> None:
        if self._node.is_active:
            vehicle.timeout_s = self._node.common.stale_timeout_s
            self._desk.watch(vehicle.status(), time.monotonic())

    def _watch_all(self) -> None:
        for vehicle in self.vehicles.values():
            self._node.guarded(functools.partial(self._watch, vehicle), f"alerts of {vehicle.name}")

    def _tend(self) -> None:
        problems = self._desk.problems
        self._node.report_fault("; ".join(problems), "alerts")
        self._node.report("unacknowledged", len(self._desk.open_alerts()))
        for link in self._links.values():
            for problem in problems:
                link.tell_problem(self._node.safe_text(self._sender + problem))
        if self._finds:
            self._node.guarded(self._find, "vehicles")

    def _find(self) -> None:
        for topic, _ in self._node.get_topic_names_and_types():
            if topic.endswith(f"/{COUNT_TOPIC}") and self._node.count_publishers(topic):
                self._add(topic.removesuffix(f"/{COUNT_TOPIC}") or "/")
