"""Reads YAML, and so JSON, as nodes. A node knows its line, so each fault can name one."""

from __future__ import annotations

import json

import yaml

from crowd_nodes.crowd.mapping.zone_files.shapes import Fault, numbers_in

_KEYS = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude", "polygon": "points"}


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def fault_at(node: yaml.Node, cause: str) -> Fault:
    return Fault(cause, line_of(node))


def parse(content: bytes, is_json: bool) -> yaml.Node:
    try:
        text = content.decode("utf-8-sig")
        if is_json:
            json.loads(text, parse_int=float)  # YAML would read a missing comma as one odd value
        root: yaml.Node | None = yaml.compose(text.expandtabs(2), yaml.BaseLoader)
    except json.JSONDecodeError as error:
        raise Fault(f"not valid JSON: {error.msg}", error.lineno) from None
    except yaml.MarkedYAMLError as error:
        raise Fault(
            f"not valid YAML: {error.problem}", error.problem_mark.line + 1 if error.problem_mark else 1
        ) from None
    except (UnicodeError, yaml.YAMLError):
        raise Fault("not UTF-8 text; save it as such", 1) from None
    if root is None:
        raise Fault("the file is empty", 1)
    return root


def fields_of(node: yaml.Node, what: str, allowed: tuple[str, ...] = ()) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise fault_at(node, f"{what} must be written as `key: value` pairs")
    fields = {}
    for key, value in node.value:
        name = _KEYS.get(text_of(key).lower(), text_of(key).lower())
        if allowed and name not in allowed:
            raise fault_at(key, f"{text_of(key)[:40]!r} is no key of {what}, which takes {', '.join(allowed)}")
        if allowed and name in fields:
            raise fault_at(key, f"{text_of(key)!r} is given twice")
        fields[name] = value
    return fields


def required(node: yaml.Node, what: str, key: str) -> yaml.Node:
    fields = fields_of(node, what)
    if key not in fields:
        raise fault_at(node, f"{what} has no {key}")
    return fields[key]


def items_of(node: yaml.Node, what: str) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode) and node.value != "":
        raise fault_at(node, f"{what} must be a list")
    return list(node.value)


def text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise fault_at(node, "expected plain text or a number here")
    # JSON writes a character outside the basic plane as two escapes, which YAML leaves apart.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def numbers_of(node: yaml.Node) -> list[float]:
    """From a list, or from text like `1; 2`."""
    words = [text_of(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else [text_of(node)]
    if len(words) > 1 and any(";" in word for word in words):
        raise fault_at(node, "commas and semicolons are mixed here: write decimals with a point")
    try:
        return [number for word in words for number in numbers_in(word)]
    except Fault as fault:
        raise fault_at(node, fault.cause) from None
