"""Grading one cell: which graders apply to a case, and how their grades add up."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

from workbench.core.case import AllCases, Case
from workbench.core.cell import Cell, GraderResult, Status, metrics_of
from workbench.core.errors import Cancelled, CannotGrade, Place, suggest
from workbench.core.grade import NO_ANSWER, Grade, is_unanswered
from workbench.core.rating import Rating, majority
from workbench.core.transcript import Transcript, for_graders, spelled, turn_of, visible
from workbench.core.variant import Variant
from workbench.graders.attempt import Attempt, GraderCalls
from workbench.graders.base import Grader
from workbench.graders.text import Exact
from workbench.templating.prompts import transcript_of
from workbench.usercode.calling import located
from workbench.usercode.patterns import extract
from workbench.util.values import encodable, fold, shorten

_NOTES = {"truncated": "cut off at the token limit", "refusal": "refusal"}
_LARGEST_METRIC = 1e150  # whose square is still a number
IMPLIED = Exact.parse({"type": "exact"}, Place())


class Bound(NamedTuple):
    """A grader, with the value that it compares one case's answers with."""

    grader: Grader
    value: Any


def bound_to(case: Case, graders: Sequence[Grader], others: AllCases) -> Sequence[Bound]:
    return tuple(Bound(g, g.bind_among(case, others)) for g in graders if not g.skips(case))


async def grade_cell(
    cell: Cell, graders: Sequence[Bound], variant: Variant, calls: GraderCalls | None = None
) -> Cell:
    """The cell with its reply graded."""
    reply, case, pattern = cell.reply, cell.case, variant.extract
    if reply is None:
        return cell
    try:
        answer = reply.output if pattern is None else extract(pattern, reply.output)
    except TimeoutError as error:
        return cell.failed(str(error))
    transcript = transcript_of(cell, variant)
    attempt = Attempt(answer or "", reply, case, calls, transcript and for_graders(transcript))
    marks, picked = await mark_all(graders, attempt, answer)
    status, score, reason = combine(marks, case.threshold)
    if note := _NOTES.get(reply.finish):
        reason = f"{reason} ({note})" if reason else note
    if picked and pattern is None:
        answer = picked[0]
    return cell.graded(
        status=status, score=score, reason=reason, answer=answer, grader_results=(*marks,)
    )


async def mark_all(
    graders: Sequence[Bound], attempt: Attempt, answer: str | None
) -> tuple[list[GraderResult], list[str | None]]:
    """Each grader's mark, and what their own `extract`s picked out of the answer."""
    marks, picked = [], []
    for grader, value in graders:
        own, seen = answer, attempt
        try:
            if is_aside := bool(grader.of or grader.turn):
                own, seen = _part_for(grader, attempt, answer)
            if own is not None and grader.extract is not None:
                own = extract(grader.extract, own)
                picked += [] if is_aside else [own]
            if own is None and grader.reads_answer:
                marks.append(unanswered(Bound(grader, value)))
                continue
            own = own or ""
            grade = grader.grade(seen if own is seen.answer else seen._replace(answer=own), value)
            marks.append(_mark(grader, grade if isinstance(grade, Grade) else await grade))
        except Cancelled:
            raise
        except Exception as error:
            why = str(error) if isinstance(error, CannotGrade | TimeoutError) else located(error)
            marks.append(_mark_by(grader, "error", None, encodable(why)))
    return marks, picked


def _part_for(grader: Grader, attempt: Attempt, answer: str | None) -> tuple[str | None, Attempt]:
    """What its `turn` and its `of` pick. A turn that never came is no answer."""
    transcript = attempt.transcript or Transcript(attempt.reply)
    if grader.turn:
        if (own := turn_of(transcript, grader.turn)) is None:
            return None, attempt
        transcript, answer = own, own.output
        attempt = attempt._replace(answer=answer, reply=own.reply, transcript=own)
    if grader.of and grader.of in transcript.data:
        if transcript.data[grader.of] is None:
            raise CannotGrade(f"the app gave nothing at {grader.of!r}")
        return grader.spelled(transcript.data[grader.of]), attempt
    if grader.of == "transcript":
        return spelled(visible(transcript)), attempt
    if grader.of not in (None, "output"):
        raise CannotGrade(
            f"there is no data key {grader.of!r}. {suggest(grader.of, transcript.data)}"
        )
    return answer, attempt


def unanswered(bound: Bound) -> GraderResult:
    """No judge was asked, so the mark is a rule's."""
    return replace(_mark(bound.grader, bound.grader.unanswered(bound.value)), by="rule", subject="")


def unfinished(bound: Bound, attempt: Attempt) -> GraderResult:
    """Its mark for a conversation that was stopped, with whatever it can measure of that."""
    grader = bound.grader
    with suppress(CannotGrade):
        answer, seen = _part_for(grader, attempt, attempt.answer)
        if answer is not None:
            grade = grader.unfinished(seen, bound.value)
            return replace(_mark(grader, grade), by="rule", subject="")
    return unanswered(bound)


def failed_outright(cell: Cell, graders: Sequence[Bound], transcript: Transcript) -> Cell:
    """A cell that never came to an answer fails with every grader, and counts in their figures."""
    why = transcript.failure
    attempt = Attempt("", transcript.reply, cell.case, None, for_graders(transcript))
    marks = [unfinished(bound, attempt) for bound in graders]
    marks = [replace(m, reason=why, details={**(m.details or {}), "class": None}) for m in marks]
    return replace(cell, status="fail", score=0.0, reason=why, grader_results=(*marks,))


