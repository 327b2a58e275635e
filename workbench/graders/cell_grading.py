"""Grading one cell: which graders apply to a case, and how their grades add up."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache, partial
from numbers import Real
from typing import Any, Literal, NamedTuple

from workbench.core.annotation import Annotation, majority
from workbench.core.case import AllCases, Case
from workbench.core.cell import Cell, GraderResult, Status, metrics_of
from workbench.core.errors import Cancelled, CannotGrade, Place, suggest
from workbench.core.grade import NO_ANSWER, Grade, is_unanswered
from workbench.core.transcript import Transcript, spelled, turn_of, visible
from workbench.core.variant import Variant
from workbench.graders.attempt import Attempt, GraderCalls
from workbench.graders.base import Grader
from workbench.graders.text import Exact
from workbench.templating.prompts import earlier_turns, transcript_of
from workbench.usercode.calling import located
from workbench.usercode.patterns import extract
from workbench.util.values import encodable, fold, shorten

_FINISH_NOTES = {"truncated": "cut off at the token limit", "refusal": "refusal"}
_LARGEST_METRIC = 1e150  # whose square is still a number
IMPLIED = Exact.parse({"type": "exact"}, Place())  # grades an `expected` that no other grader reads


class Bound(NamedTuple):
    """A grader, with the value that it compares one case's answers with."""

    grader: Grader
    value: Any


def bind_graders(case: Case, graders: Sequence[Grader], others: AllCases) -> Sequence[Bound]:
    """Pair each grader that applies to the case with the value that it compares with."""
    return tuple(
        Bound(grader, grader.bind_in_suite(case, others))
        for grader in graders
        if not grader.skips(case)
    )


async def grade_cell(
    cell: Cell, graders: Sequence[Bound], variant: Variant, calls: GraderCalls | None = None
) -> Cell:
    """Give the cell with its reply graded."""
    reply = cell.reply
    if reply is None:
        return cell
    answer: str | None = reply.output
    if variant.extract is not None:
        try:
            answer = extract(variant.extract, reply.output)
        except TimeoutError as error:
            return cell.failed(str(error))
    transcript = partial(transcript_of, cell, variant)
    history = earlier_turns(variant, cell.case)
    attempt = Attempt(answer or "", reply, cell.case, calls, transcript, history)
    results, extracted = await run_graders(graders, attempt, answer)
    if extracted and variant.extract is None:
        answer = extracted[0]
    return with_results(cell, results, answer)


def with_results(cell: Cell, results: Sequence[GraderResult], answer: str | None) -> Cell:
    """Give the cell with the grade that these results add up to."""
    status, score, reason = combine(results, cell.case.threshold)
    if note := cell.reply and _FINISH_NOTES.get(cell.reply.finish):
        reason = f"{reason} ({note})" if reason else note
    return cell.graded(
        status=status, score=score, reason=reason, answer=answer, grader_results=tuple(results)
    )


async def run_graders(
    graders: Sequence[Bound], attempt: Attempt, answer: str | None
) -> tuple[list[GraderResult], list[str | None]]:
    """Give each grader's result, and what the graders' own `extract`s picked out of the answer.

    `answer` is None where the variant's `extract` found nothing. A grader that raises an exception
    gets an error as its result.
    """
    results = []
    extracted = []
    for grader, value in graders:
        try:
            text = answer
            grader_attempt = attempt
            reads_other_part = grader.of or grader.turn
            if reads_other_part:
                text, grader_attempt = _part_for(grader, attempt, answer)
            if text is not None and grader.extract is not None:
                text = extract(grader.extract, text)
                if not reads_other_part:
                    extracted.append(text)
            if text is None and grader.reads_answer:
                results.append(unanswered(Bound(grader, value)))
                continue
            text = text or ""
            if text is not grader_attempt.answer:  # most cells are spared this copy
                grader_attempt = grader_attempt._replace(answer=text)
            grade = grader.grade(grader_attempt, value)
            if not isinstance(grade, Grade):
                grade = await grade
            results.append(_result_of_grade(grader, grade))
        except Cancelled:
            raise
        except Exception as error:
            results.append(_result_of_error(grader, error))
    return results, extracted


