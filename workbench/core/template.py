"""Prompt templates: `{{ name }}` and `{name}`, or sandboxed Jinja on request."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from workbench.core.case import Case
from workbench.core.errors import InputError, describe, suggest
from workbench.core.values import as_text

Syntax = Literal["plain", "jinja", "nunjucks"]

_NAME = r"[^\W\d](?:[\w .-]{0,98}\w)?"
_FIELD = re.compile(rf"\{{\{{\s{{0,20}}({_NAME})\s{{0,20}}\}}\}}|\{{({_NAME})\}}")


class Template:
    """Text with case fields in it. Everything else is literal, and values are never expanded.

    >>> Template('Sort {item} as {"bin": {id}}').render(Case("a", {"item": "{{ jar }}"}))
    'Sort {{ jar }} as {"bin": {id}}'
    """

    def __init__(self, text: str) -> None:
        self.text = text
        found = _FIELD.findall(text)
        self.required = frozenset(double for double, _ in found if double)
        self.optional = frozenset(single for _, single in found if single)

    def only_field(self, case: Case) -> str | None:
        """The field's name, if the template is one field and nothing else."""
        match = _FIELD.fullmatch(self.text)
        return name if match and (name := match[1] or match[2]) in case else None

    def render(self, case: Case, show: Callable[[Any], str] = as_text) -> str:
        if not self.required and not self.optional:
            return self.text

        def fill(match: re.Match[str]) -> str:
            name = match[1] or match[2]
            if name in case:
                return show(case[name])
            if match[1]:
                raise InputError(
                    f"the template uses {name!r}, which case {case.id!r} does not have. "
                    + suggest(name, case.fields)
                )
            return match[0]

        return _FIELD.sub(fill, self.text)


class JinjaTemplate(Template):
    """A template in sandboxed Jinja, where using an undefined name is an error."""

    def __init__(self, text: str) -> None:
        from jinja2 import StrictUndefined, TemplateSyntaxError, meta
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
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

    def render(self, case: Case, show: Callable[[Any], str] = as_text) -> str:
        values = {name: case[name] for name in self._names if name in case}
        if show is not as_text:
            values = {k: show(v) if isinstance(v, str) else v for k, v in values.items()}
        try:
            return self._compiled.render({k: "" if v is None else v for k, v in values.items()})
        except Exception as error:
            raise InputError(
                f"the template fails on case {case.id!r}: {describe(error)}. "
                f"That case has the fields: {', '.join(case.fields)}."
            ) from None


class NunjucksTemplate(Template):
    """A template from promptfoo, where a missing name prints nothing."""

    def __init__(self, text: str) -> None:
        from workbench.core import nunjucks

        self.text, self._nunjucks = text, nunjucks
        self.required, self.optional = frozenset(), nunjucks.names(text)

    def only_field(self, case: Case) -> None:
        return None

    def render(self, case: Case, show: Callable[[Any], str] = as_text) -> str:
        return self._nunjucks.render(self.text, self._nunjucks.variables(case))


@lru_cache(maxsize=2048)
def template(text: str, syntax: Syntax = "plain") -> Template:
    return {"plain": Template, "jinja": JinjaTemplate, "nunjucks": NunjucksTemplate}[syntax](text)
