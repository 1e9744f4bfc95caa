"""Command-line options made from `Settings` classes."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any

import typer

from crowd_nodes.common.settings import Rule, Settings


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter of `command` that is annotated with a `Settings` class into an option a field."""
    # Python 3.10's `get_type_hints` would wrap a parameter whose default is None, and hide its `Annotated` from Typer.
    own = inspect.signature(command, eval_str=True).parameters
    groups = {
        name: each.annotation for name, each in own.items() if Settings in getattr(each.annotation, "__mro__", ())
    }
    rules = {field: rule for group in groups.values() for field, rule in group.rules().items()}
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for name, parameter in own.items() if name not in groups
    ] + [_option(field, rule) for field, rule in rules.items()]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        settings = {
            name: group(**{field: values[field] for field in group.rules() if values[field] is not None})
            for name, group in groups.items()
        }
        command(**settings, **{name: value for name, value in values.items() if name not in rules})

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    del run.__wrapped__
    return run


def _option(name: str, rule: Rule) -> inspect.Parameter:
    text = rule.description
    if rule.choices:
        text += f" One of: {', '.join(rule.choices)}."
    elif math.isfinite(rule.minimum) and math.isfinite(rule.maximum):
        text += f" From {rule.minimum:g} to {rule.maximum:g}."
    kind: Any = float | None if rule.optional else rule.kind
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if rule.optional else rule.default,
        annotation=Annotated[kind, typer.Option(help=text)],
    )
