"""ROS parameters from `Settings` classes, and the text that users give them in. rcl reads the files."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Rule

ANY_NODE = "**"
# A launch file passes all its arguments under this prefix, empty if not given. Passed by their own names, the
# defaults of those not given would silently replace the values in the user's parameter file.
LAUNCH_PREFIX = "launch."
# A launch file only warns of a parameter file that is missing, so it also passes the name, for the node to check.
FILE_PARAMETER = f"{LAUNCH_PREFIX}config"
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def describe(rule: Rule, read_only: bool) -> ParameterDescriptor:
    """Typing is dynamic so that `altitude:=50` can set a float; the rule does the checking."""
    descriptor = ParameterDescriptor(description=rule.description, dynamic_typing=True, read_only=read_only)
    if rule.choices:
        descriptor.additional_constraints = f"One of: {', '.join(rule.choices)}"
    elif rule.optional:
        # rclpy would compare NaN with a declared range.
        descriptor.additional_constraints = f"From {rule.minimum:g} to {rule.maximum:g}; .nan for not given"
    elif math.isfinite(rule.minimum) and math.isfinite(rule.maximum):
        if rule.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=int(rule.minimum), to_value=int(rule.maximum))]
        else:
            limits = FloatingPointRange(from_value=float(rule.minimum), to_value=float(rule.maximum))
            descriptor.floating_point_range = [limits]
    return descriptor


def typed(name: str, rule: Rule, value: Any) -> Any:
    """A value in its rule's type, however YAML or a command line happened to type it."""
    if rule.kind is str and type(value) is int:
        value = str(value)
    elif rule.kind is bool and isinstance(value, str):
        value = _TRUTH.get(value.strip().lower(), value)
    elif rule.kind is not str and isinstance(value, str):
        try:
            value = float(value.lower().replace(".nan", "nan"))
        except ValueError:
            raise InputError(f"{name} must be a number, not {value!r}") from None
    return rule.checked(name, value)


def merge_launch_arguments(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Names in lower case, with the launch arguments that were given on top."""
    plain = {name.lower(): value for name, value in overrides.items() if not name.startswith(LAUNCH_PREFIX)}
    return plain | {
        name.removeprefix(LAUNCH_PREFIX): value
        for name, value in overrides.items()
        if name.startswith(LAUNCH_PREFIX) and value not in ("", None)
    }


def nearest_name(name: str, known: Iterable[str]) -> str:
    """The known name of which this is a misspelling, or ""."""
    return next(iter(difflib.get_close_matches(name, list(known), n=1, cutoff=0.85)), "")


def no_such_parameter(name: str, known: Iterable[str]) -> str:
    nearest = nearest_name(name, known)
    return f"there is no parameter {name}" + (f"; did you mean {nearest}?" if nearest else "")


def check_file(path: Path, node: str, namespace: str) -> None:
    """Refuse a parameter file that ROS would pass over in silence: one that is missing, or that misnames the node."""
    sections = re.findall(r"^([^#:\n]*?)(\w+)[\"']? *:", path.read_text("utf-8-sig", "replace"), re.MULTILINE)
    prefixes = {prefix.strip("\"'/") for prefix, name in sections if name == node}
    for _, name in sections:
        # A second instance is often named by adding to the name.
        if not prefixes and not name.startswith(node) and nearest_name(name.lower(), [node]):
            raise InputError(f"{path}: there is no node {name}; did you mean {node}?")
    if prefixes == {""} and namespace != "/":
        raise InputError(f"{path}: the section {node} does not hold in the namespace {namespace}: write /**/{node}")


def rcl_cause(error: Exception) -> str:
    """An error of rcl without the places in its source."""
    return " ".join(str(error).partition(", at ")[0].split())
