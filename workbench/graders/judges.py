"""Graders that ask a model."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, model_validator

from workbench.core.attach import Attach
from workbench.core.attachments import Attachment
from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError, Place
from workbench.core.grade import Grade
from workbench.core.model import Model
from workbench.core.options import Fraction, Options
from workbench.core.prices import total_cost
from workbench.core.trace import Step, spans_of
from workbench.core.transcript import Transcript, lead_up
from workbench.graders import judging
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, check_texts
from workbench.graders.judging import Judge, Ruling, Schema, Unusable
from workbench.templating.template import template
from workbench.util.values import NO, YES, Json, as_data, as_text, digest, fold


class Brief(NamedTuple):
    """What a judge is told about one case."""

    task: str
    reference: str
    attachments: tuple[Attachment, ...] = ()


class _Judged(Grader):
    criteria: Typed = None
    value: Typed = None  # another name for `criteria`
    reference: Typed = None
    prompt: Typed = None
    examples: Typed = None
    model: Any = None
    attach: Typed = None  # true, or the fields whose files the judge is to see

    task: ClassVar[str]
    from_files: ClassVar[Mapping[str, bool]] = {
        **dict.fromkeys(("criteria", "value", "reference", "prompt"), False),
        "examples": True,
    }

    _judge: Judge
    _attach: Attach | None = None
    _examples: list[tuple[dict[str, str], Json]]

    @property
    def judge(self) -> Judge:
        return self._judge

    @property
    def rating_subject(self) -> str:
        about = ("criteria", "value", "reference", "prompt", "dimensions", "negate", "of", "turn")
        asked = [as_text(value) for option in about if (value := getattr(self, option, None))]
        return self.name or f"{self.type}:{digest(asked)[:8]}"

    @property
    def waits(self) -> bool:
        return True

    @property
    def reads_expected(self) -> bool:
        return True

    @property
    def sends_files(self) -> bool:
        return self._attach is not None

    def unused(self) -> Iterator[str]:
        if self.criteria is not None and self.value is not None:
            yield "`value` has no effect beside `criteria`"

    @abstractmethod
    def shape(self) -> Schema:
        """The JSON Schema of the judge's answer."""

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        for option in ("criteria", "value", "reference", "prompt", "attach"):
            check_texts(getattr(self, option), f"`{option}`")
        self._judge = context.judge(self.model)
        if (asked := fold(as_text(self.attach))) in YES:
            self._attach = context.attach
        elif asked not in ("", *NO):
            named = self.attach if isinstance(self.attach, list) else [self.attach]
            self._attach = replace(context.attach, fields=tuple(map(as_text, named)))
        if self._attach and not self._attach.fields:
            raise InputError(
                "no variant attaches a file. Name the fields, as in `attach: [image]`."
            )
        if not isinstance(self.examples or [], list):
            raise InputError("`examples` is a list, each with an `output` and the judge's answer.")
        self._examples = [self._example(i, raw) for i, raw in enumerate(self.examples or (), 1)]

    def bind(self, case: Case) -> Brief:
        def fill(text: object, fields: Case = case) -> str:
            lines = text if isinstance(text, list) else [text]
            return "\n".join(template(as_text(t), self._syntax).render(fields) for t in lines)

        try:
            criteria = fill(self.value if self.criteria is None else self.criteria)
            usual = "" if self.turn or self.of not in (None, "output") else as_text(case.expected)
            reference = usual if self.reference is None else fill(self.reference)
            if self._attach and not any(name in case for name in self._attach.fields):
                raise InputError(f"the case has no {self._attach.fields[0]!r} to attach.")
            if not (criteria or reference or self.prompt or self.self_contained):
                raise InputError("there is nothing to judge by. Give the grader `criteria`.")
            # The judged text only ever comes fenced, so a prompt's {{ output }} points to it.
            names = {"criteria": criteria, "output": "(the output, given below)"}
            task = fill(self.prompt, Case(case.id, {**case.fields, **names})) or self.task
        except InputError as error:
            raise self._place.error(f"{self.label} on case {case.id!r}: {error}") from None
        if criteria not in task:
            task += f"\n\nCriteria:\n{criteria}"
        if reference:
            task += "\n\nThe reference shows or describes a good answer."
        return Brief(
            task + self.guidance(), reference, self._attach.of(case) if self._attach else ()
        )

    @property
    def self_contained(self) -> bool:
        """Whether it can judge with no criteria and no reference."""
        return True

    def guidance(self) -> str:
        return ""

    async def ask(self, attempt: Attempt, brief: Brief, sample: int = 0) -> Ruling:
        assert attempt.calls is not None
        output = attempt.answer if attempt.answer != attempt.reply.output else attempt.reply.shown
        texts = {"input": self._input(attempt), "reference": brief.reference, "output": output}
        asked = judging.inquiry(brief.task, texts, self.shape(), self._examples, brief.attachments)
        return await attempt.calls.ask(self._judge, asked, sample)

    def _input(self, attempt: Attempt) -> str:
        transcript = attempt.transcript
        if transcript is None or not transcript.steps:
            return attempt.case.input
        if self.of == "transcript":
            return as_text(attempt.case.get("input"))
        first_text = transcript.steps[0].message.content
        if self.turn:
            steps = [*map(Step, transcript.prompt()), *transcript.steps]
            return lead_up(Transcript(attempt.reply, spans=spans_of(steps))) or first_text
        return lead_up(transcript) or as_text(attempt.case.get("input", first_text))

    def _example(self, number: int, raw: Any) -> tuple[dict[str, str], Json]:
        try:
            answer = judging.fitted(raw, self.shape(), "it")
        except Unusable as error:
            raise InputError(f"in example {number}, {error}.") from None
        if "output" not in raw:
            raise InputError(f"example {number} has no `output`. Add it.")
        shown = {key: as_text(raw.get(key)) for key in ("input", "reference", "output")}
        return shown, {key: answer[key] for key in self.shape()["properties"]}


