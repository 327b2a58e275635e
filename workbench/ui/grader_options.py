"""A grader's options as the controls of a form."""

from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from workbench.core.errors import InputError, Place
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import GRADERS
from workbench.graders.base import Grader
from workbench.graders.option_help import choice_label, option_help
from workbench.graders.type_help import type_help
from workbench.live.grader_form import Typed
from workbench.util.values import Json, as_text

_PROSE = ("criteria", "reference", "prompt")
_ONE_TO_A_LINE = ("contains.value", "not_contains.value", "label.labels", "set.labels")


def options_of(kind: str, texts: Typed) -> list[Json]:
    """Describe each option: the main ones, then the type's others, then those of every grader."""
    fields = GRADERS[kind].model_fields
    main = [*type_help(kind).main.split(), "name"]
    own = [name for name in fields if name not in Grader.model_fields]
    names = [name for name in dict.fromkeys([*main, *own, *fields]) if name != "type"]
    options = []
    for name in names:
        option = option_help(kind, name)._asdict() | _control(kind, name, texts[name])
        if name == "value" and "criteria" in fields:  # for which it is only another name
            if not texts[name]:
                continue
            option |= option_help(kind, "criteria")._asdict() | {"is_main": True}
        elif name == "criteria" and texts.get("value") and not texts[name]:
            continue
        options.append({"name": name, "is_main": name in main} | option)
    return options


def _control(kind: str, name: str, text: str | bool) -> Json:
    annotation = GRADERS[kind].model_fields[name].annotation
    if isinstance(text, bool):
        return {"control": "check", "value": text}
    if choices := _choices(annotation, text):
        labels = [[choice, choice_label(name, choice)] for choice in choices]
        return {"control": "choice", "value": text, "choices": labels}
    if f"{kind}.{name}" in _ONE_TO_A_LINE and (lines := _as_lines(text)) is not None:
        return {"control": "lines", "value": lines}
    if name in _PROSE:
        return {"control": "prose", "value": text}
    if annotation is Any or name == "extract":
        return {"control": "code", "value": text}
    return {"control": "number" if _is_number(annotation) else "text", "value": text}


def _choices(annotation: object, text: str) -> list[str]:
    if annotation == bool | None:
        return ["", "true", "false"]
    if get_origin(annotation) is not Literal:
        return []
    choices = [as_text(choice) for choice in get_args(annotation)]
    if text == "" and text not in choices:
        return ["", *choices]
    return [choice for choice in choices if choice != "chars" or text == choice]  # an alias


def _is_number(annotation: object) -> bool:
    if get_origin(annotation) in (tuple, list, dict):
        return False
    return annotation in (int, float) or any(map(_is_number, get_args(annotation)))


def _as_lines(text: str) -> str | None:
    """Give a list with an item on each line, or None if it cannot be shown that way."""
    items: object = [text]
    if _looks_like_data(text):
        items = None
        with suppress(InputError):
            items = parse_yaml(text, Place())
    if not isinstance(items, list):
        return None
    if any(not isinstance(item, str) or "\n" in item for item in items):
        return None
    return "\n".join(items)


def text_of_lines(lines: str) -> str:
    """Give the text of an option that was typed with an item on each line.

    >>> text_of_lines("yes, please\\n\\nthanks\\n"), text_of_lines("{{ city }}")
    ("['yes, please', thanks]", '{{ city }}')
    """
    items = [line for line in lines.split("\n") if line.strip()]
    if len(items) > 1 or any(map(_looks_like_data, items)):
        return one_line(items)
    return "".join(items)


def _looks_like_data(text: str) -> bool:
    return text.lstrip().startswith(("[", "{")) and not text.lstrip().startswith("{{")
