"""Cases from rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache, partial

from workbench.core.case import DESCRIPTIVE, PRIORITIES, SPLITS, Case, inputs_of
from workbench.core.errors import Place, suggest
from workbench.files.rows import Row
from workbench.graders.base import Context
from workbench.suite.option_files import read_option_of_case
from workbench.suite.spellings import GRADER_FIELDS, case_graders
from workbench.util.lists import listed_values
from workbench.util.values import (
    NO,
    YES,
    Json,
    Plain,
    as_text,
    as_typed,
    digest,
    fold,
    is_blank,
    quote,
)

KNOWN_FIELDS = DESCRIPTIVE | {"input"}
_SETTINGS = {"priority": PRIORITIES, "split": SPLITS, "retired": YES + NO}


def build_cases(
    rows: Iterable[Row], outputs: Collection[str], context: Context, typed_in: str | None = ""
) -> list[Case]:
    """`outputs` holds the folded names of recorded columns, which have no part in an id.

    Rows from any file but `typed_in`, the suite's own, are a table's. With None, all are.
    """
    cases = [build_case(row, context, row.place.file != typed_in) for row in rows]
    seen: dict[str, Case] = {}
    for case in cases:
        if case.id and seen.setdefault(case.id, case) is not case:
            raise case.place.error(
                f"the id {case.id!r} is already used at {seen[case.id].place}. "
                "Give each case its own id, or leave the id out."
            )
    _derive_ids(cases, outputs, set(seen))
    return cases


def build_case(row: Row, context: Context, from_table: bool) -> Case:
    """A case, whose id is empty unless the row gives one."""
    raw, place = {}, row.place
    for key, value in row.fields.items():
        name = fold(key) if fold(key) in KNOWN_FIELDS else key.strip()
        if name in raw:
            raise place.error(f"the field {name!r} is there twice. Keep one of them.")
        raw[name] = value
    if from_table and not raw.keys().isdisjoint(GRADER_FIELDS):
        context = context._replace(read_file=partial(read_option_of_case, context.functions.home))
    graders = case_graders(raw, place, context)
    return Case(
        as_text(raw.get("id")).strip(),
        {name: as_typed(value) for name, value in raw.items()},
        graders,
        _tags(raw),
        _choice(raw, "priority", PRIORITIES, "medium", place),
        _choice(raw, "split", SPLITS, "dev", place),
        _choice(raw, "retired", YES + NO, "no", place) in YES,
        _threshold(raw.get("threshold"), place),
        place,
        from_table,
        tuple(name for name, value in raw.items() if isinstance(value, Plain)),
    )


def misfit_fields(rows: Iterable[Row]) -> list[str]:
    """The columns that have the name of a case's setting, and values that are no typos of its."""
    fits: dict[str, dict[str, bool]] = defaultdict(dict)
    for row in rows:
        for name, value in row.fields.items():
            if fold(name) in _SETTINGS and not is_blank(value):
                if (word := fold(as_text(value)).replace("_", "")) in fits[name]:
                    continue
                fits[name][word] = bool(get_close_matches(word, _SETTINGS[fold(name)], cutoff=0.75))
    return [name for name, words in fits.items() if not all(words.values())]


def _tags(raw: Json) -> tuple[str, ...]:
    tags, category = raw.get("tags"), raw.get("category")
    if tags is None and category is None:
        return ()
    return _split_tags(as_text(tags), as_text(category))


@lru_cache(maxsize=4096)
def _split_tags(*cells: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag for cell in cells for tag in listed_values(cell)))


def _choice(raw: Json, name: str, choices: Sequence[str], default: str, place: Place) -> str:
    value = raw.get(name)
    if is_blank(value):
        return default
    word = fold(as_text(value)).replace("_", "")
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
    if match := re.fullmatch(r"(\d*\.?\d+) ?(%?)", text):
        number = float(match[1]) / (100 if match[2] else 1)
        if number <= 1:
            return number
    raise place.error(f"threshold cannot be {quote(value)}. Give a number from 0 to 1.")


def _derive_ids(cases: list[Case], outputs: Collection[str], taken: set[str]) -> None:
    """Give each case without an id one from its inputs, the same wherever its row stands."""
    alike = defaultdict(list)
    for index, case in enumerate(cases):
        if not case.id:
            inputs = sorted(
                (fold(key), text)
                for key, value in inputs_of(case.fields, outputs).items()
                if (text := as_text(value))
            )
            alike[digest(inputs or case.name)[:12]].append(index)
    for stem, indexes in alike.items():
        if len(indexes) > 1:
            indexes.sort(key=lambda i: (cases[i].name, as_text(cases[i].expected), cases[i].tags))
        count = 1
        for index in indexes:
            while (case_id := stem if count == 1 else f"{stem}-{count}") in taken:
                count += 1
            taken.add(case_id)
            cases[index] = replace(cases[index], id=case_id)
