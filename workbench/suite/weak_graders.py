"""Graders that cannot give a right number on a suite's own expected values."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.grade import Grade
from workbench.core.reply import Reply
from workbench.graders.answers import accepted, bare, final_answer
from workbench.graders.attempt import Attempt
from workbench.graders.base import Grader
from workbench.graders.cell_grading import Bound
from workbench.graders.numerals import only_number
from workbench.graders.similarity import Similarity
from workbench.graders.text import Contains, Exact, Regex
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite
from workbench.util.values import as_text, quote

_MOST_TRIED = 150  # different expected values; the shortest are the likeliest to be in others
_LONGEST_TRIED = 200  # characters
_PROSE_WORDS = 12  # the fewest that count as prose
_PROSE_PUNCTUATION = (". ", ", ", "。", "，", "? ")


class Weakness(NamedTuple):
    """A way in which a grader would mislead, with the ids of the cases where it would."""

    rule: str
    message: str
    cases: list[str]


class _SameExpected(NamedTuple):
    """The cases that have the same grader and the same expected value."""

    first_case: Case
    bound: Bound  # the grader, as the first case has it
    case_ids: list[str]


_ByExpected = dict[str, _SameExpected]


def is_prose(text: str) -> bool:
    """Tell whether a text is sentences, which a right answer would put in other words."""
    words = len(text.split())
    if not text.isascii():  # its script may have no spaces
        words = max(words, len(text) // 4)
    return words >= _PROSE_WORDS and any(sign in f"{text} " for sign in _PROSE_PUNCTUATION)


def weaknesses(suite: Suite) -> Iterator[Weakness]:
    """Find the graders that are too lax or too strict. No holdout case is quoted.

    Raises InputError if a grader does not fit a case.
    """
    by_label: dict[str, _ByExpected] = {}
    for case in suite.cases:
        if case.retired:
            continue
        for bound in graders_for(case, suite):
            if case.split == "dev" and _compares_text_with_expected(bound.grader):
                groups = by_label.setdefault(bound.grader.label, {})
                group = groups.setdefault(as_text(case.expected), _SameExpected(case, bound, []))
                group.case_ids.append(case.id)
    for label, groups in by_label.items():
        yield from _too_lax(label, groups)
        yield from _too_strict(label, groups)


def _compares_text_with_expected(grader: Grader) -> bool:
    """Tell whether a grader counts, and plainly compares the output with the case's `expected`."""
    if not isinstance(grader, Contains | Exact | Regex | Similarity):
        return False
    if not grader.weight or grader.negate or grader.waits or grader.of:
        return False
    return "value" not in grader.spec()


def _too_lax(label: str, groups: _ByExpected) -> Iterator[Weakness]:
    shortest = sorted(groups, key=len)[:_MOST_TRIED]
    tried = [expected for expected in shortest if len(expected) <= _LONGEST_TRIED]
    wrongly_passed = {}  # an answer, by the expected value
    for expected in tried:
        if answer := _wrong_answer_that_passes(expected, groups[expected], tried):
            wrongly_passed[expected] = answer
    if not wrongly_passed:
        return
    case_ids = []
    for expected in wrongly_passed:
        case_ids.extend(groups[expected].case_ids)
    expected, answer = next(iter(wrongly_passed.items()))
    yield Weakness(
        "lax-grader",
        f"The grader {label} cannot tell the answers apart: where {quote(expected, 40)} is "
        f"expected, it passes {quote(answer, 60)}. Use `label`, `choice`, `number` or `exact`.",
        case_ids,
    )


def _wrong_answer_that_passes(
    expected: str, group: _SameExpected, all_expected: list[str]
) -> str | None:
    """Try other cases' expected values as answers, and a longer number that holds this one."""
    case = group.first_case
    if isinstance(group.bound.grader, Exact) or len(accepted(case.expected)) > 1:
        return None
    wrong_answers = [other for other in all_expected if other.lower() != expected.lower()]
    if wrong_answers:
        wrong_answers.append(f"The best answer is {wrong_answers[0]}")
    if expected.isdecimal():
        wrong_answers.append(f"1{expected}")
    for answer in wrong_answers:
        if _passes(group.bound, case, answer):
            return answer
    return None


def _too_strict(label: str, groups: _ByExpected) -> Iterator[Weakness]:
    results = []  # of the expected values that are worked solutions
    solution_ids = []
    prose_ids = []
    for expected, group in groups.items():
        grader = group.bound.grader
        result = final_answer(expected)
        if result is not None and bare(result) != bare(expected):
            if not getattr(grader, "loose", False):
                results.append(result)
                solution_ids.extend(group.case_ids)
        elif isinstance(grader, Contains | Exact):
            is_json = expected.startswith(("[", "{"))
            if is_prose(expected) and not is_json:
                prose_ids.extend(group.case_ids)
    if results:
        better = "`number`" if only_number(results[0]) else "`exact` with `loose: true`"
        yield Weakness(
            "strict-grader",
            f"The grader {label} wants a whole worked solution word for word, so the right answer "
            f"{quote(results[0], 40)} fails. Use {better}, which compares the results.",
            solution_ids,
        )
    if prose_ids:
        yield Weakness(
            "strict-grader",
            f"The grader {label} wants whole sentences word for word, so a right answer in other "
            "words fails. Use `judge` or `similarity`.",
            prose_ids,
        )


def _passes(bound: Bound, case: Case, answer: str) -> bool:
    grade = bound.grader.grade(Attempt(answer, Reply(answer), case), bound.value)
    return isinstance(grade, Grade) and grade.passed
