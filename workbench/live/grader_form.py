"""A grader as the texts of a form, and back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import GRADERS, build_grader
from workbench.graders.base import Grader
from workbench.graders.marking import IMPLIED, bound_to
from workbench.suite.graders import context_of
from workbench.suite.hashes import described
from workbench.suite.suite import Suite
from workbench.usercode.calling import function_name
from workbench.util.values import Json, as_text, digest

_TAKE_LISTS = {"contains", "not_contains", "exact", "label", "choice", "number", "similarity"}
_TAKE_LISTS |= {"trajectory", "retrieval"}
_TAKE_DATA = {"arguments", "dimensions", "examples", "model", "graders", "compare", "unordered"}
_TAKE_DATA |= {"labels", "attach"}
_OF_JSON = {"fields", "json_equals", "json_schema", "tool_call"}

Typed = Mapping[str, str | bool]


def keyed(suite: Suite) -> dict[str, Grader]:
    """The suite's graders, each under a key that lasts while its options do."""
    found: dict[str, Grader] = {}
    for grader in (IMPLIED,) if suite.graders is None else suite.graders:
        key = digest(described([grader]))[:8]
        while key in found:
            key += "+"
        found[key] = grader
    return found


def texts_of(spec: Json) -> dict[str, str | bool]:
    """What the form shows for each option of a grader with these keys."""
    texts: dict[str, str | bool] = {}
    for name, field in GRADERS[spec["type"]].model_fields.items():
        value = spec.get(name, None if field.is_required() else field.default)
        if field.annotation is bool:
            texts[name] = bool(value)
        elif isinstance(value, list) and _takes_data(spec["type"], name):
            texts[name] = one_line(value)  # in which 10.00 keeps its spelling
        elif isinstance(value, tuple) and name != "scale":
            texts[name] = ", ".join(value)
        else:
            texts[name] = function_name(value) if callable(value) else as_text(value)
    return texts


def grader_from(
    base: Json, typed: Typed, suite: Suite, cases: Sequence[Case]
) -> Grader | dict[str, str]:
    """The grader, or else what is wrong, under the option at fault if there is one."""

    def build(own: Typed) -> Grader:
        spec = base | {name: _value(base["type"], name, text) for name, text in own.items()}
        grader = build_grader(
            {k: v for k, v in spec.items() if v != ""}, Place(), context_of(suite)
        )
        for case in cases:
            bound_to(case, [grader], suite._all_cases)
        return grader

    try:
        return build(typed)
    except InputError as error:
        for name in reversed([*typed]):
            with suppress(InputError):
                build({other: text for other, text in typed.items() if other != name})
                return {name: str(error)}
        return {next(reversed([*typed]), ""): str(error)}


def _takes_data(kind: str, name: str) -> bool:
    return name in _TAKE_DATA or (name == "value" and kind in _TAKE_LISTS)


def _value(kind: str, name: str, text: str | bool) -> object:
    if not isinstance(text, str):
        return text
    starts = "[" if name == "value" and kind in _TAKE_LISTS else "[{"
    is_data = _takes_data(kind, name) or (name == "value" and kind in _OF_JSON)
    if is_data and text.strip().startswith(tuple(starts)) and not text.strip().startswith("{{"):
        return parse_yaml(text, Place())
    return text
