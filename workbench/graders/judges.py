"""Graders that ask a model for a verdict, a score, or a score on each dimension of a rubric."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, model_validator

from workbench.core.errors import CannotGrade, InputError, Place
from workbench.core.grade import Grade
from workbench.core.model import Model
from workbench.core.options import Fraction, Options
from workbench.core.prices import total_cost
from workbench.graders import judging
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Typed, as_list
from workbench.graders.judge_base import Brief, JudgeGrader
from workbench.graders.judging import Ruling, Schema
from workbench.util.values import Json, as_data, fold


class _Vote(NamedTuple):
    passed: bool
    reason: str


class Points(NamedTuple):
    """What a judge's scores come to, on the judge's own scale."""

    total: float
    by_dimension: dict[str, float]
    reason: str


class JudgeVerdict(JudgeGrader):
    """Passes when a judge says that the answer meets your criteria.

    The judge needs something to go by: `criteria`, a `prompt`, a `reference` or the case's
    `expected`.

    Example:
        {type: judge, criteria: "It is polite, and promises no date.", votes: 3}
    """

    votes: Annotated[int, Field(ge=1, le=99)] = Field(
        default=1,
        description=(
            "How many times to ask the judge. The majority decides, so the number must be odd. "
            "Each vote is one call."
        ),
        examples=[3],
    )
    threshold: Fraction | None = Field(
        default=None,
        description=(
            "Also ask the judge for a score from 0 to 1, and pass when the score is at least "
            "this. By default the judge's verdict decides."
        ),
        examples=[0.7],
    )

    task: ClassVar[str] = "You check a model's output. It passes only if it meets the criteria."

    @model_validator(mode="after")
    def _no_ties(self) -> Self:
        if self.votes % 2 == 0:
            raise ValueError("an even number of `votes` can tie. Make it odd.")
        return self

    @property
    def self_contained(self) -> bool:
        return False

    @property
    def models(self) -> list[Model]:
        return [self.judge.model] * self.votes

    def shape(self) -> Schema:
        properties = {"verdict": judging.choice("pass", "fail")}
        if self.threshold is not None:
            properties["score"] = judging.number(0, 1)
        return judging.reasoned(**properties)

    async def grade(self, attempt: Attempt, value: Brief) -> Grade:
        rulings = []
        errors = []
        for sample in range(self.votes):
            try:
                rulings.append(await self.ask(attempt, value, sample))
            except CannotGrade as error:
                errors.append(error)
        votes = [self._vote(ruling.answer) for ruling in rulings]
        passes = sum(vote.passed for vote in votes)
        fails = len(votes) - passes
        if max(passes, fails) * 2 <= self.votes:  # the lost votes would have decided
            raise errors[0]
        passed = passes > fails
        reason = next(vote.reason for vote in votes if vote.passed == passed)
        if self.votes > 1:
            reason = f"{passes} of {self.votes} votes pass: {reason}"
        details = _details(rulings, split=passes > 0 and fails > 0)
        return Grade(passed, passes / len(votes), reason, details=details)

    def _vote(self, answer: Mapping[str, Any]) -> _Vote:
        if self.threshold is None:
            return _Vote(answer["verdict"] == "pass", answer["reason"])
        passed = answer["score"] >= self.threshold
        return _Vote(passed, answer["reason"] + _disagreement(answer, passed))


def _scale(value: object) -> Any:
    """Read a scale's two ends. [1, 5], "1-5" and 5 are the same. Other lone numbers start at 0."""
    if not isinstance(value, str | int | float):
        return value
    ends = re.findall(r"\d+(?:\.\d+)?", str(value))
    if len(ends) != 1:
        return ends
    [high] = ends
    low = 1 if high == "5" else 0
    return low, high


class JudgeScore(JudgeGrader):
    """Passes when a judge's score for the answer reaches `threshold`.

    The grader's score is the judge's score, converted to the range from 0 to 1.

    Example:
        {type: judge_score, criteria: "Is it helpful?", scale: [1, 5], threshold: 4}
    """

    scale: Annotated[tuple[float, float], BeforeValidator(_scale)] = Field(
        default=(0, 10),
        description="The lowest and the highest score that the judge may give.",
        examples=[[1, 5]],
    )
    threshold: float | None = Field(
        default=None,
        description=(
            "The lowest score that passes, on the `scale`. By default it is about 70% of the way "
            "up: 7 on a scale of 0 to 10, and 4 on a scale of 1 to 5."
        ),
        examples=[8],
    )
    examples: Typed = Field(
        default=None,
        description=(
            "Graded answers that show the judge how to decide. Each has an `output`, a `reason` "
            "and a `score`. It may also have an `input` and a `reference`."
        ),
        examples=[[{"output": "Not my problem.", "reason": "It is rude.", "score": 1}]],
    )

    task: ClassVar[str] = "You score a model's output for how well it answers the input."

    @model_validator(mode="after")
    def _on_the_scale(self) -> Self:
        low, high = self.scale
        if low >= high:
            raise ValueError(
                f"`scale` runs from {low:g} to {high:g}. Put the lowest score first, as in [1, 5]."
            )
        if not low <= self.needed <= high:
            raise ValueError(
                f"the `threshold` of {self.needed:g} is outside the `scale`, which runs from "
                f"{low:g} to {high:g}. Give a score on that scale."
            )
        return self

    @property
    def needed(self) -> float:
        """The score that passes. By default it is 70% up the scale, rounded up on a wide one."""
        if self.threshold is not None:
            return self.threshold
        low, high = self.scale
        default = round(low + 0.7 * (high - low), 9)
        if high - low >= 3:
            return math.ceil(default)
        return default

    def guidance(self) -> str:
        low, high = self.scale
        return f"\n\nScores run from {low:g} (worst) to {high:g} (best)."

    def shape(self) -> Schema:
        return judging.reasoned(score=judging.number(*self.scale))

    async def grade(self, attempt: Attempt, value: Brief) -> Grade:
        ruling = await self.ask(attempt, value)
        points = self.points(ruling.answer)
        low, high = self.scale
        passed = points.total >= self.needed
        share = (points.total - low) / (high - low)
        reason = f"{points.total:.3g} of {high:g}, needs {self.needed:g}: {points.reason}"
        reason += _disagreement(ruling.answer, passed)
        details = _details([ruling], points=points.total, dimensions=points.by_dimension)
        return Grade(passed, share, reason, details=details)

    def points(self, answer: Mapping[str, Any]) -> Points:
        return Points(answer["score"], {self.label: answer["score"]}, answer["reason"])


