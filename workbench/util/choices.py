"""The options of a multiple-choice case, however its data set lays them out."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any, NamedTuple

from workbench.util.values import as_text, data_in, fold, is_blank

LETTERED = "lettered_choices"  # the name under which templates get them
CHOICE_FIELDS = ("choices", "options")

_COLUMN = re.compile(r"([a-j])|(?:option|choice|answer|ans|ending|sol|opt?)_?([a-j]|\d)")
_IN_TEXT = re.compile(r"(?:^|(?<=\s))(?:\(([A-Z])\)|([A-Z])[.):])\s")


class Choice(NamedTuple):
    letter: str
    text: str
    key: str = ""  # what the data set calls it


def choice_fields(fields: Mapping[str, object]) -> list[str]:
    """The field that lists the options, or the columns that hold one each, in order."""
    if listed := [name for name in fields if fold(name) in CHOICE_FIELDS]:
        return listed[:1]
    marks = {m[1] or m[2]: name for name in fields if (m := _COLUMN.fullmatch(fold(name)))}
    in_order = "".join(sorted(marks))
    follow_on = any(run.startswith(in_order) for run in ("abcdefghij", "0123456789", "123456789"))
    return [marks[mark] for mark in in_order] if len(marks) > 1 and follow_on else []


def choices_of(fields: Mapping[str, object]) -> list[Choice]:
    """
    >>> [choice[:2] for choice in choices_of({"choices": ["red", "blue"]})]
    [('A', 'red'), ('B', 'blue')]
    """
    names = choice_fields(fields)
    if len(names) != 1:
        pairs = zip(ascii_uppercase, (as_text(fields[name]) for name in names), strict=False)
        return [Choice(letter, text.strip()) for letter, text in pairs if not is_blank(text)]
    value = data_in(fields[names[0]])
    if isinstance(value, str):
        parts = re.split(r"[;|\n]", value) if re.search(r"[;|\n]", value) else value.split(",")
        return choices_in(value) or (_listed([("", p) for p in parts]) if len(parts) > 1 else [])
    if isinstance(value, dict) and isinstance(texts := value.get("text"), list):
        return _listed([*zip(value.get("label") or [""] * len(texts), texts, strict=False)])
    if isinstance(value, dict):
        return _listed(list(value.items()))
    items = value if isinstance(value, list) else []
    keyed = [(i.get("label"), i.get("text", i)) if isinstance(i, dict) else ("", i) for i in items]
    own = choices_in("\n".join(as_text(text) for _, text in keyed))
    return own if len(own) == len(keyed) else _listed(keyed)


def choices_in(text: str) -> list[Choice]:
    """The options that a text letters itself.

    >>> [choice.text for choice in choices_in("Which?\\n(A) one\\n(B) two\\nAnswer:")]
    ['one', 'two']
    """
    marks: list[re.Match[str]] = []
    for mark in _IN_TEXT.finditer(text):
        letter = mark[1] or mark[2]
        if letter == "A":
            marks = [mark]
        elif marks and ord(letter) == ord("A") + len(marks):
            marks.append(mark)
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    texts = [text[m.end() : end].partition("\n")[0] for m, end in zip(marks, ends, strict=False)]
    return _listed([("", each) for each in texts]) if len(marks) > 1 else []


def lettered(choices: list[Choice]) -> str:
    return "\n".join(f"{choice.letter}. {choice.text}" for choice in choices)


def _listed(items: list[tuple[Any, Any]]) -> list[Choice]:
    return [
        Choice(letter, as_text(text).strip(), as_text(key))
        for letter, (key, text) in zip(ascii_uppercase, items, strict=False)
    ]
