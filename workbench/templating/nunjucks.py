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
    """JavaScript's `undefined`, which prints nothing, as do all of its attributes."""


class _JavaScriptList(list[Any]):
    """A list that is true even when it is empty."""

    def __bool__(self) -> bool:
        return True


class _NunjucksEnvironment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: object, attribute: str) -> Any:
        """Look up only data: `a.items` is a key, never a Python method."""
        if isinstance(obj, Mapping):
            return obj.get(attribute, _Missing())
        if attribute == "length" and isinstance(obj, str | list):
            return len(obj)
        if type(obj).__name__ == "LoopContext":  # as in `loop.index`
            return super().getattr(obj, attribute)
        return _Missing()


def variables(case: Case) -> Json:
    """Give a case's fields, and those under `vars`, which keep their types and take any name."""
    values = dict(inputs_of(case.fields))
    if "expected" in case.fields:
        values["expected"] = case.fields["expected"]
    if isinstance(values.get("vars"), dict):
        nested = values.pop("vars")
        values.update(nested)
    return values


def render(text: str, values: Mapping[str, object]) -> str:
    """Fill in a template. Raises InputError if it fails."""
    template = compiled(text)
    try:
        return str(template.render({name: _as_javascript(value) for name, value in values.items()}))
    except Exception as error:
        raise InputError(f"the template fails: {describe(error)}.") from None


@lru_cache(maxsize=2048)
def compiled(text: str) -> Any:
    """Compile a template. Raises InputError for what only JavaScript could render."""
    try:
        _check_is_supported(_environment().parse(text))
        return _environment().from_string(text)
    except TemplateSyntaxError as error:
        raise InputError(
            f"line {error.lineno} of the template is not valid: {error.message}"
        ) from None


def _check_is_supported(tree: nodes.Template) -> None:
    if any(isinstance(call.node, nodes.Getattr) for call in tree.find_all(nodes.Call)):
        raise InputError("the template calls a JavaScript method.")
    if any(name.name == "env" for name in tree.find_all(nodes.Name)):
        raise InputError("the template reads `env`, which could put a key into a report.")
    used_filters = {node.name for node in tree.find_all(nodes.Filter)}
    unknown_filters = used_filters - set(_environment().filters)
    if unknown_filters:
        raise InputError(f"the template uses the unknown filter {min(unknown_filters)!r}.")


def names(text: str) -> frozenset[str]:
    """Give the variables that a template reads. Raises InputError if it cannot be compiled."""
    compiled(text)
    return frozenset(meta.find_undeclared_variables(_environment().parse(text)))


def printed(value: object) -> str:
    """Print a value as JavaScript would in a template.

    >>> printed([1.0, True, None, "a"])
    '1,true,,a'
    """
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, list):
        return ",".join(map(printed, value))
    if isinstance(value, bool | float):
        return json.dumps(value).removesuffix(".0")
    if isinstance(value, dict):
        return "[object Object]"
    return str(value)


def dump(value: object, indent: int | None = None) -> str:
    """Write JSON with the spacing of JavaScript's `JSON.stringify`."""
    after_key = ": " if indent else ":"
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", after_key))


def _in_json(value: object) -> str:
    """Print a value, escaped to stand between the quotes of a JSON string."""
    return dump(printed(value))[1:-1]


def _as_javascript(value: object) -> Any:
    if isinstance(value, list):
        return _JavaScriptList(map(_as_javascript, value))
    if isinstance(value, dict):
        return {key: _as_javascript(item) for key, item in value.items()}
    return value


@cache
def _environment() -> _NunjucksEnvironment:
    jinja = _NunjucksEnvironment(undefined=_Missing, keep_trailing_newline=True, finalize=printed)
    jinja.filters |= {"dump": dump, "load": json.loads, "in_json": _in_json}
    return jinja