def _part_for(grader: Grader, attempt: Attempt, answer: str | None) -> tuple[str | None, Attempt]:
    """Give the text that a grader's `turn` and `of` pick, and the attempt as of that turn.

    A turn that never came is no answer, so its text is None.
    """
    transcript = attempt.transcript or Transcript(attempt.reply)
    if grader.turn:
        turn = turn_of(transcript, grader.turn)
        if turn is None:
            return None, attempt
        transcript = turn
        answer = turn.output
        attempt = attempt._replace(answer=answer, reply=turn.reply, make_transcript=lambda: turn)
    if grader.of and grader.of in transcript.data:
        if transcript.data[grader.of] is None:
            raise CannotGrade(f"the app returned None for {grader.of!r}, the key that `of` names")
        return grader.spelled(transcript.data[grader.of]), attempt
    if grader.of == "transcript":
        return spelled(visible(transcript)), attempt
    if grader.of not in (None, "output"):
        raise CannotGrade(
            f"`of` names the key {grader.of!r}, which the variant did not return. "
            + suggest(grader.of, transcript.data)
        )
    return answer, attempt


def unanswered(bound: Bound) -> GraderResult:
    """Give a grader's result for a reply that has no answer."""
    return _result_without_judge(bound.grader, bound.grader.unanswered(bound.value))


def unfinished(bound: Bound, attempt: Attempt) -> GraderResult:
    """Give a grader's result for a stopped conversation, with whatever it can measure of that."""
    grader = bound.grader
    with suppress(CannotGrade):
        answer, grader_attempt = _part_for(grader, attempt, attempt.answer)
        if answer is not None:
            return _result_without_judge(grader, grader.unfinished(grader_attempt, bound.value))
    return unanswered(bound)


def fail_unfinished(cell: Cell, graders: Sequence[Bound], transcript: Transcript) -> Cell:
    """Fail a cell that never came to an answer with every grader, so it counts in their figures."""
    reason = transcript.failure
    attempt = Attempt("", transcript.reply, cell.case, make_transcript=lambda: transcript)
    results = []
    for bound in graders:
        result = unfinished(bound, attempt)
        details = {**(result.details or {}), "class": None}
        results.append(replace(result, reason=reason, details=details))
    return replace(cell, status="fail", score=0.0, reason=reason, grader_results=tuple(results))


def _result_of_grade(grader: Grader, grade: Grade) -> GraderResult:
    """Turn a grade into a result, applying the grader's `binary`, `negate` and failure class."""
    passed = grade.passed
    score = grade.score or 0.0
    if grader.binary:
        score = float(passed)
    if grader.negate and not is_unanswered(grade):
        passed = not passed
        score = 1 - score
    details = grade.details
    if not grade.passed and grader.failure_class and not is_unanswered(grade):
        details = {**(details or {}), "class": grader.failure_class}
    metrics = None
    if grade.metrics is not None:
        metrics = _finite(grade.metrics)
    status: Status = "pass" if passed else "fail"
    return _result(grader, status, score, reason=grade.reason, details=details, metrics=metrics)


def _result_without_judge(grader: Grader, grade: Grade) -> GraderResult:
    """Turn a grade into a result that counts as a rule's, since no judge was asked."""
    return replace(_result_of_grade(grader, grade), by="rule", subject="")


def _result_of_error(grader: Grader, error: Exception) -> GraderResult:
    is_foreseen = isinstance(error, CannotGrade | TimeoutError)
    reason = str(error) if is_foreseen else located(error)
    return _result(grader, "error", score=None, reason=encodable(reason))


# Most cells of a large run get the same few results, which need to exist only once.
_shared_result = lru_cache(maxsize=256, typed=True)(GraderResult)


def _result(
    grader: Grader,
    status: Status,
    score: float | None,
    reason: str,
    details: Mapping[str, object] | None = None,
    metrics: Mapping[str, float] | None = None,
) -> GraderResult:
    by: Literal["rule", "judge"] = "rule"
    subject = ""
    if grader.judge is not None:
        by = "judge"
        subject = grader.rating_subject
    is_plain = details is None and metrics is None
    build = _shared_result if is_plain else GraderResult
    kind = fold(grader.type)
    # By position, since names make the key of a shared result twice as long.
    return build(
        grader.label, status, score, reason, grader.weight, by, details, subject, metrics, kind
    )


def _finite(metrics: object) -> dict[str, float]:
    """Give a grade's metrics as floats. Raises CannotGrade unless each is a finite number."""
    if not isinstance(metrics, Mapping):
        raise CannotGrade(
            f"its metrics are {shorten(repr(metrics))}; give a mapping of names to numbers"
        )
    checked = {}
    for name, value in metrics.items():
        is_number = isinstance(value, Real | Decimal) or type(value).__name__ == "bool"
        if not (is_number and abs(float(value)) < _LARGEST_METRIC):
            raise CannotGrade(f"its metric {name!r} is {shorten(repr(value))}, not a finite number")
        checked[encodable(str(name))] = float(value)
    return checked


