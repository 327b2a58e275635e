"""The keys of an `Options` class, as a table. Suites, graders and call options all use it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from scripts.reference.markdown import code, table
from workbench.core.options import Options


@dataclass(frozen=True)
class Key:
    """One key that a user may write."""

    name: str
    field: FieldInfo

    @property
    def description(self) -> str:
        """Its description, and its choices unless the description names them all."""
        text = self.field.description or ""
        choices = list(_choices(self.field.annotation))
        if any(choice not in text for choice in choices):
            text += f" The choices are {', '.join(map(code, choices))}."
        return text.strip()

    @property
    def default(self) -> Any:
        """Its default as plain data, or None if that is missing or empty."""
        if self.field.is_required():
            return None
        value = to_jsonable_python(self.field.get_default(call_default_factory=True))
        if value in ("", [], {}):
            return None
        return value

    @property
    def examples(self) -> list[Any]:
        return self.field.examples or []


def keys_of(options: type[Options]) -> list[Key]:
    return [Key(field.alias or name, field) for name, field in options.model_fields.items()]


def _choices(annotation: object) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from map(str, get_args(annotation))
    else:
        for part in get_args(annotation):
            yield from _choices(part)


class _OneLineDumper(yaml.SafeDumper):
    """Writes a text that has line breaks in double quotes, where they are escaped."""

    def choose_scalar_style(self) -> Any:
        assert isinstance(self.event, yaml.ScalarEvent)
        if self.analyze_scalar(self.event.value).multiline:
            return '"'
        return super().choose_scalar_style()


def as_yaml(value: object) -> str:
    """Write a value on one line, as it would stand after a key."""
    in_list = yaml.dump(
        [value],
        Dumper=_OneLineDumper,
        default_flow_style=True,
        sort_keys=False,
        allow_unicode=True,
        width=math.inf,
    )
    return in_list.strip()[1:-1]


def key_table(keys: Iterable[Key], word: str = "key") -> str:
    rows = []
    for key in keys:
        examples = [code(f"{key.name}: {as_yaml(value)}") for value in key.examples]
        rows.append([code(key.name), key.description, _default(key), " or ".join(examples)])
    return table([word, "meaning", "default", "example"], rows)


def _default(key: Key) -> str:
    if key.field.is_required():
        return "required"
    if key.default is None:
        return ""
    return code(as_yaml(key.default))