def _mark(grader: Grader, grade: Grade) -> GraderResult:
    passed, score = grade.passed, float(grade.passed) if grader.binary else grade.score or 0.0
    if grader.negate and not is_unanswered(grade):
        passed, score = not passed, 1 - score
    details = grade.details
    if not grade.passed and grader.failure_class and not is_unanswered(grade):
        details = {**(details or {}), "class": grader.failure_class}
    metrics = None if grade.metrics is None else _finite(grade.metrics)
    return _mark_by(grader, "pass" if passed else "fail", score, grade.reason, details, metrics)


def _mark_by(
    grader: Grader,
    status: Status,
    score: float | None,
    reason: str,
    details: Mapping[str, object] | None = None,
    metrics: Mapping[str, float] | None = None,
) -> GraderResult:
    by: Literal["rule", "judge"] = "rule" if grader.judge is None else "judge"
    subject = grader.rating_subject if by == "judge" else ""
    return GraderResult(
        grader.label,
        status,
        score,
        reason,
        grader.weight,
        by,
        details,
        subject,
        metrics,
        fold(grader.type),
    )


def _finite(metrics: object) -> dict[str, float]:
    if not isinstance(metrics, Mapping):
        raise CannotGrade(
            f"its metrics are {shorten(repr(metrics))}; give a mapping of names to numbers"
        )
    found = {}
    for name, value in metrics.items():
        is_number = isinstance(value, Real | Decimal) or type(value).__name__ == "bool"
        if not (is_number and abs(float(value)) < _LARGEST_METRIC):
            raise CannotGrade(f"its metric {name!r} is {shorten(repr(value))}, not a finite number")
        found[encodable(str(name))] = float(value)
    return found


def overruled(cell: Cell, ratings: list[Rating]) -> Cell:
    """The cell with people's verdict in place of the judges that they rated it under.

    Those stay on show, at weight 0.
    """
    marks, added = list(cell.grader_results), []
    for index, mark in enumerate(cell.grader_results):
        if own := {r.rater: verdict for r in ratings if (verdict := r.verdict_on(mark))}:
            passed, said = majority(own.values()), "; ".join(map(" says ".join, own.items()))
            added.append(_persons(f"review of {mark.grader}", passed, said, mark.weight))
            marks[index] = mark if passed is None else replace(mark, weight=0)
    if whole := [rating for rating in ratings if rating.verdict]:
        passed = majority(rating.verdict for rating in whole)
        said = "; ".join(
            f"{r.rater} says {r.verdict}" + f" ({r.note})" * bool(r.note) for r in whole
        )
        deciding = [r for r in whole if passed is not None and (r.verdict == "pass") == passed]
        replaced = [mark for mark in marks if any(r.is_about(mark) for r in deciding)]
        added.append(_persons("review", passed, said, sum(mark.weight for mark in replaced) or 1))
        marks = [replace(mark, weight=0) if mark in replaced else mark for mark in marks]
    if not any(mark.weight for mark in added):
        return replace(cell, grader_results=(*cell.grader_results, *added))
    status, score, reason = combine([*marks, *added], cell.case.threshold)
    return replace(cell, status=status, score=score, reason=reason, grader_results=(*marks, *added))


def _persons(label: str, passed: bool | None, said: str, weight: float) -> GraderResult:
    if passed is None:
        return GraderResult(label, "ungraded", None, said, 0, "person")
    return GraderResult(label, "pass" if passed else "fail", float(passed), said, weight, "person")


def combine(
    marks: Sequence[GraderResult], threshold: float | None
) -> tuple[Status, float | None, str]:
    """A status, a weighted mean score and a reason. Marks of weight 0 have no say."""
    if len(marks) == 1 and threshold is None and marks[0].weight and marks[0].status != "error":
        return marks[0].status, marks[0].score, marks[0].reason
    counted = [mark for mark in marks if mark.weight]
    if not counted:
        return "ungraded", None, ""
    if broken := [mark for mark in counted if mark.status == "error"]:
        return "error", None, _reasons(broken)
    total = sum((mark.score or 0) * mark.weight for mark in counted)
    score = round(total / sum(mark.weight for mark in counted), 12)
    failed = [mark for mark in counted if mark.status == "fail"]
    if all(mark.reason == NO_ANSWER for mark in counted):
        return "fail", 0.0, NO_ANSWER
    if threshold is None:
        return "fail" if failed else "pass", score, _reasons(failed or counted)
    reason = f"score {score:.2f}, needs {threshold:g}; {_reasons(failed or counted)}"
    return "pass" if score >= threshold else "fail", score, reason


def _reasons(marks: Sequence[GraderResult]) -> str:
    return "; ".join(f"{mark.grader}: {mark.reason}" for mark in marks)


def metric_names_of(graders: Iterable[Grader]) -> list[str]:
    """The names that these graders' metrics would have in one cell."""
    marks = [
        GraderResult(g.label, "pass", 1, "", metrics=dict.fromkeys(g.metric_names, 0))
        for g in graders
    ]
    return list(metrics_of(marks))
