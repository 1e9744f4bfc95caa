"""ROS parameters from `Settings` classes, and the files and text that users give them in."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Rule

ANY_NODE = "**"
# A launch file passes all its arguments under this prefix, empty if not given. Passed by their own names, the
# defaults of those not given would silently replace the values in the user's parameter file.
LAUNCH_PREFIX = "launch."
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def describe(rule: Rule, read_only: bool) -> ParameterDescriptor:
    """Typing is dynamic so that `altitude:=50` can set a float; the rule does the checking."""
    descriptor = ParameterDescriptor(description=rule.description, dynamic_typing=True, read_only=read_only)
    if rule.choices:
        descriptor.additional_constraints = f"One of: {', '.join(rule.choices)}"
    elif rule.optional:
        # rclpy would hold NaN against a declared range.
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


def read_parameter_file(path: Path) -> dict[str, dict[str, Any]]:
    """A ROS parameter file, by node name without its namespace. `ANY_NODE` holds what is meant for all."""
    sections: dict[str, dict[str, Any]] = {}
    try:
        _collect(yaml.safe_load(path.read_bytes()) or {}, "", sections, path)
    except RecursionError:
        raise InputError(f"{path}: it is nested without end") from None
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may hold a stream's password.
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "not UTF-8 text"
        raise InputError(f"{path}{f':{mark.line + 1}' if mark else ''}: not valid YAML: {cause}") from None
    return sections


def _collect(tree: Any, node: str, sections: dict[str, dict[str, Any]], path: Path) -> None:
    if not isinstance(tree, dict):
        raise InputError(f"{path}: {node or 'its text'} must stand under a node's name and then `ros__parameters:`")
    for key, branch in tree.items():
        name = str(key).lower()
        if name != "ros__parameters":
            _collect(branch, name.rpartition("/")[2], sections, path)
        elif isinstance(branch, dict | None):
            values = {str(parameter).lower(): value for parameter, value in (branch or {}).items()}
            sections.setdefault(ANY_NODE if node in ("", "*") else node, {}).update(values)
        else:
            raise InputError(f"{path}: the ros__parameters of {node} must be lines of `name: value`")
