"""What the `judge` graders share: their options, and what they tell a judge about a case."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from workbench.conversations.turns import user_has_said
from workbench.core.attach import Attach
from workbench.core.attachments import Attachment
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.messages import Message
from workbench.core.trace import Step, spans_of
from workbench.core.transcript import Transcript, lead_up, spelled
from workbench.graders import judging
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Grader, Typed, as_list, check_texts
from workbench.graders.judging import Judge, Ruling, Schema, Unusable
from workbench.templating.template import template
from workbench.util.values import NO, YES, Json, as_text, digest, fold

# The options that say what a judge is asked. A person's rating holds until one of them changes.
_SUBJECT_OPTIONS = (
    "criteria",
    "value",
    "reference",
    "prompt",
    "dimensions",
    "negate",
    "of",
    "turn",
)


class Brief(NamedTuple):
    """What a judge is told about one case."""

    task: str
    reference: str
    attachments: tuple[Attachment, ...] = ()


class JudgeGrader(Grader):
    """A grader that briefs a judge about a case, and shows it the output."""

    criteria: Typed = Field(
        default=None,
        description=(
            "What a good answer does: a text, a list of texts, or `{file: PATH}`. Write `{{ name "
            "}}` to use a field of the case."
        ),
        examples=["It is polite, and promises no date."],
    )
    value: Typed = Field(
        default=None,
        description="Another name for `criteria`.",
        examples=["It is polite, and promises no date."],
    )
    reference: Typed = Field(
        default=None,
        description=(
            "A good answer, or a description of one, which the judge sees beside the answer. By "
            "default it is the case's `expected`, unless `of` or `turn` picks something else to "
            "grade."
        ),
        examples=["{{ ideal_reply }}"],
    )
    prompt: Typed = Field(
        default=None,
        description=(
            "Your own instructions for the judge, instead of the built-in ones. The criteria, the "
            "input and the answer are still sent after them."
        ),
        examples=["You review replies from a bank's support team. Be strict."],
    )
    examples: Typed = Field(
        default=None,
        description=(
            "Graded answers that show the judge how to decide. Each has an `output`, a `reason` "
            "and a `verdict` of `pass` or `fail`. It may also have an `input` and a `reference`."
        ),
        examples=[[{"output": "Not my problem.", "reason": "It is rude.", "verdict": "fail"}]],
    )
    model: Any = Field(
        default=None,
        description="The judge for this grader alone. By default it is the suite's `judge`.",
        examples=["openai:gpt-5.6-sol"],
    )
    attach: Typed = Field(
        default=None,
        description=(
            "Send the case's files to the judge too. Write `true` for the files that the variants "
            "attach, or list the fields that name the files."
        ),
        examples=[["image"]],
    )

    task: ClassVar[str]
    from_files: ClassVar[Mapping[str, bool]] = {
        **dict.fromkeys(("criteria", "value", "reference", "prompt"), False),
        "examples": True,
    }

    _judge: Judge
    _attach: Attach | None = None
    _examples: list[tuple[dict[str, str], Json]]  # the texts to show, and the answer to them

    @property
    def judge(self) -> Judge:
        return self._judge

    @property
    def rating_subject(self) -> str:
        values = [getattr(self, option, None) for option in _SUBJECT_OPTIONS]
        asked = [as_text(value) for value in values if value]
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
            yield "`value` has no effect when `criteria` is set"

    @abstractmethod
    def shape(self) -> Schema:
        """Give the JSON Schema of the judge's answer."""

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        for option in ("criteria", "value", "reference", "prompt", "attach"):
            check_texts(getattr(self, option), f"`{option}`")
        self._judge = context.judge(self.model)
        self._attach = self._files_to_attach(context.attach)
        if self._attach and not self._attach.fields:
            raise InputError(
                "`attach: true` sends the judge the variants' files, but no variant attaches a "
                "file. Name the fields that hold the files, as in `attach: [image]`."
            )
        if not isinstance(self.examples or [], list):
            raise InputError(
                "`examples` must be a list. Give each item an `output`, and the verdict or score "
                "that the judge should give it."
            )
        examples = enumerate(self.examples or (), 1)
        self._examples = [self._example(number, raw) for number, raw in examples]

    def _files_to_attach(self, of_variants: Attach) -> Attach | None:
        """Read the `attach` option: true means the fields that the variants attach."""
        word = fold(as_text(self.attach))
        if word in YES:
            return of_variants
        if word in ("", *NO):
            return None
        return replace(of_variants, fields=tuple(map(as_text, as_list(self.attach))))

    def bind(self, case: Case) -> Brief:
        criteria_template = self.value if self.criteria is None else self.criteria
        try:
            criteria = self._render(criteria_template, case)
            reference = self._reference(case)
            if self._attach and not any(name in case for name in self._attach.fields):
                raise InputError(f"the case has no field {self._attach.fields[0]!r} to attach.")
            if not (criteria or reference or self.prompt or self.self_contained):
                raise InputError("there is nothing to judge by. Give the grader `criteria`.")
            # The judged text only ever comes fenced, so a prompt's {{ output }} points to it.
            names = {"criteria": criteria, "output": "(the output, given below)"}
            task = self._render(self.prompt, Case(case.id, {**case.fields, **names})) or self.task
        except InputError as error:
            raise self._place.error(f"{self.label} on case {case.id!r}: {error}") from None
        if criteria not in task:
            task += f"\n\nCriteria:\n{criteria}"
        if reference:
            task += "\n\nThe reference shows or describes a good answer."
        task += self.guidance()
        attachments = self._attach.of(case) if self._attach else ()
        return Brief(task, reference, attachments)

    def _render(self, option: object, case: Case) -> str:
        """Put a case's fields into an option that is a template, or a list of lines."""
        lines = [template(as_text(line), self._syntax).render(case) for line in as_list(option)]
        return "\n".join(lines)

    def _reference(self, case: Case) -> str:
        """Give the `reference` or, if the final output is what is judged, the case's `expected`."""
        if self.reference is not None:
            return self._render(self.reference, case)
        if self.turn or self.of not in (None, "output"):
            return ""
        return as_text(case.expected)

    @property
    def self_contained(self) -> bool:
        """Whether it can judge with no criteria and no reference."""
        return True

    def guidance(self) -> str:
        """Give what this kind of grader adds to the end of the task."""
        return ""

    async def ask(self, attempt: Attempt, brief: Brief, sample: int = 0) -> Ruling:
        assert attempt.calls is not None
        output = attempt.answer
        if output == attempt.reply.output:  # nothing was extracted, so the whole reply is judged
            output = attempt.reply.shown
        texts = {"input": self._input(attempt), "reference": brief.reference, "output": output}
        inquiry = judging.inquiry(
            brief.task, texts, self.shape(), examples=self._examples, attachments=brief.attachments
        )
        return await attempt.calls.ask(self._judge, inquiry, sample)

    def _input(self, attempt: Attempt) -> str:
        """Give what the judge sees as the input: the case's, or the conversation up to here."""
        transcript = attempt.transcript
        if transcript is None or not transcript.steps:
            return input_after_history(attempt.case, attempt.history)
        if any(turn.role != "system" for turn in attempt.history):
            if self.of == "transcript":
                return input_after_history(attempt.case, attempt.history)
            earlier_steps = transcript.prompt() if self.turn else ()
            return _lead_up_after(attempt.history, earlier_steps, transcript)
        if self.of == "transcript":
            return as_text(attempt.case.get("input"))
        first_text = transcript.steps[0].message.content
        if self.turn:
            steps = [*map(Step, transcript.prompt()), *transcript.steps]
            return lead_up(Transcript(attempt.reply, spans=spans_of(steps))) or first_text
        return lead_up(transcript) or as_text(attempt.case.get("input", first_text))

    def _example(self, number: int, raw: Any) -> tuple[dict[str, str], Json]:
        """Split one of the `examples` into the texts to show and the judge's answer to them."""
        try:
            answer = judging.fitted(raw, self.shape(), "it")
        except Unusable as error:
            raise InputError(f"in example {number}, {error}.") from None
        if "output" not in raw:
            raise InputError(f"example {number} has no `output`. Add it.")
        shown = {key: as_text(raw.get(key)) for key in ("input", "reference", "output")}
        return shown, {key: answer[key] for key in self.shape()["properties"]}


def _lead_up_after(
    history: Sequence[Message], earlier_steps: Sequence[Message], transcript: Transcript
) -> str:
    """Give the case's earlier turns, and then the transcript's own up to its answer."""
    steps = [*map(Step, earlier_steps), *transcript.steps]
    if history[-1].says_the_same(steps[0].message):
        history = history[:-1]
    steps = [*map(Step, history), *steps]
    text = lead_up(Transcript(transcript.reply, spans=spans_of(steps)))
    return text or transcript.steps[0].message.content


def input_after_history(case: Case, history: Sequence[Message]) -> str:
    """Give a case's input after its earlier turns, without which an answer cannot be judged."""
    turns = [turn for turn in history if turn.role != "system"]
    if not turns or "input" not in case.fields:  # with no such field, the input is all of them
        return case.input
    is_amid_tools = turns[-1].role == "tool" and user_has_said(case.input, turns)
    if turns[-1].role != "user" and not is_amid_tools:
        turns.append(Message("user", case.input))
    return spelled(turns)
