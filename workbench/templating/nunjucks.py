"""Templates as promptfoo's Nunjucks renders them, in sandboxed Jinja."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from jinja2 import ChainableUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError, describe
from workbench.util.values import Json


class _Missing(ChainableUndefined):
    pass


class _JavaScriptList(list[Any]):
    def __bool__(self) -> bool:
        return True


class _NunjucksEnvironment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: object, attribute: str) -> Any:
        """Only data: `a.items` is a key, never a Python method."""
        if isinstance(obj, Mapping):
            return obj.get(attribute, _Missing())
        if attribute == "length" and isinstance(obj, str | list):
            return len(obj)
        return (
            super().getattr(obj, attribute) if type(obj).__name__ == "LoopContext" else _Missing()
        )


def variables(case: Case) -> Json:
    """A case's own fields, and those under `vars`, which keep their types and may have any name."""
    own = inputs_of(case.fields) | {k: v for k, v in case.fields.items() if k == "expected"}
    nested = own.pop("vars") if isinstance(own.get("vars"), dict) else {}
    return own | nested


def render(text: str, values: Mapping[str, object]) -> str:
    template = compiled(text)
    try:
        return str(template.render({name: _as_javascript(value) for name, value in values.items()}))
    except Exception as error:
        raise InputError(f"the template fails: {describe(error)}.") from None


@lru_cache(maxsize=2048)
def compiled(text: str) -> Any:
    """Raises InputError for what only JavaScript could render."""
    try:
        tree = _environment().parse(text)
        if any(isinstance(call.node, nodes.Getattr) for call in tree.find_all(nodes.Call)):
            raise InputError("the template calls a JavaScript method.")
        if any(name.name == "env" for name in tree.find_all(nodes.Name)):
            raise InputError("the template reads `env`, which could put a key into a report.")
        if unknown := {f.name for f in tree.find_all(nodes.Filter)} - set(_environment().filters):
            raise InputError(f"the template uses the unknown filter {min(unknown)!r}.")
        return _environment().from_string(text)
    except TemplateSyntaxError as error:
        raise InputError(
            f"line {error.lineno} of the template is not valid: {error.message}"
        ) from None


def names(text: str) -> frozenset[str]:
    compiled(text)
    return frozenset(meta.find_undeclared_variables(_environment().parse(text)))


def printed(value: object) -> str:
    """
    >>> printed([1.0, True, None, "a"])
    '1,true,,a'
    """
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, list):
        return ",".join(map(printed, value))
    if isinstance(value, bool | float):
        return json.dumps(value).removesuffix(".0")
    return "[object Object]" if isinstance(value, dict) else str(value)


def dump(value: object, indent: int | None = None) -> str:
    separators = (",", ": " if indent else ":")
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)


def _as_javascript(value: object) -> Any:
    if isinstance(value, list):
        return _JavaScriptList(map(_as_javascript, value))
    return {k: _as_javascript(v) for k, v in value.items()} if isinstance(value, dict) else value


@cache
def _environment() -> _NunjucksEnvironment:
    jinja = _NunjucksEnvironment(undefined=_Missing, keep_trailing_newline=True, finalize=printed)
    jinja.filters |= {"dump": dump, "load": json.loads, "in_json": lambda v: dump(printed(v))[1:-1]}
    return jinja
