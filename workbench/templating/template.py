"""Prompt templates: `{{ name }}` and `{name}`, or sandboxed Jinja on request."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, describe, suggest
from workbench.util.values import Json, Plain, as_data, as_text, fold

if TYPE_CHECKING:  # `workbench.runtime` imports this module, and has no package but ours
    from workbench.core.variant import Syntax

_FIELD = re.compile(
    r"""
      \{\{ (?P<padded> \s{0,20} (?P<double>[^{}\n]{1,200}?) \s{0,20} ) \}\}  # {{ name }}
    | \{ (?P<single>[^{}"\s][^{}"\n]{0,199}) \}                             # {name}
    """,
    re.VERBOSE,
)
# What stands in double braces is code if it starts with a quote, `#` or `/`, has a quote before
# a colon, has a quote or a bracket after one, or has no letter or digit.
_CODE = re.compile(r"""^["'#/]|["']\s*:|:\s*["'\[]|^\W*$""")
_CODE_PUNCTUATION = re.compile(r"[:=,\\]")
_ABSENT = object()


class _Gap(NamedTuple):
    """Braces that may name a field, with the literal text before them."""

    before: str
    name: str
    match: re.Match[str]


class Template:
    """Text with case fields in it. Everything else is literal, and values are never expanded.

    >>> Template('Sort {item} as {"bin": {id}}').render(Case("a", {"item": "{{ jar }}"}))
    'Sort {{ jar }} as {"bin": {id}}'
    """

    is_literal = False  # whether it surely gives its own text for every case

    def __init__(self, text: str) -> None:
        self.text = text
        matches = list(_FIELD.finditer(text))
        names = frozenset(filter(None, map(_name, matches)))
        # A case must have a required field. An optional one that it lacks stays as it was typed.
        self.required = frozenset(match["double"] for match in matches if _is_required(match))
        self.optional = names - self.required
        self._gaps: list[_Gap] = []
        end = 0
        for match in matches:
            if name := _name(match):
                self._gaps.append(_Gap(text[end : match.start()], name, match))
                end = match.end()
        self._ending = text[end:]
        self.is_literal = not self._gaps

    def only_field(self, case: Case) -> str | None:
        """Give the field's name, if the template is one field of the case and nothing else."""
        match = _FIELD.fullmatch(self.text)
        if match is None:
            return None
        name = _name(match)
        if name and name in case:
            return name
        return None

    def render(self, case: Case, show: Callable[[object], str] = as_text) -> str:
        """Fill in the case's fields. `show` turns a field's value into text."""
        text = ""
        for before, name, match in self._gaps:
            value = case.get(name, _ABSENT)
            if value is not _ABSENT:
                text += before + show(value)
            elif _is_required(match):
                raise _missing_field(name, case)
            else:
                text += before + match[0]
        return text + self._ending


def _missing_field(name: object, case: Case) -> InputError:
    problem = f"case {case.id!r} does not have" if case.id else "was not given"
    return InputError(f"the template uses {name!r}, which {problem}. {suggest(name, case.fields)}")


def _name(match: re.Match[str]) -> str | None:
    """Give the name in the braces, if it can be one.

    In single braces a name needs a letter, so that a regex's {2} is never a field.
    """
    if name := match["double"]:
        return name
    name = match["single"]
    if name == name.strip() and any(map(str.isalpha, name)):
        return name
    return None


def _is_required(match: re.Match[str]) -> bool:
    """Tell whether the braces surely name a field.

    Double braces do, unless they hold what looks like JSON, LaTeX or other code.
    """
    name = match["double"]
    if not name or _CODE.search(name):
        return False
    is_spaced = match["padded"] != name
    if is_spaced:
        return True
    return any(map(str.isalpha, name)) and not _CODE_PUNCTUATION.search(name)


class _DictPrintedAsJson(dict[str, object]):
    def __str__(self) -> str:
        return as_text(self)


class _ListPrintedAsJson(list[object]):
    def __str__(self) -> str:
        return as_text(self)


def _printing_json(value: object) -> object:
    """Wrap a value, so that Jinja's filters print its lists and mappings as JSON too."""
    if isinstance(value, dict):
        return _DictPrintedAsJson({key: _printing_json(item) for key, item in value.items()})
    if isinstance(value, list):
        return _ListPrintedAsJson(map(_printing_json, value))
    return value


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
        values: Json = {}
        if "case" in self._names:
            values["case"] = dict(case.fields)
        for name in self._names:
            if name in case:
                values[name] = case[name]
        for name, value in values.items():
            if value is None:
                values[name] = ""
            elif isinstance(value, str):
                values[name] = show(value)
        try:
            return self._compiled.render(
                {name: _printing_json(value) for name, value in values.items()}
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

        self.text = text
        self.required = frozenset()
        self.optional = nunjucks.names(text)
        self._nunjucks = nunjucks

    def only_field(self, case: Case) -> None:
        return None

    def render(self, case: Case, show: Callable[[object], str] = as_text) -> str:
        return self._nunjucks.render(self.text, self._nunjucks.variables(case))


@lru_cache(maxsize=2048)
def template(text: str, syntax: Syntax = "plain") -> Template:
    """Parse a template. Raises InputError if it is not valid in that syntax."""
    classes = {"plain": Template, "jinja": JinjaTemplate, "nunjucks": NunjucksTemplate}
    return classes[syntax](text)


def filled_in(tree: object, case: Case, syntax: Syntax) -> object:
    """Put the case's fields into each text of some data. A lone field keeps its type."""
    if isinstance(tree, list):
        return [filled_in(item, case, syntax) for item in tree]
    if isinstance(tree, dict):
        return {key: filled_in(item, case, syntax) for key, item in tree.items()}
    if not isinstance(tree, str):
        return tree
    parsed = template(tree, syntax)
    name = parsed.only_field(case)
    if not name:
        return parsed.render(case)
    value = case[name]
    if isinstance(value, str) and fold(name) in map(fold, case.unquoted):
        return as_data(Plain(value))  # YAML may mean a number or a boolean
    return value
