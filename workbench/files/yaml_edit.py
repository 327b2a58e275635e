"""Changes a YAML file and keeps its comments, its quotes and the spelling of its values."""

from __future__ import annotations

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString


class _AsTyped(VersionedResolver):
    """Reads every scalar but null as text, so that `True` and `007` are written back unchanged."""

    def add_version_implicit_resolver(
        self, version: Any, tag: Any, regexp: Any, first: Any
    ) -> None:
        if tag.endswith((":null", ":merge")):
            super().add_version_implicit_resolver(version, tag, regexp, first)


class YamlDocument:
    def __init__(self, text: str = "") -> None:
        self._yaml = YAML()
        self._yaml.Resolver = _AsTyped
        self._yaml.preserve_quotes = True
        self._yaml.width = 100_000
        flush = re.search(r"^( *)[\w-]+:\s*\n\1- |\A(?:#.*\n|\n)*- ", text, re.MULTILINE)
        self._yaml.indent(mapping=2, sequence=2 if flush else 4, offset=0 if flush else 2)
        self.root = self._yaml.load(text)

    def __str__(self) -> str:
        text = io.StringIO()
        self._yaml.dump(self.root, text)
        return text.getvalue()


def to_yaml(value: Any) -> str:
    document = YamlDocument("- ")
    document.root = plain(value)
    return str(document)


def plain(value: Any) -> Any:
    """Data in the types that a document can hold."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bool | int | float):
        return str(value).lower().removesuffix(".0")
    if isinstance(value, str):
        if re.fullmatch(r"[-+.\d][\d.eE+-]*|true|false", value, re.IGNORECASE):
            return DoubleQuotedScalarString(value)
        blocks = "\n" in value and value.replace("\n", "").isprintable() and value == value.strip()
        return LiteralScalarString(value) if blocks else str(value)
    return value
