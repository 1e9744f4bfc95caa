"""Runs nodes: one as an executable, or a whole graph in this process."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace

from crowd_nodes.common.allocator import keep_freed_memory
from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Rule
from crowd_nodes.common.urls import without_secrets
from crowd_nodes.ros.base import parameters
from crowd_nodes.ros.base.node import ProcessingNode
from crowd_nodes.ros.runtime import dds

NodeClass = type[ProcessingNode[Any]]
Values = Mapping[str, Mapping[str, Any]]

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_S = 0.05
# Longer than a message takes from one node's worker to the next one's.
_DRAINED_S = 0.6


def start_ros(arguments: Sequence[str] = ()) -> None:
    """`rclpy.init` with the DDS profile. Signals stay Python's, so that nodes can finish before ROS goes."""
    dds.apply_profile()
    keep_freed_memory()
    dds.remove_dead_segments()
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start: {parameters.rcl_cause(error)}") from None


class Graph:
    """Nodes in this process, each spun by a thread of its own, from `with` until its end.

    `overrides` go on top of the parameter file, by node name or `parameters.ANY_NODE`. Recordings start to play half
    a second after the graph is up; `add(node)` listeners at once, or pass `autostart=False` and call `activate`.
    """

    def __init__(
        self,
        classes: Sequence[NodeClass],
        parameter_file: Path | None = None,
        overrides: Values | None = None,
        namespace: str = "",
        arguments: Sequence[str] = (),
        autostart: bool = True,
    ) -> None:
        try:
            validate_namespace("/" + namespace.removeprefix("/"))
        except InvalidNamespaceException as error:
            raise InputError(
                f"{namespace}: a namespace takes names of letters, digits and _, with / between"
            ) from error
        self.nodes: dict[str, Any] = {}
        self._classes, self._namespace, self._arguments, self._autostart = classes, namespace, arguments, autostart
        self._file, self._overrides = parameter_file, overrides or {}
        self._spinners: list[_Spinner] = []
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Graph:
        try:
            if not rclpy.ok():
                start_ros(self._arguments)
                self._cleanup.callback(rclpy.shutdown)
            self._cleanup.callback(self._stop)
            for node_class in self._classes:
                self._make(node_class)
            if self._autostart:
                self.activate()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def add(self, node: Any) -> Any:
        """Spin one more rclpy node, and destroy it with the graph."""
        self._spinners.append(_Spinner(node))
        return node

    def activate(self) -> None:
        """Cameras last, so that no frame meets a node that is not ready."""
        for node in sorted(self.nodes.values(), key=lambda node: node.playback is not None):
            if node.common.autostart:
                node.trigger_activate()

    def wait(self, until: Callable[[], bool] | None = None) -> None:
        """Block until `until()`; by default, until every recording has been played and processed."""
        since_s = time.monotonic()
        while not (until() if until else time.monotonic() - since_s > _DRAINED_S):
            time.sleep(_POLL_S)
            playbacks = [node.playback for node in self.nodes.values() if node.playback]
            for part in (*self._spinners, *playbacks):
                if part.failure:
                    raise part.failure
            played = playbacks and all(playback.finished.is_set() for playback in playbacks)
            if not (played and all(node.idle for node in self.nodes.values())):
                since_s = time.monotonic()

    def _make(self, node_class: NodeClass) -> None:
        rules, shared = node_class.rules(), self._overrides.get(parameters.ANY_NODE, {})
        values = {name: value for name, value in shared.items() if name in rules or name == "use_sim_time"}
        values |= self._overrides.get(node_class.NAME, {})
        if "use_sim_time" in values:
            values["use_sim_time"] = parameters.typed("use_sim_time", Rule(False, ""), values["use_sim_time"])
        overrides = [Parameter(name, value=value) for name, value in values.items() if value is not None]
        if self._file:
            parameters.check_file(self._file, node_class.NAME, "/" + self._namespace.strip("/"))
        try:
            node = node_class(
                namespace=self._namespace or None,
                cli_args=["--ros-args", "--params-file", str(self._file)] if self._file else None,
                parameter_overrides=overrides,
                graph_parameters={name for each in self._classes for name in each.rules() if len(self._classes) > 1},
            )
        except RuntimeError as error:
            cause = parameters.rcl_cause(error).rpartition("Error: ")[2]
            raise InputError(f"{self._file or node_class.NAME}: ROS cannot read the parameters: {cause}") from None
        try:
            if node.common.autostart:
                node.configure()
        finally:
            self.nodes[node_class.NAME] = self.add(node)

    def _stop(self) -> None:
        for spinner in self._spinners:
            spinner.stop()
        for node in self.nodes.values():
            node.halt()
        with contextlib.ExitStack() as destroy:
            for spinner in self._spinners:
                destroy.callback(spinner.node.destroy_node)


class _Spinner:
    """An executor for each node: rclpy rebuilds its whole wait set, in Python, for every message."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self.failure: Exception | None = None
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._stopping = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._executor.wake()
        self._thread.join()
        self._executor.remove_node(self.node)
        self._executor.shutdown()

    def _spin(self) -> None:
        try:
            while not self._stopping:
                self._executor.spin_once(timeout_sec=0.2)
        except Exception as error:
            self.failure = error


def run_node(node_class: NodeClass) -> None:
    """The main function of a node's executable. It ends on a signal, or with one line for a fault of its input."""

    def interrupt(*_: object) -> None:
        # A terminal and the launch system both pass Ctrl-C on; the second must not break off the clean-up.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(number, interrupt)
    try:
        with Graph([node_class], arguments=sys.argv) as graph:
            graph.wait(until=lambda: False)
    except KeyboardInterrupt:
        pass
    except (InputError, OSError) as error:
        sys.exit(f"{node_class.NAME}: " + " ".join(without_secrets(str(error)).splitlines()))
