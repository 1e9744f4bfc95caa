"""Writes the nodes' parameter tables into the manual: `python -m crowd_nodes.ros.tools.parameter_tables docs/*.md`."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from crowd_nodes.common.settings import Rule, Settings
from crowd_nodes.ros.base.configured import NodeSettings
from crowd_nodes.ros.runtime.graphs import GRAPHS, plan_of
from crowd_nodes.ros.uav.camera_feed import FeedSettings

EVERY_NODE, CAMERA_PLACE = "every node", "camera place"
# A line that names a node, and the table under it.
_BLOCK = re.compile(r"^(<!-- parameters: ([\w ]+) -->\n)(?:\|.*\n)*", re.MULTILINE)


def tables() -> dict[str, str]:
    """In Markdown, by node name."""
    nodes = [node for name in GRAPHS for node in plan_of(name).all_nodes]
    own = {node.NAME: _table(_own_rules(node.SETTINGS), node.FIXED) for node in nodes}
    shared: dict[str, type[NodeSettings | FeedSettings]] = {EVERY_NODE: NodeSettings, CAMERA_PLACE: FeedSettings}
    return own | {name: _table(kind.rules(), kind.FIXED) for name, kind in shared.items()}


def _own_rules(kind: type[Settings]) -> dict[str, Rule]:
    shared = FeedSettings.rules() if issubclass(kind, FeedSettings) else {}
    return {name: rule for name, rule in kind.rules().items() if name not in shared}


def with_fresh_tables(page: str) -> str:
    fresh = tables()
    return _BLOCK.sub(lambda block: block[1] + fresh[block[2]], page)


def _table(rules: Mapping[str, Rule], fixed: Collection[str]) -> str:
    rows = [("Parameter", "Default", "Values", "Meaning"), ("---",) * 4]
    for name, rule in rules.items():
        default = "not given" if rule.optional or rule.default == "" else _literal(rule.default)
        meaning = rule.description.replace("|", r"\|") + (" Read-only." if name in fixed else "")
        rows.append((f"`{name}`", default, _values(rule), meaning))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _literal(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else f"`{value}`" if isinstance(value, str) else str(value).lower()


def _values(rule: Rule) -> str:
    if rule.choices:
        return ", ".join(map(_literal, rule.choices))
    if math.isfinite(rule.minimum):
        return f"{rule.minimum:g} to {rule.maximum:g}" if math.isfinite(rule.maximum) else f"from {rule.minimum:g}"
    return {bool: "true, false", str: "text"}.get(rule.kind, "a number")


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        if (new := with_fresh_tables(old := path.read_text(encoding="utf-8"))) != old:
            path.write_text(new, encoding="utf-8")
