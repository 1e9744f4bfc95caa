"""A lifecycle node whose parameters come from `Settings` classes."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Rule, Settings, setting
from crowd_nodes.common.urls import without_secrets
from crowd_nodes.ros.base import parameters
from crowd_nodes.ros.base.subscriptions import full_name

OwnSettings = TypeVar("OwnSettings", bound=Settings)


@dataclass(frozen=True)
class NodeSettings(Settings):
    """What every node takes."""

    FIXED: ClassVar[tuple[str, ...]] = ("autostart", "lossless")

    autostart: bool = setting(True, "Configure and activate at start-up, with no lifecycle manager.")
    lossless: bool = setting(False, "Process every frame, for replay, and not only the newest.")
    stale_timeout_s: float = setting(
        3.0, "Seconds of silence after which an input is stale and results are unknown.", 0.1, 3600
    )


class ConfiguredNode(LifecycleNode, Generic[OwnSettings]):
    """Declares each setting once, and keeps `settings` and `common` equal to the parameters."""

    NAME: ClassVar[str]
    SETTINGS: type[OwnSettings]
    # Settings that shape the node's topics, and so cannot change while it runs.
    FIXED: ClassVar[tuple[str, ...]] = ()
    # Fixed settings of which no part may be shown.
    SECRET: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return cls.SETTINGS.rules() | NodeSettings.rules()

    def __init__(self, graph_parameters: Collection[str] = (), **options: Any) -> None:
        """`graph_parameters` are those of all nodes, where a whole graph runs in this process."""
        super().__init__(self.NAME, **options)
        self.is_alone = not graph_parameters
        self.full_name = full_name(self.get_namespace(), self.get_name())
        self._secrets: dict[str, str] = {}
        try:
            values = self._start_up_values(graph_parameters)
            self.settings: OwnSettings = self.SETTINGS(**{name: values[name] for name in self.SETTINGS.rules()})
            self.common = NodeSettings(**{name: values[name] for name in NodeSettings.rules()})
        except (InputError, OSError):
            LifecycleNode.destroy_node(self)
            raise
        for name, rule in self.rules().items():
            # Parameters are announced on /parameter_events, which bags record.
            shown = self._secrets.get(values[name], values[name])
            descriptor = parameters.describe(rule, read_only=name in (*self.FIXED, *NodeSettings.FIXED))
            self.declare_parameter(name, shown, descriptor, ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = functools.partial(self._change_state, service.callback)

    def apply(self, settings: OwnSettings) -> None:
        """Take on new settings, or raise InputError and keep the old ones."""
        self.settings = settings

    def safe_text(self, text: str) -> str:
        """For a log or a message: with no secret of a URL, and in UTF-8, which a file's name need not be."""
        return without_secrets(text).encode(errors="backslashreplace").decode()

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        """Before Kilted, a transition that does not start from the node's state raises, and would end the process."""
        try:
            return change(request, response)
        except RuntimeError as error:
            self.get_logger().error(f"the lifecycle transition was refused: {parameters.rcl_cause(error)}")
            response.success = False
            return response

    def _start_up_values(self, graph_parameters: Collection[str]) -> dict[str, Any]:
        rules = self.rules()
        # rclpy has no public view of overrides that are not yet declared.
        overrides = {name: each.value for name, each in self._parameter_overrides.items()}
        if file := overrides.pop(parameters.FILE_PARAMETER, ""):
            parameters.check_file(Path(file), self.get_name(), self.get_namespace())
        given = parameters.merge_launch_arguments(overrides)
        for name in self.SECRET:
            if not isinstance(given.get(name, ""), str):
                raise InputError(f"{name} must be one text, not a list or a number")
        texts = (value for value in given.values() if isinstance(value, str))
        self._secrets = {text: shown for text in texts if (shown := without_secrets(text)) != text}
        self._secrets |= {given[name]: "***" for name in self.SECRET if given.get(name)}
        for name in given.keys() - {*rules, *graph_parameters, "use_sim_time"}:
            if graph_parameters or parameters.nearest_name(name, rules):
                raise InputError(parameters.no_such_parameter(name, {*rules, *graph_parameters}))
            # A /** section may hold it for another node.
            self.get_logger().warning(f"{parameters.no_such_parameter(name, rules)} here; it is ignored")
        return {name: parameters.typed(name, rule, given.get(name, rule.default)) for name, rule in rules.items()}

    def _on_set_parameters(self, changes: list[Any]) -> SetParametersResult:
        rules = self.rules()
        try:
            values = {
                each.name: parameters.typed(each.name, rules[each.name], each.value)
                for each in changes
                # A dump of the parameters that is loaded again holds a URL as it was shown.
                if each.name in rules and each.value not in self._secrets.values()
            }
            if any(isinstance(value, str) and without_secrets(value) != value for value in values.values()):
                raise InputError("a URL with a password must be given at start-up: ROS would announce it from here")
            if own := {name: value for name, value in values.items() if name in self.SETTINGS.rules()}:
                self.apply(dataclasses.replace(self.settings, **own))
            common = {name: value for name, value in values.items() if name in NodeSettings.rules()}
            self.common = dataclasses.replace(self.common, **common)
        except (InputError, OSError) as error:
            return SetParametersResult(successful=False, reason=self.safe_text(str(error)))
        return SetParametersResult(successful=True)
