"""Cases from rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any

from workbench.core.case import DESCRIPTIVE, PRIORITIES, SPLITS, Case, inputs_of
from workbench.core.errors import Place, suggest
from workbench.files.rows import Row
from workbench.graders.base import Context
from workbench.suite.option_files import read_option_of_case
from workbench.suite.spellings import GRADER_FIELDS, take_case_graders
from workbench.util.instances import as_typed_data
from workbench.util.lists import listed_values
from workbench.util.values import (
    NO,
    YES,
    Json,
    Plain,
    as_text,
    digest,
    fold,
    is_blank,
    quote,
)

KNOWN_FIELDS = DESCRIPTIVE | {"input"}
_SETTINGS = {"priority": PRIORITIES, "split": SPLITS, "retired": YES + NO}
_NUMBER_OR_PERCENTAGE = re.compile(r"(\d*\.?\d+) ?(%?)")


def build_cases(
    rows: Iterable[Row], outputs: Collection[str], context: Context, typed_in: str | None = ""
) -> list[Case]:
    """Build a case from each row, and give each an id.

    `outputs` holds the folded names of recorded columns, which have no part in an id.
    Rows from any file but `typed_in`, the suite's own, are a table's. With None, all are.
    """
    cases = [build_case(row, context, from_table=row.place.file != typed_in) for row in rows]
    by_id: dict[str, Case] = {}
    for case in cases:
        if case.id in by_id:
            raise case.place.error(
                f"the id {case.id!r} is already used at {by_id[case.id].place}. "
                "Give each case its own id, or leave the id out."
            )
        if case.id:
            by_id[case.id] = case
    _derive_ids(cases, outputs, taken=set(by_id))
    return cases


def build_case(row: Row, context: Context, from_table: bool) -> Case:
    """Build a case, whose id is empty unless the row gives one."""
    place = row.place
    raw = {}
    for key, value in row.fields.items():
        name = fold(key)
        if name not in KNOWN_FIELDS:
            name = key.strip()
        if name in raw:
            raise place.error(f"the field {name!r} is there twice. Keep one of them.")
        raw[name] = value
    if from_table and not raw.keys().isdisjoint(GRADER_FIELDS):
        context = context._replace(read_file=partial(read_option_of_case, context.functions.home))
    graders = take_case_graders(raw, place, context)
    fields = {name: field_data(value, name, place) for name, value in raw.items()}
    return Case(
        id=as_text(fields.get("id")).strip(),
        fields=fields,
        graders=graders,
        tags=_tags(raw),
        priority=_setting(raw, "priority", place, default="medium"),
        split=_setting(raw, "split", place, default="dev"),
        retired=_setting(raw, "retired", place, default="no") in YES,
        threshold=_threshold(raw.get("threshold"), place),
        place=place,
        from_table=from_table,
        unquoted=tuple(name for name, value in raw.items() if isinstance(value, Plain)),
    )


def field_data(value: object, name: str, place: Place) -> Any:
    """Give a field's value as a case holds it. A Pydantic instance becomes its JSON data."""
    try:
        return as_typed_data(value)
    except ValueError as error:
        raise place.error(f"{name} cannot be written as JSON: {error}. Give plain data.") from None


def folded_field_names(cases: Iterable[Case]) -> set[str]:
    """Give the folded name of each field that any of the cases has."""
    names: set[str] = set()
    for case in cases:
        names.update(case.fields)
    return {fold(name) for name in names}


def misnamed_setting_columns(rows: Iterable[Row]) -> list[str]:
    """List the columns that are named like a case's setting, but mean something else.

    Such a column has a value that is neither one of the setting's choices nor a typo of one.
    """
    words_by_column: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for name, value in row.fields.items():
            if fold(name) in _SETTINGS and not is_blank(value):
                words_by_column[name].add(_as_word(value))
    misfits = []
    for name, words in words_by_column.items():
        choices = _SETTINGS[fold(name)]
        if not all(get_close_matches(word, choices, cutoff=0.75) for word in words):
            misfits.append(name)
    return misfits


def _as_word(value: object) -> str:
    return fold(as_text(value)).replace("_", "")


def _tags(raw: Json) -> tuple[str, ...]:
    tags = raw.get("tags")
    category = raw.get("category")
    if tags is None and category is None:
        return ()
    return _split_tags(as_text(tags), as_text(category))


@lru_cache(maxsize=4096)
def _split_tags(tags: str, category: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*listed_values(tags), *listed_values(category)]))


def _setting(raw: Json, name: str, place: Place, *, default: str) -> str:
    """Read a field that must hold one of the choices in `_SETTINGS`."""
    value = raw.get(name)
    if is_blank(value):
        return default
    word = _as_word(value)
    choices = _SETTINGS[name]
    if word not in choices:
        raise place.error(
            f"{name} cannot be {quote(value)}. {suggest(word, choices)} If the column means "
            f"something else, rename it with `columns: {{{name}: other_{name}}}`."
        )
    return word


def _threshold(value: object, place: Place) -> float | None:
    if is_blank(value):
        return None
    text = as_text(value).strip().replace(",", ".")
    if match := _NUMBER_OR_PERCENTAGE.fullmatch(text):
        digits, percent_sign = match.groups()
        number = float(digits)
        if percent_sign:
            number /= 100
        if number <= 1:
            return number
    raise place.error(f"threshold cannot be {quote(value)}. Give a number from 0 to 1.")


def _derive_ids(cases: list[Case], outputs: Collection[str], taken: set[str]) -> None:
    """Give each case without an id one from its inputs, the same wherever its row stands.

    Cases with the same inputs are told apart by a number: `3f2a`, `3f2a-2`, `3f2a-3`.
    """
    indexes_by_hash = defaultdict(list)
    for index, case in enumerate(cases):
        if not case.id:
            indexes_by_hash[hash_of_inputs(case, outputs)].append(index)
    for input_hash, indexes in indexes_by_hash.items():
        if len(indexes) > 1:
            indexes.sort(key=lambda index: _order_among_twins(cases[index]))
        case_id = input_hash
        number = 1
        for index in indexes:
            while case_id in taken:
                number += 1
                case_id = f"{input_hash}-{number}"
            taken.add(case_id)
            cases[index] = replace(cases[index], id=case_id)


def hash_of_inputs(case: Case, outputs: Collection[str]) -> str:
    inputs = []
    for name, value in inputs_of(case.fields, outputs).items():
        if text := as_text(value):
            inputs.append((fold(name), text))
    return digest(sorted(inputs) or case.name)[:12]


def _order_among_twins(case: Case) -> tuple[str, str, tuple[str, ...]]:
    return case.name, as_text(case.expected), case.tags
