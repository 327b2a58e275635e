"""A grader as the texts of a form, and back."""

from collections.abc import Mapping, Sequence

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import GRADERS, build_grader
from workbench.graders.base import Grader
from workbench.graders.cell_grading import IMPLIED, bind_graders
from workbench.graders.type_help import type_help
from workbench.live.draft import Draft, GraderForm
from workbench.suite.graders import context_of
from workbench.suite.hashes import described
from workbench.suite.models import NO_JUDGE
from workbench.suite.suite import Suite
from workbench.usercode.calling import function_name
from workbench.util.values import Json, as_text, digest, json_data

# The types of grader whose `value` may be a list, and those whose `value` may be any JSON.
_LIST_GRADERS = {
    "contains",
    "not_contains",
    "exact",
    "label",
    "choice",
    "number",
    "similarity",
    "trajectory",
    "retrieval",
}
_JSON_GRADERS = {"fields", "json_equals", "json_schema", "tool_call"}
# The options that may be a list or a mapping, in any type of grader.
_DATA_OPTIONS = {
    "arguments",
    "dimensions",
    "examples",
    "model",
    "graders",
    "compare",
    "unordered",
    "labels",
    "attach",
    "config",
}

Typed = Mapping[str, str | bool]  # what is in a form's controls, by option


def keyed(suite: Suite) -> dict[str, Grader]:
    """Give the suite's graders, each under a key that lasts while its options do."""
    graders = (IMPLIED,) if suite.graders is None else suite.graders
    by_key: dict[str, Grader] = {}
    for grader in graders:
        key = digest(described([grader]))[:8]
        while key in by_key:
            key += "+"
        by_key[key] = grader
    return by_key


def alike_graders(form: GraderForm, draft: Draft, saved: Suite) -> list[str]:
    """List the keys of the saved graders that a form's own may have become."""
    alike = []
    for key, grader in keyed(saved).items():
        is_alike = grader.type == form.base["type"] and grader.name == form.base.get("name")
        if is_alike and key not in draft.graders:
            alike.append(key)
    return alike


def storable(spec: Json) -> Json:
    """Give a grader's options as JSON data, with names in place of functions."""
    options = dict(spec)
    for name, value in spec.items():
        if callable(value):
            options[name] = function_name(value)
    return dict(json_data(options))


def texts_of(spec: Json) -> dict[str, str | bool]:
    """Give what the form shows for each option of the grader that a spec describes."""
    texts: dict[str, str | bool] = {}
    for name, field in GRADERS[spec["type"]].model_fields.items():
        default = None if field.is_required() else field.default
        value = spec.get(name, default)
        if field.annotation is bool:
            texts[name] = bool(value)
        elif isinstance(value, list) and _takes_data(spec["type"], name):
            texts[name] = one_line(value)  # in which 10.00 keeps its spelling
        elif isinstance(value, tuple) and name == "scale":
            texts[name] = f"[{value[0]:g}, {value[1]:g}]"
        elif isinstance(value, tuple):
            texts[name] = ", ".join(value)
        elif isinstance(value, float):
            texts[name] = as_text(value).removesuffix(".0")
        elif callable(value):
            texts[name] = function_name(value)
        else:
            texts[name] = as_text(value)
    return texts


def grader_from(
    base: Json, typed: Typed, suite: Suite, cases: Sequence[Case]
) -> Grader | dict[str, str]:
    """Build a grader that fits these cases, or give what is wrong under the option at fault."""

    def build(options: Typed) -> Grader:
        spec = base | {name: _value(base["type"], name, text) for name, text in options.items()}
        filled = {name: value for name, value in spec.items() if value != ""}
        grader = build_grader(filled, Place(), context_of(suite))
        for case in cases:
            bind_graders(case, [grader], suite._all_cases)
        return grader

    def problem_without(name: str) -> str:
        try:
            build({other: text for other, text in typed.items() if other != name})
        except InputError as error:
            return str(error)
        return ""

    try:
        return build(typed)
    except InputError as error:
        problem = str(error)
    without = {name: problem_without(name) for name in reversed(list(typed))}
    return {_option_at_fault(base["type"], problem, without): problem}


def _option_at_fault(kind: str, problem: str, without: Mapping[str, str]) -> str:
    """Find the option to mark. `without` has the problem that is left without each typed option.

    It is the first without which there is no problem, or else another problem. If nothing that
    was typed matters, the grader's first option has yet to be filled in.
    """
    if NO_JUDGE in problem:
        return "model"
    mending = [name for name, left in without.items() if not left]
    # These two change only what a message calls the grader.
    changing = [
        name for name, left in without.items() if left != problem and name not in ("name", "negate")
    ]
    return next(iter([*mending, *changing, *type_help(kind).main.split()]), "")


def _takes_data(kind: str, name: str) -> bool:
    return name in _DATA_OPTIONS or (name == "value" and kind in _LIST_GRADERS)


def _value(kind: str, name: str, text: str | bool) -> object:
    """Read a typed option: as YAML if it is a list or mapping that the option takes."""
    if isinstance(text, str) and _is_typed_as_data(kind, name, text.strip()):
        return parse_yaml(text, Place())
    return text


def _is_typed_as_data(kind: str, name: str, text: str) -> bool:
    if name == "value" and kind in _LIST_GRADERS:
        return text.startswith("[")
    if name in _DATA_OPTIONS or (name == "value" and kind in _JSON_GRADERS):
        is_template = text.startswith("{{")
        return text.startswith(("[", "{")) and not is_template
    return False
