"""Data as YAML that reads back the same, here and in other programs."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from workbench.util.values import Plain, as_data, as_text

_NUMBER_OR_FLAG = re.compile(r"[-+.]?\d[\d.eE_+-]*|true|false|[yn]", re.IGNORECASE)
_LIST = "tag:yaml.org,2002:seq"
_RESOLVE: Any = yaml.resolver.Resolver().resolve
_LONGEST_LINE = 70  # characters of a list or mapping that stays on one line


def to_yaml(value: object) -> str:
    """
    >>> to_yaml({"reply": "no", "stop": ["007", 7]})
    "reply: 'no'\\nstop: ['007', 7]\\n"
    """
    node = _node(value)
    if isinstance(node, yaml.CollectionNode) and node.value:
        node.flow_style = False
    return _emitted(node)


def one_line(value: object) -> str:
    """The value in a form that fits anywhere, inside brackets too."""
    return _emitted(yaml.SequenceNode(_LIST, [_node(value)], flow_style=True))[1:-2]


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _emitted(node: yaml.Node) -> str:
    return str(yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=10**9))


def _node(value: object) -> yaml.Node:
    if not isinstance(value, Mapping | list | tuple):
        return _scalar(value)
    items = [_node(item) for item in (value.values() if isinstance(value, Mapping) else value)]
    flat = all(isinstance(item, yaml.ScalarNode) and item.style != "|" for item in items)
    flow = flat and len(str(value)) <= _LONGEST_LINE
    if isinstance(value, Mapping):
        pairs = [(_scalar(str(key)), item) for key, item in zip(value, items, strict=True)]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=flow)
    return yaml.SequenceNode(_LIST, items, flow_style=flow)


def _scalar(value: object) -> yaml.ScalarNode:
    data = as_data(value)
    if data is None or isinstance(data, bool | int | float):
        text = value if isinstance(value, Plain) else "null" if data is None else as_text(data)
        return yaml.ScalarNode(_RESOLVE(yaml.ScalarNode, text, (True, False)), str(text))
    text, style = as_text(data), None
    if not text.isprintable():
        is_block = text.replace("\n", "").isprintable() and text == text.strip()
        style = "|" if is_block else '"'
    elif _NUMBER_OR_FLAG.fullmatch(text):
        style = "'"
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style)