class Dimension(Options):
    """One aspect of an answer that a rubric scores."""

    name: str = Field(
        description="What the quality is called.",
        examples=["facts"],
    )
    description: str = Field(
        default="",
        description="What the judge should look for.",
        examples=["Nothing in it is false."],
    )
    weight: NonNegativeFloat = Field(
        default=1,
        description="How much this quality counts in the mean score.",
        examples=[3],
    )


class JudgeRubric(JudgeScore):
    """Passes when a judge's scores for several qualities reach `threshold` on average.

    The judge scores each of the `dimensions` in one call. The grader then computes their weighted
    mean.

    Example:
        type: judge_rubric
        dimensions:
          facts: {weight: 3, description: Nothing in it is false.}
          tone: It is warm.
    """

    dimensions: Any = Field(
        description=(
            "The qualities to score. Map each name to its description, or to `{description, "
            "weight}`. A plain list of names works too."
        ),
        examples=[{"facts": "Nothing in it is false.", "tone": "It is warm."}],
    )
    examples: Typed = Field(
        default=None,
        description=(
            "Graded answers that show the judge how to decide. Each has an `output`, and a "
            "`{reason, score}` under the name of every dimension. It may also have an `input` and "
            "a `reference`."
        ),
        examples=[[{"output": "Not my problem.", "facts": {"score": 9}, "tone": {"score": 1}}]],
    )

    task: ClassVar[str] = "You score a model's output on each dimension, apart from the others."
    from_files: ClassVar[Mapping[str, bool]] = {**JudgeScore.from_files, "dimensions": True}

    _dimensions: list[Dimension]

    def prepare(self, place: Place, context: Context) -> None:
        self._dimensions = _parse_dimensions(self.dimensions)
        names = {fold(dimension.name) for dimension in self._dimensions}
        if len(names) < len(self._dimensions):
            raise InputError("two of the `dimensions` have the same name. Rename one.")
        if not any(dimension.weight for dimension in self._dimensions):
            raise InputError("`dimensions` needs at least one dimension with a weight above 0.")
        super().prepare(place, context)

    def guidance(self) -> str:
        text = "\n\nDimensions:"
        for dimension in self._dimensions:
            text += f"\n- {dimension.name}: {dimension.description}".removesuffix(": ")
        return text + super().guidance()

    def shape(self) -> Schema:
        one_score = super().shape()
        return judging.record({dimension.name: one_score for dimension in self._dimensions})

    def points(self, answer: Mapping[str, Any]) -> Points:
        dimensions = self._dimensions
        scores = {dimension.name: answer[dimension.name]["score"] for dimension in dimensions}
        weighted_sum = sum(scores[dimension.name] * dimension.weight for dimension in dimensions)
        mean = weighted_sum / sum(dimension.weight for dimension in dimensions)
        reasons = [f"{name} {score:g} ({answer[name]['reason']})" for name, score in scores.items()]
        return Points(round(mean, 9), scores, "; ".join(reasons))


def _parse_dimensions(option: object) -> list[Dimension]:
    """Read `dimensions`: a mapping by name, a list of names or of mappings, or one name."""
    data = as_data(option)
    if isinstance(data, dict):
        data = [{"name": name, **_dimension_keys(value)} for name, value in data.items()]
    dimensions = []
    for item in as_list(data):
        keys = {"name": item} if isinstance(item, str) else item
        dimensions.append(Dimension.parse(keys, Place()))
    return dimensions


def _dimension_keys(value: object) -> Json:
    """Read what a dimension's name maps to: its keys, or only its description or its weight."""
    if value is None:
        return {}
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"description": value}
    return {"weight": value}


def _details(rulings: list[Ruling], **others: object) -> Json:
    return {"cost": total_cost(ruling.cost for ruling in rulings), **others}


def _disagreement(answer: Mapping[str, object], passed: bool) -> str:
    """Give a note for the reason, if the judge's verdict goes against its own score."""
    verdict = fold(str(answer.get("verdict")))
    opposite = "fail" if passed else "pass"
    if verdict != opposite:
        return ""
    return f" (the judge also said {verdict}, which disagrees; the threshold decides)"
