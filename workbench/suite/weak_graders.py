"""Graders that cannot give a right number on a suite's own expected values."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.grade import Grade
from workbench.core.reply import Reply
from workbench.graders.answers import accepted, bare, final_answer
from workbench.graders.attempt import Attempt
from workbench.graders.marking import Bound
from workbench.graders.numerals import only_number
from workbench.graders.similarity import Similarity
from workbench.graders.text import Contains, Exact, Regex
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite
from workbench.util.values import as_text, quote

_MOST_TRIED = 150  # different expected values; the shortest are the likeliest to be in others
_PROSE = 12  # words


class Weakness(NamedTuple):
    rule: str
    message: str
    cases: list[str]


def is_prose(text: str) -> bool:
    """Whether it is sentences, which a right answer would put in other words."""
    size = len(text.split()) if text.isascii() else max(len(text.split()), len(text) // 4)
    return size >= _PROSE and any(sign in f"{text} " for sign in (". ", ", ", "。", "，", "? "))


def weaknesses(suite: Suite) -> Iterator[Weakness]:
    """Raises InputError if a grader does not fit a case. No holdout case is quoted."""
    by_grader: dict[str, dict[str, list[tuple[Case, Bound]]]] = {}
    for case in (case for case in suite.cases if not case.retired):
        for bound in graders_for(case, suite):
            grader = bound.grader
            is_textual = isinstance(grader, Contains | Exact | Regex | Similarity)
            counts = (
                grader.weight
                and not (grader.negate or grader.waits or grader.of)
                and case.split == "dev"
            )
            if is_textual and counts and "value" not in grader.spec():
                values = by_grader.setdefault(grader.label, {})
                values.setdefault(as_text(case.expected), []).append((case, bound))
    for label, values in by_grader.items():
        yield from _too_lax(label, values)
        yield from _too_strict(label, values)


def _too_lax(label: str, values: dict[str, list[tuple[Case, Bound]]]) -> Iterator[Weakness]:
    tried = sorted(values, key=len)[:_MOST_TRIED]
    fooled = {}
    for value in tried:
        case, bound = values[value][0]
        if isinstance(bound.grader, Exact) or len(accepted(case.expected)) > 1 or len(value) > 200:
            continue
        others = [other for other in tried if len(other) <= 200 and other.lower() != value.lower()]
        wrong = [*others, *(f"The best answer is {other}" for other in others[:1])]
        wrong += [f"1{value}"] if value.isdecimal() else []
        if answer := next((text for text in wrong if _passes(bound, case, text)), None):
            fooled[value] = answer
    for value, answer in list(fooled.items())[:1]:
        yield Weakness(
            "lax-grader",
            f"{label} cannot tell the answers apart: where {quote(value, 40)} is expected, it "
            f"passes {quote(answer, 60)}. Use `label`, `choice`, `number` or `exact`.",
            [case.id for each in fooled for case, _ in values[each]],
        )


def _too_strict(label: str, values: dict[str, list[tuple[Case, Bound]]]) -> Iterator[Weakness]:
    worked, prose = [], []
    for value, bound_cases in values.items():
        grader, ids = bound_cases[0][1].grader, [case.id for case, _ in bound_cases]
        result = final_answer(value)
        if result is not None and bare(result) != bare(value):
            worked += [] if getattr(grader, "loose", False) else [(result, ids)]
        elif isinstance(grader, Contains | Exact) and is_prose(value) and value[0] not in "[{":
            prose += ids
    if worked:
        better = "`number`" if only_number(worked[0][0]) else "`exact` with `loose: true`"
        yield Weakness(
            "strict-grader",
            f"{label} wants a whole worked solution word for word, so the right answer "
            f"{quote(worked[0][0], 40)} fails. Use {better}, which compares the results.",
            [case_id for _, ids in worked for case_id in ids],
        )
    if prose:
        yield Weakness(
            "strict-grader",
            f"{label} wants whole sentences word for word, so a right answer in other words "
            "fails. Use `judge` or `similarity`.",
            prose,
        )


def _passes(bound: Bound, case: Case, answer: str) -> bool:
    grade = bound.grader.grade(Attempt(answer, Reply(answer), case), bound.value)
    return isinstance(grade, Grade) and grade.passed
