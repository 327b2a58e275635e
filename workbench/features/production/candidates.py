"""Finds the bad answers in a log or a table, as candidates for new cases."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.case import Case, inputs_of
from workbench.core.errors import Place
from workbench.features.production.masking import masked
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, as_number, as_text, digest, fold, is_blank, quote

_KEYS = {"input", "output", "feedback", "judge_score", "score"}
_NEGATIVE = {
    "down",
    "thumbs_down",
    "negative",
    "bad",
    "dislike",
    "no",
    "false",
    "fail",
    "👎",
    "差评",
}


class Candidate(NamedTuple):
    id: str
    fields: Json  # the inputs, masked
    output: str
    why: str
    expected: str = ""  # as a model drafted it


def table_entries(source: object, columns: Mapping[str, str]) -> Iterator[Json]:
    for fields, place in case_rows(source, columns, Path(), _KEYS, Place()):
        entry = {fold(name): value for name, value in fields.items()}
        if "input" not in entry:
            raise place.error("there is no column `input`. Say which one it is with `columns`.")
        score = entry.get("judge_score", entry.get("score"))
        entry["judge_score"] = as_number(score)
        if entry["judge_score"] is None and not is_blank(score):
            raise place.error(f"the score {quote(score)} is not a number. Correct it, or empty it.")
        yield entry


def candidates(entries: Iterable[Mapping[str, Any]], suite: Suite, below: float) -> list[Candidate]:
    """Each input once, and none that the suite has already, masked or not."""
    outputs = recorded_fields(suite)
    known = {case.id for case in suite.cases}
    for case in suite.cases:
        known.add(_id(masked(inputs_of(case.fields, outputs))))
    found = []
    for entry in entries:
        feedback, score = entry.get("feedback"), entry.get("judge_score")
        if _is_negative(feedback):
            why = f"feedback {as_text(feedback)}"
        elif score is not None and score < below:
            why = f"score {score:g}"
        else:
            continue
        given = (
            entry["fields"]
            if isinstance(entry.get("fields"), dict)
            else {"input": entry.get("input")}
        )
        fields = masked(inputs_of(given, outputs))
        if not all(map(is_blank, fields.values())) and (key := _id(fields)) not in known:
            known.add(key)
            found.append(Candidate(key, fields, masked(as_text(entry.get("output"))), why))
    return found


def _id(fields: Mapping[str, object]) -> str:
    return "mined-" + digest(Case("", fields).input.casefold().split())[:10]


def _is_negative(feedback: object) -> bool:
    if feedback is None:
        return False
    number = as_number(feedback)
    return fold(as_text(feedback)) in _NEGATIVE if number is None else number <= 0