class JudgeVerdict(_Judged):
    """A model says whether the answer meets the criteria. With `votes`, the majority decides."""

    votes: Annotated[int, Field(ge=1, le=99)] = 1
    threshold: Fraction | None = None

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
        score = {} if self.threshold is None else {"score": judging.number(0, 1)}
        return judging.reasoned(verdict=judging.choice("pass", "fail"), **score)

    async def grade(self, attempt: Attempt, value: Brief) -> Grade:
        rulings, broken = [], []
        for sample in range(self.votes):
            try:
                rulings.append(await self.ask(attempt, value, sample))
            except CannotGrade as error:
                broken.append(error)
        votes = [self._vote(ruling.answer) for ruling in rulings]
        ayes = sum(passed for passed, _ in votes)
        if max(ayes, len(votes) - ayes) * 2 <= self.votes:  # the lost votes would have decided
            raise broken[0]
        passed = ayes * 2 > self.votes
        reason = next(reason for vote, reason in votes if vote == passed)
        tally = f"{ayes} of {self.votes} votes pass: " if self.votes > 1 else ""
        details = _judged(rulings, split=0 < ayes < len(votes))
        return Grade(passed, ayes / len(votes), tally + reason, details)

    def _vote(self, answer: Mapping[str, Any]) -> tuple[bool, str]:
        if self.threshold is None:
            return answer["verdict"] == "pass", answer["reason"]
        passed = answer["score"] >= self.threshold
        return passed, answer["reason"] + _disagreement(answer, passed)


def _scale(value: object) -> Any:
    """[1, 5], "1-5" and 5 are the same scale. Any other lone number starts at 0."""
    if isinstance(value, str | int | float):
        ends = re.findall(r"\d+(?:\.\d+)?", str(value))
        return ends if len(ends) != 1 else (int(ends[0] == "5"), ends[0])
    return value


