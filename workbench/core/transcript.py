"""A transcript: what a variant did with a case, seen as a conversation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from workbench.core.captured import Traffic
from workbench.core.errors import CannotGrade
from workbench.core.messages import Message, ToolCall, with_calls
from workbench.core.reply import Reply
from workbench.core.trace import Span, Step, spans_of, steps_of


@dataclass(frozen=True, repr=False)
class Transcript:
    """Everything that a variant said and did for one case: its turns, tool calls and answer.

    Get one from `run.transcript(variant, case_id)`. A Python grader gets one through a parameter
    named `transcript`.

    Attributes:
        reply: The final reply, with the tokens, time and cost of all the calls added up.
        data: The other values that an app returned beside its answer, by name.
        first_token_ms: The milliseconds until the first text arrived in the last turn. It is None
            unless an HTTP app streamed its answer.

    Example:
        run = wb.run("my-suite")
        transcript = run.transcript("v1", run.cells.case_id[0])
        for message in transcript.messages:
            print(message.role, message.content)
    """

    reply: Reply
    prompt: Callable[[], Sequence[Message]] = tuple  # what came first, rendered only on demand
    spans: tuple[Span, ...] = ()  # from the first user turn on; none for one prompt and reply
    data: Mapping[str, object] = field(default_factory=dict)  # from an app
    failure: str = ""  # why the cell fails, whatever its graders say
    age: float | None = None  # in seconds, of an app's answer from an earlier run
    env: object = None  # the tools' state, while the cell is being graded
    outdated: bool = False  # an app gave it before its source changed
    calls_known: bool = True  # false if tools may have been called that its spans do not show
    traffic: Traffic = field(default_factory=Traffic)  # of a captured app; a saved run lacks it
    first_token_ms: float | None = None  # in its last turn, if an HTTP app streamed that

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The messages of its spans, in order."""
        return tuple(steps_of(self.spans))

    @property
    def has_more(self) -> bool:
        """Whether it holds more than one question and its answer."""
        return len(self.steps) > 2 or bool(self.data or self.tool_calls) or self.age is not None

    @property
    def messages(self) -> tuple[Message, ...]:
        """Every turn and tool result, in order.

        Each has a `role`, a text `content`, `tool_calls` and `attachments`. A tool's result also
        has `answers`, which is the call that it belongs to, and `failed`.
        """
        if not self.spans:
            return (*self.prompt(), self.reply.as_message())
        return (*self.prompt(), *(step.message for step in self.steps))

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Every tool call, in order. Each has a `name`, `arguments` and an `id`."""
        if not self.spans:
            return self.reply.tool_calls
        return tuple(call for step in self.steps for call in step.message.tool_calls)

    @property
    def output(self) -> str:
        """The final answer, as text."""
        return self.reply.output

    def __repr__(self) -> str:
        return spelled(self.messages)


def unfinished(prompt: Sequence[Message], spans: Sequence[Span]) -> Transcript | None:
    """A transcript of the steps that finished before a call failed, or None if there are none."""
    if not spans:
        return None
    return Transcript(Reply(""), partial(tuple, prompt), tuple(spans))


class _CallsUnknown(Transcript):
    """A transcript whose tool calls cannot be asked for."""

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        raise CannotGrade(
            "this answer does not say which tools were called. Have your app or log list them "
            "under `transcript`. Give an empty list if no tool was called"
        )


def for_graders(transcript: Transcript) -> Transcript:
    """Where the tool calls are not known, asking for them is an error, and not an empty list."""
    if transcript.calls_known:
        return transcript
    unknown = object.__new__(_CallsUnknown)  # with the same fields, which need no check again
    vars(unknown).update(vars(transcript))
    return unknown


def spelled(messages: Sequence[Message]) -> str:
    """A conversation as text.

    >>> print(spelled([Message("user", "Hi"), Message("assistant", "Hello")]))
    user: Hi
    assistant: Hello
    """
    lines = []
    for turn in messages:
        who = f"tool {turn.answers.name}".strip() if turn.answers else turn.role
        files = "".join(f"[{file.media_type}] " for file in turn.attachments)
        lines.append(f"{who}: {files}{with_calls(turn.content, turn.tool_calls)}")
    return "\n".join(lines)


def visible(transcript: Transcript) -> list[Message]:
    """What passed between the user, the assistant and its tools."""
    if transcript.spans:
        messages = [step.message for step in transcript.steps if not step.is_inner]
    else:
        messages = list(transcript.messages[-2:])
    return [message for message in messages if message.role != "system"]


def lead_up(transcript: Transcript | None) -> str:
    """The conversation before the output, or an empty text if that is one user turn."""
    if transcript is None or not transcript.spans:
        return ""
    messages = visible(transcript)
    answers = [i for i, turn in enumerate(messages) if turn.role == "assistant" and turn.content]
    if answers:
        messages = messages[: answers[-1]]
    return spelled(messages) if len(messages) > 1 else ""


def turn_of(transcript: Transcript, number: int) -> Transcript | None:
    """Only that user turn, counted from 1, and what answered it. All before it is its prompt."""
    steps = transcript.steps
    if not steps:
        return transcript if number == 1 else None
    starts = [i for i, step in enumerate(steps) if _is_said_by(step, "user")]
    if number > len(starts):
        return None
    start, end = [*starts, len(steps)][number - 1 : number + 1]
    own = steps[start:end]
    return replace(
        transcript,
        reply=last_word([step.message for step in own if not step.is_inner]),
        prompt=partial(tuple, [step.message for step in steps[:start]]),
        spans=spans_of(own),
    )


def _is_said_by(step: Step, role: str) -> bool:
    return step.message.role == role and not step.is_inner


def last_word(messages: Sequence[Message]) -> Reply:
    """The last text that the assistant gave, as a reply."""
    texts = [message.content for message in messages if message.role == "assistant"]
    return Reply(next((text for text in reversed(texts) if text.strip()), ""))