def overruled(cell: Cell, ratings: list[Annotation]) -> Cell:
    """Give the cell with people's verdicts in place of those of the judges that they rated.

    The judges' results stay on show, at weight 0. A tie among the people replaces nothing.
    """
    results = []
    reviews = []
    for result in cell.grader_results:
        review = _review_of_result(result, ratings)
        if review is not None:
            reviews.append(review)
            if review.status != "ungraded":
                result = replace(result, weight=0)
        results.append(result)
    if overall_ratings := [rating for rating in ratings if rating.verdict]:
        review, replaced = _review_of_cell(results, overall_ratings)
        reviews.append(review)
        for index, result in enumerate(results):
            if result in replaced:
                results[index] = replace(result, weight=0)
    if not any(review.weight for review in reviews):
        return replace(cell, grader_results=(*cell.grader_results, *reviews))
    results += reviews
    status, score, reason = combine(results, cell.case.threshold)
    return replace(cell, status=status, score=score, reason=reason, grader_results=tuple(results))


def _review_of_result(result: GraderResult, ratings: list[Annotation]) -> GraderResult | None:
    """Give people's verdict on what one grader judged, or None if nobody gave one."""
    verdicts = {}
    for rating in ratings:
        if verdict := rating.verdict_on(result):
            verdicts[rating.rater] = verdict
    if not verdicts:
        return None
    passed = majority(verdicts.values())
    reason = "; ".join(f"{rater} says {verdict}" for rater, verdict in verdicts.items())
    return _review(f"review of {result.grader}", passed, reason, weight=result.weight)


def _review_of_cell(
    results: list[GraderResult], ratings: list[Annotation]
) -> tuple[GraderResult, list[GraderResult]]:
    """Give people's verdict on the whole cell, and the results that it replaces."""
    passed = majority(rating.verdict for rating in ratings)
    deciding = []
    if passed is not None:
        deciding = [rating for rating in ratings if (rating.verdict == "pass") == passed]
    replaced = [result for result in results if any(rating.is_about(result) for rating in deciding)]
    reason = "; ".join(map(_verdict_and_note, ratings))
    weight = sum(result.weight for result in replaced) or 1
    has_judges = any(result.by == "judge" for result in results)
    if has_judges and all(rating.judges == () for rating in ratings):
        # These labels came before any judge. If they counted on top of the judges, outputs that
        # nobody has read would meet a lower bar, and a mere rewording would look like a gain.
        weight = 0
    return _review("review", passed, reason, weight=weight), replaced


def _verdict_and_note(rating: Annotation) -> str:
    text = f"{rating.rater} says {rating.verdict}"
    if rating.note:
        text += f" ({rating.note})"
    return text


def _review(label: str, passed: bool | None, reason: str, weight: float) -> GraderResult:
    """Make the result that holds people's verdict. `passed` is None for a tie."""
    if passed is None:
        return GraderResult(label, "ungraded", None, reason=reason, weight=0, by="person")
    status: Status = "pass" if passed else "fail"
    return GraderResult(label, status, float(passed), reason=reason, weight=weight, by="person")


def combine(
    results: Sequence[GraderResult], threshold: float | None
) -> tuple[Status, float | None, str]:
    """Add results up to a status, a weighted mean score and a reason.

    With a threshold, the mean must reach it. Without one, every result must pass. Results of
    weight 0 have no say.
    """
    if len(results) == 1 and threshold is None:
        only = results[0]
        if only.weight and only.status != "error":
            return only.status, only.score, only.reason
    counted = [result for result in results if result.weight]
    if not counted:
        return "ungraded", None, ""
    failed = []
    points = []
    weights = []
    for result in counted:
        if result.status == "error":
            return "error", None, _reasons([each for each in counted if each.status == "error"])
        if result.status == "fail":
            failed.append(result)
        points.append((result.score or 0) * result.weight)
        weights.append(result.weight)
    if {result.reason for result in counted} == {NO_ANSWER}:
        return "fail", 0.0, NO_ANSWER
    score = round(sum(points) / sum(weights), 12)
    reason = _reasons(failed or counted)
    passed = not failed
    if threshold is not None:
        passed = score >= threshold
        reason = f"score {score:.2f}, needs {threshold:g}; {reason}"
    status: Status = "pass" if passed else "fail"
    return status, score, reason


def _reasons(results: Sequence[GraderResult]) -> str:
    return "; ".join([f"{result.grader}: {result.reason}" for result in results])


def metric_names_of(graders: Iterable[Grader]) -> list[str]:
    """List the names that these graders' metrics would have in one cell."""
    placeholders = []
    for grader in graders:
        zeros = dict.fromkeys(grader.metric_names, 0)
        placeholders.append(GraderResult(grader.label, "pass", 1, reason="", metrics=zeros))
    return list(metrics_of(placeholders))
