"""The options of a multiple-choice case, however its data set lays them out."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_uppercase
from typing import Any, NamedTuple

from workbench.util.values import as_text, data_in, fold, is_blank

LETTERED = "lettered_choices"  # the name under which templates get them
CHOICE_FIELDS = ("choices", "options")

# The name of a column that holds one option: `a`, `option_b` or `ending0`.
_COLUMN = re.compile(r"([a-j])|(?:option|choice|answer|ans|ending|sol|opt?)_?([a-j]|\d)")
# The letter before an option in a text: `(A) `, `A. `, `A) ` or `A: `.
_IN_TEXT = re.compile(r"(?:^|(?<=\s))(?:\(([A-Z])\)|([A-Z])[.):])\s")
_COLUMN_SERIES = ("abcdefghij", "0123456789", "123456789")
_SEPARATOR = re.compile(r"[;|\n]")


class Choice(NamedTuple):
    """One option of a multiple-choice question."""

    letter: str
    text: str
    key: str = ""  # what the data set calls it


def choice_fields(fields: Mapping[str, object]) -> list[str]:
    """The field that lists the options, or the columns that hold one each, in order."""
    for name in fields:
        if fold(name) in CHOICE_FIELDS:
            return [name]
    columns = {}  # by the letter or digit that ends the name
    for name in fields:
        if match := _COLUMN.fullmatch(fold(name)):
            columns[match[1] or match[2]] = name
    endings = "".join(sorted(columns))
    if len(columns) > 1 and any(series.startswith(endings) for series in _COLUMN_SERIES):
        return [columns[ending] for ending in endings]
    return []


def choices_of(fields: Mapping[str, object]) -> list[Choice]:
    """The options that a case's fields hold, lettered from A.

    >>> [choice[:2] for choice in choices_of({"choices": ["red", "blue"]})]
    [('A', 'red'), ('B', 'blue')]
    """
    names = choice_fields(fields)
    if len(names) != 1:
        return _from_columns([as_text(fields[name]) for name in names])
    value = data_in(fields[names[0]])
    if isinstance(value, str):
        return choices_in(value) or _from_separated_text(value)
    if isinstance(value, dict):
        return _from_mapping(value)
    if isinstance(value, list):
        return _from_list(value)
    return []


def choices_in(text: str) -> list[Choice]:
    """The options that already have letters in a text. The last series from A counts.

    >>> [choice.text for choice in choices_in("Which?\\n(A) one\\n(B) two\\nAnswer:")]
    ['one', 'two']
    """
    markers: list[re.Match[str]] = []
    for marker in _IN_TEXT.finditer(text):
        letter = marker[1] or marker[2]
        if letter == "A":
            markers = [marker]
        elif markers and ord(letter) == ord("A") + len(markers):
            markers.append(marker)
    if len(markers) < 2:
        return []
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    options = []
    for marker, end in zip(markers, ends, strict=True):
        first_line = text[marker.end() : end].partition("\n")[0]
        options.append(("", first_line))
    return _with_letters(options)


def lettered(choices: list[Choice]) -> str:
    """The options as text, one a line, each after its letter."""
    return "\n".join(f"{choice.letter}. {choice.text}" for choice in choices)


def _from_columns(texts: list[str]) -> list[Choice]:
    """Make an option of each column. An empty column is left out, and uses up its letter."""
    pairs = zip(ascii_uppercase, texts, strict=False)
    return [Choice(letter, text.strip()) for letter, text in pairs if not is_blank(text)]


def _from_separated_text(text: str) -> list[Choice]:
    """Split a text at semicolons, bars and line breaks, or at commas if it has none of those."""
    parts = _SEPARATOR.split(text)
    if len(parts) == 1:
        parts = text.split(",")
    if len(parts) == 1:
        return []
    return _with_letters([("", part) for part in parts])


def _from_mapping(options: dict[Any, Any]) -> list[Choice]:
    """Read `{"text": [...], "label": [...]}`, or else a mapping from each key to its text."""
    texts = options.get("text")
    if not isinstance(texts, list):
        return _with_letters(options.items())
    keys = options.get("label") or [""] * len(texts)
    return _with_letters(zip(keys, texts, strict=False))


def _from_list(items: list[Any]) -> list[Choice]:
    """Read a list of texts, which may start with their letters, or of `{"label", "text"}`."""
    options = []
    for item in items:
        if isinstance(item, dict):
            options.append((item.get("label"), item.get("text", item)))
        else:
            options.append(("", item))
    already_lettered = choices_in("\n".join(as_text(text) for _, text in options))
    if len(already_lettered) == len(options):
        return already_lettered
    return _with_letters(options)


def _with_letters(keys_and_texts: Iterable[tuple[Any, Any]]) -> list[Choice]:
    return [
        Choice(letter, as_text(text).strip(), as_text(key))
        for letter, (key, text) in zip(ascii_uppercase, keys_and_texts, strict=False)
    ]
