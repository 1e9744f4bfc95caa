"""Settings declared once, and read by the validation, the ROS parameters and the command line."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from crowd_nodes.common.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Rule:
    """What one setting means and which values it takes. Its type is its default's.

    A float whose default is NaN is optional: NaN stands for "not given", as ROS parameters have no null.
    """

    default: Any
    description: str
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def kind(self) -> type:
        return type(self.default)

    @property
    def optional(self) -> bool:
        return self.kind is float and math.isnan(self.default)

    def checked(self, name: str, value: Any) -> Any:
        """The value in this setting's own type, or an error that says what is allowed."""
        if self.kind is float and type(value) is int:
            value = float(value)
        elif self.kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, self.kind) or isinstance(value, bool) != (self.kind is bool):
            raise InputError(f"{name} must be {_KIND_NAMES[self.kind]}, not {value!r}")
        if self.choices:
            if str(value).lower() not in self.choices:
                raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
            return str(value).lower()
        if not isinstance(value, int | float) or (self.optional and math.isnan(value)):
            return value
        if abs(value) == math.inf or not self.minimum <= value <= self.maximum:
            raise InputError(f"{name} must be from {self.minimum:g} to {self.maximum:g}, not {value}")
        return value


def setting(
    default: Value,
    description: str,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    choices: Sequence[str] = (),
) -> Value:
    """Declare a field of a `Settings` class."""
    rule = Rule(default, description, minimum, maximum, tuple(choices))
    return dataclasses.field(default=default, metadata={"rule": rule})


@dataclass(frozen=True)
class Settings:
    """Base of the frozen dataclasses whose fields come from `setting`. Combine them by inheritance."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.checked(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return {field.name: field.metadata["rule"] for field in dataclasses.fields(cls)}
