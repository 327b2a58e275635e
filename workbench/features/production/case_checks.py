"""The check of a case that is being confirmed, in the form, in a sheet or in Python."""

import difflib
from collections.abc import Mapping
from contextlib import suppress

from workbench.conversations.turns import is_conversation, turns_in
from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError, suggest
from workbench.graders.labels import ExpectedLabels, OfLabels, words
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, as_number, as_text, is_blank, quote

_LONGEST_LABEL = 40
_MISTYPED = 0.8  # how alike two texts are, from 0 to 1, if one is likely a slip for the other


class FieldError(InputError):
    """A fault in one field of a case."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def check_case(row: Json, suite: Suite) -> list[str]:
    """Give a warning for each label that is new. Raises FieldError if the row is no case."""
    case = Case(row["id"], row)
    if name := _emptied_field(inputs_of(row, recorded_fields(suite)), suite):
        raise FieldError(name, f"the {name} is empty. Write what was asked, or skip this one.")
    if case.expected is None:
        raise FieldError("expected", "a case needs an expected answer. Write one, then confirm.")
    warnings = []
    for label in _new_labels(case, suite):
        hint = suggest(label, known_labels(suite) or _near_answers(label, suite))
        warnings.append(f"No case or grader has the label {quote(label)}. {hint}")
    return warnings


def known_labels(suite: Suite) -> list[str]:
    """List the labels of a classifier's suite. Any other suite has none."""
    return suite._all_cases.once("known labels", lambda: _labels_of(suite))


def _labels_of(suite: Suite) -> list[str]:
    for grader in _label_graders(suite):
        for case in suite.cases:
            with suppress(InputError):
                bound = grader.bind_in_suite(case, suite._all_cases)
                if not isinstance(bound, ExpectedLabels):  # its answers are lettered options
                    return []
                return list(bound.labels.known.values())
    answers = _expected_texts(suite)
    distinct = list(dict.fromkeys(answers))
    are_few = 2 * len(distinct) <= len(answers)
    return distinct if are_few and all(map(_could_be_label, distinct)) else []


def _new_labels(case: Case, suite: Suite) -> list[str]:
    graders = _label_graders(suite)
    if not graders:
        expected = as_text(case.expected)
        return [expected] if _is_new_label(expected, suite) else []
    new = []
    for grader in graders:
        if grader.skips(case):
            continue
        try:
            bound = grader.bind_in_suite(case, suite._all_cases)
        except InputError as error:  # as for a label that is not among the grader's `labels`
            problem = str(error).partition(f" on case {case.id!r}: ")[2] or str(error)
            raise FieldError(
                "expected", problem.replace("its `labels`", "the grader's labels")
            ) from None
        if isinstance(bound, ExpectedLabels):
            new += bound.new
    return list(dict.fromkeys(new))


def _is_new_label(expected: str, suite: Suite) -> bool:
    """Without a grader of labels, tell from what the other cases expect."""
    if any(as_text(case.expected) == expected for case in suite.cases):
        return False
    return bool(known_labels(suite) or _near_answers(expected, suite))


def _near_answers(expected: str, suite: Suite) -> list[str]:
    answers = set(filter(_could_be_label, _expected_texts(suite)))
    return difflib.get_close_matches(expected, answers, cutoff=_MISTYPED)


def _expected_texts(suite: Suite) -> list[str]:
    """List what the cases expect. The holdout's answers are never offered."""
    cases = [case for case in suite.cases if case.split != "holdout"]
    return [as_text(case.expected) for case in cases if case.expected is not None]


def _could_be_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and len(words(text)) <= 4 and as_number(text) is None


def _label_graders(suite: Suite) -> list[OfLabels]:
    parts = [part for grader in suite.graders or () for part in grader.parts]
    return [part for part in parts if isinstance(part, OfLabels) and part.reads_expected]


def _emptied_field(inputs: Mapping[str, object], suite: Suite) -> str | None:
    """Name the field that should hold the question, if it does not."""
    blank = [name for name, value in inputs.items() if _says_nothing(value)]
    if len(blank) == len(inputs):
        return next(iter(blank), "input")
    if any(_last_user_turn(value) for value in inputs.values()):
        return None
    for name in blank:
        if name != "input" and not _says_nothing(inputs.get("input")):
            continue
        if not any(_says_nothing(case.get(name)) for case in suite.cases):
            return name
    return None


def _says_nothing(value: object) -> bool:
    return is_blank(value) or value == [] or _last_user_turn(value) == ""


def _last_user_turn(value: object) -> str | None:
    """Give the text that a conversation ends with, or None unless that is the user's."""
    if is_conversation(value):
        with suppress(InputError):
            last = turns_in(value)[-1]
            return last.content.strip() if last.role == "user" else None
    return None
