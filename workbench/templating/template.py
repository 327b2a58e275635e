"""Prompt templates: `{{ name }}` and `{name}`, or sandboxed Jinja on request."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from workbench.core.case import Case
from workbench.core.errors import InputError, describe, suggest
from workbench.core.variant import Syntax
from workbench.util.values import Json, Plain, as_data, as_text, fold

_FIELD = re.compile(
    r"""\{\{(\s{0,20}([^{}\n]{1,200}?)\s{0,20})\}\}|\{([^{}"\s][^{}"\n]{0,199})\}"""
)
_CODE = re.compile(r"""^["'#/]|["']\s*:|:\s*["'\[]|^\W*$""")


class Template:
    """Text with case fields in it. Everything else is literal, and values are never expanded.

    >>> Template('Sort {item} as {"bin": {id}}').render(Case("a", {"item": "{{ jar }}"}))
    'Sort {{ jar }} as {"bin": {id}}'
    """

    def __init__(self, text: str) -> None:
        self.text = text
        found = list(_FIELD.finditer(text))
        self.required = frozenset(match[2] for match in found if _is_required(match))
        self.optional = frozenset(filter(None, map(_name, found))) - self.required

    def only_field(self, case: Case) -> str | None:
        """The field's name, if the template is one field and nothing else."""
        match = _FIELD.fullmatch(self.text)
        return name if match and (name := _name(match)) and name in case else None

    def render(self, case: Case, show: Callable[[object], str] = as_text) -> str:
        if not self.required and not self.optional:
            return self.text

        def fill(match: re.Match[str]) -> str:
            name = _name(match)
            if name and name in case:
                return show(case[name])
            if _is_required(match):
                raise InputError(
                    f"the template uses {name!r}, which case {case.id!r} does not have. "
                    + suggest(name, case.fields)
                )
            return match[0]

        return _FIELD.sub(fill, self.text)


def _name(match: re.Match[str]) -> str | None:
    """In single braces a name needs a letter, so that a regex's {2} is never a field."""
    name = match[2] or match[3]
    return name if match[2] or (name == name.strip() and any(map(str.isalpha, name))) else None


def _is_required(match: re.Match[str]) -> bool:
    """Double braces name a field, unless they hold what looks like JSON, LaTeX or other code."""
    if not match[2] or _CODE.search(match[2]):
        return False
    is_spaced = match[1] != match[2]
    return is_spaced or (any(map(str.isalpha, match[2])) and not re.search(r"[:=,\\]", match[2]))


class _Mapping(dict[str, object]):
    def __str__(self) -> str:
        return as_text(self)


class _List(list[object]):
    def __str__(self) -> str:
        return as_text(self)


def _printing_json(value: object) -> object:
    """The value, such that Jinja's filters print its lists and mappings as JSON too."""
    if isinstance(value, dict):
        return _Mapping({key: _printing_json(item) for key, item in value.items()})
    return _List(map(_printing_json, value)) if isinstance(value, list) else value


class JinjaTemplate(Template):
    """A template in sandboxed Jinja, where using an undefined name is an error."""

    def __init__(self, text: str) -> None:
        from jinja2 import StrictUndefined, TemplateSyntaxError, meta
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        jinja = ImmutableSandboxedEnvironment(
            undefined=StrictUndefined, keep_trailing_newline=True, finalize=as_text
        )
        jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
        try:
            self._compiled = jinja.from_string(text)
            self._names = meta.find_undeclared_variables(jinja.parse(text))
        except TemplateSyntaxError as error:
            raise InputError(
                f"line {error.lineno} of the template is not valid Jinja: {error.message}"
            ) from None
        self.text = text
        self.required = frozenset(self._names)
        self.optional = frozenset()

    def render(self, case: Case, show: Callable[[object], str] = as_text) -> str:
        values: Json = {"case": dict(case.fields)} if "case" in self._names else {}
        values |= {name: case[name] for name in self._names if name in case}
        if show is not as_text:
            values = {k: show(v) if isinstance(v, str) else v for k, v in values.items()}
        try:
            return self._compiled.render(
                {k: "" if v is None else _printing_json(v) for k, v in values.items()}
            )
        except Exception as error:
            raise InputError(
                f"the template fails on case {case.id!r}: {describe(error)}. "
                f"That case has the fields: {', '.join(case.fields)}."
            ) from None


class NunjucksTemplate(Template):
    """A template from promptfoo, where a missing name prints nothing."""

    def __init__(self, text: str) -> None:
        from workbench.templating import nunjucks

        self.text, self._nunjucks = text, nunjucks
        self.required, self.optional = frozenset(), nunjucks.names(text)

    def only_field(self, case: Case) -> None:
        return None

    def render(self, case: Case, show: Callable[[object], str] = as_text) -> str:
        return self._nunjucks.render(self.text, self._nunjucks.variables(case))


@lru_cache(maxsize=2048)
def template(text: str, syntax: Syntax = "plain") -> Template:
    return {"plain": Template, "jinja": JinjaTemplate, "nunjucks": NunjucksTemplate}[syntax](text)


def filled_in(tree: object, case: Case, syntax: Syntax) -> object:
    """Data with the case's fields put into each text. A lone field keeps its type."""
    if isinstance(tree, list):
        return [filled_in(item, case, syntax) for item in tree]
    if isinstance(tree, dict):
        return {key: filled_in(item, case, syntax) for key, item in tree.items()}
    if not isinstance(tree, str):
        return tree
    parsed = template(tree, syntax)
    if not (name := parsed.only_field(case)):
        return parsed.render(case)
    is_unquoted = fold(name) in map(fold, case.unquoted) and isinstance(case[name], str)
    return as_data(Plain(case[name])) if is_unquoted else case[name]