class JudgeScore(_Judged):
    """A model scores the answer. It passes at `threshold`: by default 7 of 10, or 4 of 5."""

    scale: Annotated[tuple[float, float], BeforeValidator(_scale)] = (0, 10)
    threshold: float | None = None

    task: ClassVar[str] = "You score a model's output for how well it answers the input."

    @model_validator(mode="after")
    def _on_the_scale(self) -> Self:
        low, high = self.scale
        if not (low < high and low <= self.needed <= high):
            raise ValueError(f"`threshold` must be on a rising `scale`, here {low:g} to {high:g}.")
        return self

    @property
    def needed(self) -> float:
        low, high = self.scale
        usual = round(low + 0.7 * (high - low), 9)
        usual = math.ceil(usual) if high - low >= 3 else usual
        return usual if self.threshold is None else self.threshold

    def guidance(self) -> str:
        return f"\n\nScores run from {self.scale[0]:g} (worst) to {self.scale[1]:g} (best)."

    def shape(self) -> Schema:
        return judging.reasoned(score=judging.number(*self.scale))

    async def grade(self, attempt: Attempt, value: Brief) -> Grade:
        ruling = await self.ask(attempt, value)
        points, dimensions, reason = self.total(ruling.answer)
        (low, high), passed = self.scale, points >= self.needed
        reason = f"{points:.3g} of {high:g}, needs {self.needed:g}: {reason}"
        details = _judged([ruling], points=points, dimensions=dimensions)
        share = (points - low) / (high - low)
        return Grade(passed, share, reason + _disagreement(ruling.answer, passed), details)

    def total(self, answer: Mapping[str, Any]) -> tuple[float, dict[str, float], str]:
        return answer["score"], {self.label: answer["score"]}, answer["reason"]


class Dimension(Options):
    name: str
    description: str = ""
    weight: NonNegativeFloat = 1


class JudgeRubric(JudgeScore):
    """A model scores each of the `dimensions`. Their weighted mean must reach `threshold`."""

    dimensions: Any

    task: ClassVar[str] = "You score a model's output on each dimension, apart from the others."
    from_files: ClassVar[Mapping[str, bool]] = {**JudgeScore.from_files, "dimensions": True}

    _dimensions: list[Dimension]

    def prepare(self, place: Place, context: Context) -> None:
        listed = as_data(self.dimensions)
        if isinstance(listed, dict):
            listed = [{"name": name, **_dimension(keys)} for name, keys in listed.items()]
        listed = listed if isinstance(listed, list) else [listed]
        self._dimensions = [
            Dimension.parse({"name": d} if isinstance(d, str) else d, Place()) for d in listed
        ]
        names = {fold(dimension.name) for dimension in self._dimensions}
        if len(names) < len(listed) or not any(d.weight for d in self._dimensions):
            raise InputError("`dimensions` needs different names, and a weight above 0.")
        super().prepare(place, context)

    def guidance(self) -> str:
        lines = (f"\n- {d.name}: {d.description}".removesuffix(": ") for d in self._dimensions)
        return f"\n\nDimensions:{''.join(lines)}{super().guidance()}"

    def shape(self) -> Schema:
        each = super().shape()
        return judging.record({dimension.name: each for dimension in self._dimensions})

    def total(self, answer: Mapping[str, Any]) -> tuple[float, dict[str, float], str]:
        scores = {d.name: answer[d.name]["score"] for d in self._dimensions}
        weighed = sum(scores[d.name] * d.weight for d in self._dimensions)
        reason = "; ".join(f"{n} {score:g} ({answer[n]['reason']})" for n, score in scores.items())
        return round(weighed / sum(d.weight for d in self._dimensions), 9), scores, reason


def _dimension(keys: object) -> Json:
    if isinstance(keys, dict | None):
        return keys or {}
    return {"description" if isinstance(keys, str) else "weight": keys}


def _judged(rulings: list[Ruling], **details: object) -> Json:
    return {"cost": total_cost(ruling.cost for ruling in rulings), **details}


def _disagreement(answer: Mapping[str, object], passed: bool) -> str:
    said = fold(str(answer.get("verdict")))
    differs = said in ("pass", "fail") and (said == "pass") != passed
    if not differs:
        return ""
    return f" (the judge also said {said}, which disagrees; the threshold decides)"
