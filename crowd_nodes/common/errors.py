"""The one error that users are meant to see."""

from __future__ import annotations

import importlib.util

from crowd_nodes.common.urls import without_secrets


class InputError(Exception):
    """A fault that the user can mend. Its message is one line: the input at fault, then the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


def require_extra(extra: str, *modules: str) -> None:
    """Name the pip extra to install if one of its modules is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(f"{module} is not installed: run `pip install '.[{extra}]'` in the checkout")
