"""Graders that are made of other graders, and the one that stands in for a missing check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from workbench.core.case import AllCases, Case
from workbench.core.cell import GraderResult, details_of, metrics_of
from workbench.core.errors import CannotGrade, InputError, Place
from workbench.core.grade import Grade, no_answer
from workbench.core.model import Model
from workbench.core.options import Fraction
from workbench.core.prices import total_cost
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader
from workbench.graders.cell_grading import (
    Bound,
    bind_graders,
    combine,
    metric_names_of,
    run_graders,
    unanswered,
    unfinished,
)
from workbench.graders.judging import Judge
from workbench.util.values import digest


class Composite(Grader):
    """A grader that is made of others."""

    _members: tuple[Grader, ...]

    @property
    def judge(self) -> Judge | None:
        return next((member.judge for member in self._members if member.judge), None)

    @property
    def rating_subject(self) -> str:
        return f"{self.type}:{digest([member.rating_subject for member in self._members])[:8]}"

    @property
    def models(self) -> list[Model]:
        models: list[Model] = []
        for member in self._members:
            models += member.models
        return models

    @property
    def waits(self) -> bool:
        return any(member.waits for member in self._members)

    @property
    def reads_env(self) -> bool:
        return any(member.reads_env for member in self._members)

    @property
    def sends_files(self) -> bool:
        return any(member.sends_files for member in self._members)

    @property
    def parts(self) -> tuple[Grader, ...]:
        parts: list[Grader] = [self]
        for member in self._members:
            parts += member.parts
        return tuple(parts)

    def unused(self) -> Iterator[str]:
        for member in self._members:
            yield from member.unused()

    def workings(self) -> Iterator[tuple[str, str]]:
        for member in self._members:
            yield from member.workings()


class Group(Composite):
    """Passes when all of the graders in it pass.

    Use it to make several graders count as one. Its score is the weighted mean of their scores.
    With a `threshold`, that mean decides instead.

    Example:
        type: group
        graders: [json_valid, {type: length, max: 200}]
        threshold: 0.5
    """

    graders: Any = Field(
        description="The graders in the group, written like the suite's `graders`.",
        examples=[["json_valid", {"type": "length", "max": 200}]],
    )
    threshold: Fraction | None = Field(
        default=None,
        description=(
            "The lowest weighted mean score that passes, from 0 to 1. By default every grader "
            "must pass."
        ),
        examples=[0.5],
    )

    @property
    def reads_expected(self) -> bool:
        return any(member.reads_expected for member in self._members)

    @property
    def metric_names(self) -> tuple[str, ...]:
        return tuple(metric_names_of(self._members))

    def unanswered(self, value: Sequence[Bound]) -> Grade:
        return _no_answer_to([unanswered(bound) for bound in value])

    def unfinished(self, attempt: Attempt, value: Sequence[Bound]) -> Grade:
        return _no_answer_to([unfinished(bound, attempt) for bound in value])

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        self._members = context.build(self.graders, Place(path="graders"), context)
        if not any(member.weight for member in self._members):
            raise InputError("a group needs a grader with a weight above 0. Add one.")

    def skips(self, case: Case) -> bool:
        return all(member.skips(case) for member in self._members if member.weight)

    def bind_in_suite(self, case: Case, others: AllCases) -> Sequence[Bound]:
        return bind_graders(case, self._members, others)

    async def grade(self, attempt: Attempt, value: Sequence[Bound]) -> Grade:
        results, _ = await run_graders(value, attempt, attempt.answer)
        status, score, reason = combine(results, self.threshold)
        if status == "error":
            raise CannotGrade(reason)
        details = dict(details_of(results))
        if self.judge:
            costs = [result.detail("cost") for result in results if result.by == "judge"]
            details["cost"] = total_cost(costs)
        metrics = metrics_of(results) or None
        return Grade(status == "pass", score, f"({reason})", details=details, metrics=metrics)


def _no_answer_to(results: Sequence[GraderResult]) -> Grade:
    """The grade of a missing answer, with the metrics and details that the members gave it."""
    grade = no_answer(metrics=metrics_of(results) or None)
    return replace(grade, details={**details_of(results), **(grade.details or {})})


class Unsupported(Grader):
    """Never passes: it makes every cell an error.

    Importing a promptfoo suite puts this grader in place of a check that cannot be imported, so
    that no case passes without the check. Replace it with a grader that does the same job, or
    remove it.

    Example:
        {type: unsupported, value: the JavaScript check was not imported}
    """

    value: str = Field(
        default="a check is missing",
        description="What is missing. Each cell's error shows this text.",
        examples=["the JavaScript check was not imported"],
    )

    def grade(self, attempt: Attempt, value: None) -> Grade:
        raise CannotGrade(f"{self.value}. Replace this grader, or remove it.")
