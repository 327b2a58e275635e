"""Finds the bad answers in a log or a table, as candidates for new cases."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.case import Case, inputs_of
from workbench.core.errors import Place
from workbench.features.production.logged_inputs import history_field, logged_inputs
from workbench.features.production.masking import masked
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, as_number, as_text, data_in, digest, fold, is_blank, quote

_COLUMNS = {"input", "output", "feedback", "judge_score", "score"}
_NEGATIVE_FEEDBACK = {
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
    """A possible new case, which a person has yet to confirm."""

    id: str
    fields: Json  # the inputs, masked
    output: str
    why: str  # what made it a candidate, such as "feedback down"
    expected: str = ""  # as a model drafted it


def table_entries(source: object, columns: Mapping[str, str]) -> Iterator[Json]:
    """Read a table's rows as if they were a log's entries."""
    for fields, place in case_rows(source, columns, Path(), wanted=_COLUMNS, place=Place()):
        entry = {fold(name): value for name, value in fields.items()}
        if "input" not in entry:
            raise place.error(
                "there is no column `input`. Say which one it is, with `--column NAME=input` "
                "or, in Python, with `columns`."
            )
        score = entry.get("judge_score", entry.get("score"))
        entry["judge_score"] = as_number(score)
        if entry["judge_score"] is None and not is_blank(score):
            raise place.error(f"the score {quote(score)} is not a number. Correct it, or empty it.")
        yield entry


def find_candidates(
    entries: Iterable[Mapping[str, Any]], suite: Suite, below: float
) -> list[Candidate]:
    """Give each input that failed once, unless the suite has it already, masked or not."""
    output_fields = recorded_fields(suite)
    known_ids = {case.id for case in suite.cases}
    in_suite = _KnownInputs(suite)
    candidates = []
    for entry in entries:
        why = sign_of_failure(entry, below)
        if why is None:
            continue
        fields = masked(inputs_of(logged_inputs(entry, suite), output_fields))
        if all(map(is_blank, fields.values())):
            continue
        candidate_id = _candidate_id(fields)
        if candidate_id not in known_ids and not in_suite.has(fields):
            known_ids.add(candidate_id)
            output = masked(as_text(entry.get("output")))
            candidates.append(Candidate(candidate_id, fields, output=output, why=why))
    return candidates


class _KnownInputs:
    """The inputs of a suite's cases. A case may have more fields than a log does."""

    def __init__(self, suite: Suite) -> None:
        self._cases = [Case(case.id, masked(inputs_of(case.fields))) for case in suite.cases]
        self._history = history_field(suite)
        self._by_names: dict[tuple[str, ...], set[tuple[str, ...]]] = {}

    def has(self, fields: Json) -> bool:
        """Whether some case has these values, and the same earlier turns or none."""
        names = tuple(sorted({*fields, self._history}))
        if names not in self._by_names:
            self._by_names[names] = {_values(case, names) for case in self._cases}
        return _values(Case("", fields), names) in self._by_names[names]


def _values(case: Case, names: Iterable[str]) -> tuple[str, ...]:
    """Give these fields' texts, with letter case and spacing evened out."""
    values = [case.input if name == "input" else case.get(name) for name in names]
    return tuple(map(_evened, values))


def _evened(value: object) -> str:
    data = data_in(value)
    if data == []:
        return ""
    return " ".join(as_text(data if isinstance(data, list | dict) else value).casefold().split())


def sign_of_failure(entry: Mapping[str, Any], below: float) -> str | None:
    feedback = entry.get("feedback")
    if is_negative(feedback):
        return f"{entry.get('feedback_name', 'feedback')} {as_text(feedback)}"
    score = entry.get("judge_score")
    if score is not None and score < below:
        return f"score {score:g}"
    return None


def _candidate_id(fields: Mapping[str, object]) -> str:
    """Give the same id to inputs that differ only in letter case and spacing."""
    words = Case("", fields).input.casefold().split()
    if "input" in fields:  # or else those words are of every field already
        others = {name: _evened(value) for name, value in fields.items() if name != "input"}
        words += [f"{name}: {text}" for name, text in sorted(others.items()) if text]
    return "mined-" + digest(words)[:10]


def is_negative(feedback: object) -> bool:
    if feedback is None:
        return False
    number = as_number(feedback)
    if number is not None:
        return number <= 0
    return fold(as_text(feedback)) in _NEGATIVE_FEEDBACK
