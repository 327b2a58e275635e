"""Respells the paths in a suite's keys, so that they name the same files from another folder.

A base's keys pass through this once, and all other code then sees paths from the suite's folder.
"""

import copy
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from workbench.core.variant import Syntax
from workbench.graders import GRADERS
from workbench.suite.includes import include_tags
from workbench.suite.key_types import is_file_name
from workbench.suite.sources import names_files
from workbench.suite.spellings import GRADER_FIELDS, GRADER_TYPES, VALUE_NAMES
from workbench.usercode.loader import REFERENCE
from workbench.util.values import fold

# What a text means goes by its key, at any depth.
_PATH_KEYS = ("file", "database", "ratings", "attach_from", "watch")
_CODE_KEYS = ("model", "id", "judge", "app", "environment", "run", "schema", "parameters")
_TEMPLATE_KEYS = ("system", "user", "assistant", "content", "goal", "criteria", "prompt")
# These hold the user's own data, in which a key named `file` means nothing to us.
_DATA_KEYS = (
    *("config", "json", "data", "carry", "returns", "headers", "env", "replace"),
    *("replace_in_user", "columns", "failure_classes", "gate", "override"),
)
_FILE_OR_DATA_KEYS = ("schema", "parameters", "input_schema", "dimensions")
_GRADERS_OF_CODE = ("python", "promptfoo_python", "json_schema")


class Relocation:
    """A move of keys from a file in the folder `source` to one in the folder `target`."""

    def __init__(self, source: Path, target: Path, syntax: Syntax = "plain") -> None:
        self._source = source.resolve()
        self._target = target.resolve()
        self._syntax = syntax

    def value(self, key: str, value: Any) -> Any:
        """Give the value of a key with its paths respelled. The original is not changed."""
        if self._source == self._target or key in _DATA_KEYS or key.startswith("config."):
            return value
        key = key.removeprefix("params.")  # as a sweep's axis may be named
        if key == "cases":
            return self._cases(value)
        if key == "variants":
            return self._variants(value)
        if key == "params":
            return _each(value, self._param)
        if key in GRADER_FIELDS:
            return self._graders(value)
        if isinstance(value, list):
            return _each(value, lambda _, item: self.value(key, item))
        if isinstance(value, Mapping):
            is_data = key in _FILE_OR_DATA_KEYS and set(value) != {"file"}
            return value if is_data else _each(value, self.value)
        return self._text(key, value) if isinstance(value, str) else value

    def path(self, name: str) -> str:
        if not name.strip() or Path(name).is_absolute() or name.startswith("~"):
            return name
        return Path(os.path.relpath(self._source / name, self._target)).as_posix()

    def template(self, text: str) -> str:
        """Respell the paths of a template's includes."""
        if self._source == self._target:
            return text
        for tag in reversed(list(include_tags(text, self._syntax))):
            if tag["name"]:
                name = self.path(tag["name"].strip("\"'"))
                text = text[: tag.start("name")] + name + text[tag.end("name") :]
        return text

    def _text(self, key: str, text: str) -> str:
        if key in _PATH_KEYS:
            return self.path(text)
        if key in _CODE_KEYS:
            return self._reference(text)
        if key in _TEMPLATE_KEYS:
            return self.template(text)
        if key == "command":
            return self._command(text)
        return text

    def _reference(self, text: str) -> str:
        """Respell `file.py:name`. Any other text stays."""
        if not REFERENCE.fullmatch(text):
            return text
        file, _, name = text.removeprefix("python:").rpartition(":")
        return f"{self.path(file)}:{name}"

    def _command(self, text: str) -> str:
        """Respell the words of a command that name files. It runs in the suite's folder."""
        words = [text] if os.path.lexists(self._source / text) else text.split(" ")
        for index, word in enumerate(words):
            looks_like_a_path = "." in word or "/" in word
            if looks_like_a_path and os.path.lexists(self._source / word):
                words[index] = self.path(word)
        return " ".join(words)

    def _param(self, name: str, value: Any) -> Any:
        return self.value(name, value) if name in ("schema", "tools") else value

    def _cases(self, cases: Any) -> Any:
        return self.path(cases) if isinstance(cases, str) else self._case(cases)

    def _case(self, item: Any) -> Any:
        if isinstance(item, list):
            return _each(item, lambda _, case: self._case(case))
        if isinstance(item, str):
            return self.path(item) if names_files(item) else item
        if not isinstance(item, Mapping):
            return item
        keys = ("file",) if names_files(item) else GRADER_FIELDS
        return _each(item, lambda key, value: self.value(key, value) if key in keys else value)

    def _variants(self, listing: Any) -> Any:
        if isinstance(listing, str):
            return self.path(listing)
        return _each(listing, lambda _, entry: self._variant(entry))

    def _variant(self, entry: Any) -> Any:
        if not isinstance(entry, str):
            return _each(entry, self.value)
        return self.path(entry) if is_file_name(entry) else self.template(entry)

    def _graders(self, raw: Any) -> Any:
        if isinstance(raw, list):
            return _each(raw, lambda _, item: self._graders(item))
        if isinstance(raw, str):
            return self._reference(raw)
        if not isinstance(raw, Mapping):
            return raw
        spelled = fold(str(raw.get("type")))
        kind = GRADER_TYPES.get(spelled, spelled)
        return _each(raw, lambda key, value: self._option(kind, key, value))

    def _option(self, kind: str, key: str, value: Any) -> Any:
        """Respell an option of a grader. What it compares with is data, unless it names a file."""
        if kind not in GRADERS:
            return value
        is_value = key == "value" or key in VALUE_NAMES
        if is_value and isinstance(value, str):
            if kind in _GRADERS_OF_CODE:
                return self._reference(value)
            return self.template(value) if kind.startswith("judge") else value
        holds_data = GRADERS[kind].from_files.get("value" if is_value else key)
        if isinstance(value, Mapping) and key not in ("model", *GRADER_FIELDS):
            takes_data = getattr(GRADERS[kind], "takes_data", False)
            is_file = holds_data or (holds_data is False and not takes_data) or key == "database"
            return self.value(key, value) if is_file and set(value) == {"file"} else value
        if isinstance(value, list) and key not in GRADER_FIELDS:
            return value
        return self.value(key, value)


def _each(container: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Copy a list or a mapping, with its lines, and change each value. Anything else stays."""
    if not isinstance(container, list | dict):
        return container
    changed = copy.copy(container)
    pairs = enumerate(container) if isinstance(container, list) else container.items()
    for key, value in pairs:
        changed[key] = change(key, value)
    return changed
