"""Data as YAML that reads back the same, here and in other programs."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from workbench.util.values import Plain, as_data, as_text

# Text that some YAML readers would take for a number or a boolean, unless it is quoted.
_NUMBER_OR_FLAG = re.compile(r"[-+.]?\d[\d.eE_+-]*|true|false|[yn]", re.IGNORECASE)
_LIST = "tag:yaml.org,2002:seq"
_MAPPING = "tag:yaml.org,2002:map"
_TEXT = "tag:yaml.org,2002:str"
_UNQUOTED = (True, False)  # how PyYAML's resolver is told that a scalar has no quotes
_RESOLVE: Any = yaml.resolver.Resolver().resolve
_LONGEST_LINE = 70  # characters of a list or mapping that stays on one line


def to_yaml(value: object) -> str:
    """The value as a YAML document, with a line for each entry of its top level.

    >>> to_yaml({"reply": "no", "stop": ["007", 7]})
    "reply: 'no'\\nstop: ['007', 7]\\n"
    """
    node = _node(value)
    if isinstance(node, yaml.CollectionNode) and node.value:
        node.flow_style = False
    return _emitted(node)


def one_line(value: object) -> str:
    """The value in a form that fits anywhere, inside brackets too."""
    in_brackets = _emitted(yaml.SequenceNode(_LIST, [_node(value)], flow_style=True))
    return in_brackets[1:-2]  # without "[" and "]\n"


class _Dumper(yaml.SafeDumper):
    """A dumper that indents the dashes of a list under its key."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _emitted(node: yaml.Node) -> str:
    return str(yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=10**9))


def _node(value: object) -> yaml.Node:
    if isinstance(value, Mapping):
        keys = [_scalar(str(key)) for key in value]
        items = [_node(item) for item in value.values()]
        pairs = list(zip(keys, items, strict=True))
        return yaml.MappingNode(_MAPPING, pairs, flow_style=_fits_on_a_line(value, items))
    if isinstance(value, list | tuple):
        items = [_node(item) for item in value]
        return yaml.SequenceNode(_LIST, items, flow_style=_fits_on_a_line(value, items))
    return _scalar(value)


def _fits_on_a_line(collection: object, items: list[yaml.Node]) -> bool:
    is_flat = all(isinstance(item, yaml.ScalarNode) and item.style != "|" for item in items)
    return is_flat and len(str(collection)) <= _LONGEST_LINE


def _scalar(value: object) -> yaml.ScalarNode:
    data = as_data(value)
    if data is None:
        return _unquoted("null")
    if isinstance(data, bool | int | float):
        spelling = value if isinstance(value, Plain) else as_text(data)
        return _unquoted(str(spelling))
    text = as_text(data)
    return yaml.ScalarNode(_TEXT, text, style=_quoting_style(text))


def _unquoted(text: str) -> yaml.ScalarNode:
    """A scalar with the tag that its text implies, so that it is written with no tag or quotes."""
    tag = _RESOLVE(yaml.ScalarNode, text, _UNQUOTED)
    return yaml.ScalarNode(tag, text)


def _quoting_style(text: str) -> str | None:
    """The kind of quotes that a text needs: `|` for a block, or None to let PyYAML choose."""
    if not text.isprintable():
        suits_a_block = text.replace("\n", "").isprintable() and text == text.strip()
        return "|" if suits_a_block else '"'
    if _NUMBER_OR_FLAG.fullmatch(text):
        return "'"
    return None
