"""What a variant did with a case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial

from workbench.core.errors import CannotGrade
from workbench.core.messages import Message, ToolCall, with_calls
from workbench.core.model import Reply


@dataclass(frozen=True, repr=False, slots=True)
class Transcript:
    """A cell's whole conversation. Its `reply` is the last one, with the usage of all."""

    reply: Reply
    prompt: Callable[[], Sequence[Message]] = tuple  # what came first, rendered only for who asks
    steps: tuple[Message, ...] = ()  # from the first user turn on; none for one prompt and reply
    data: Mapping[str, object] = field(default_factory=dict)  # from an app
    failure: str = ""  # why the cell fails, whatever its graders say
    age: float | None = None  # in seconds, of an app's answer from an earlier run
    env: object = None  # the tools' state, while the cell is being graded
    outdated: bool = False  # an app gave it before its source changed
    calls_known: bool = True  # false if tools may have been called that its steps do not show

    @property
    def has_more(self) -> bool:
        """Whether it holds more than one question and its answer."""
        return len(self.steps) > 2 or bool(self.data or self.tool_calls) or self.age is not None

    @property
    def messages(self) -> tuple[Message, ...]:
        """Every turn and tool result, in order."""
        return (*self.prompt(), *(self.steps or [said(self.reply)]))

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Every call that was asked for, in order."""
        calls = (call for step in self.steps for call in step.tool_calls)
        return tuple(calls) if self.steps else self.reply.tool_calls

    @property
    def output(self) -> str:
        """What graders see."""
        return self.reply.output

    def __repr__(self) -> str:
        return spelled(self.messages)


class _CallsUnknown(Transcript):
    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        raise CannotGrade(
            "this answer does not say which tools were called. An app or a log gives its steps "
            "under `transcript`, as an empty list if there were none"
        )


def for_graders(transcript: Transcript) -> Transcript:
    """Where the tool calls are not known, asking for them is an error, and not an empty list."""
    if transcript.calls_known:
        return transcript
    return _CallsUnknown(
        **{each.name: getattr(transcript, each.name) for each in fields(transcript)}
    )


def said(reply: Reply) -> Message:
    return Message("assistant", reply.output).carrying(tool_calls=reply.tool_calls)


def spelled(messages: Sequence[Message]) -> str:
    """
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
    steps = transcript.steps or transcript.messages[-2:]
    return [step for step in steps if not step.inner and step.role != "system"]


def lead_up(transcript: Transcript | None) -> str:
    """The conversation before the output, or an empty text if that is one user turn."""
    steps = visible(transcript) if transcript and transcript.steps else []
    answers = [i for i, step in enumerate(steps) if step.role == "assistant" and step.content]
    before = steps[: answers[-1]] if answers else steps
    return spelled(before) if len(before) > 1 else ""


def turn_of(transcript: Transcript, number: int) -> Transcript | None:
    """Only that user turn, counted from 1, and what answered it. The rest before is its prompt."""
    steps = transcript.steps
    if not steps:
        return transcript if number == 1 else None
    starts = [i for i, step in enumerate(steps) if step.role == "user" and not step.inner]
    if number > len(starts):
        return None
    start, end = [*starts, len(steps)][number - 1 : number + 1]
    own = steps[start:end]
    return replace(
        transcript, reply=last_word(own), prompt=partial(tuple, steps[:start]), steps=own
    )


def last_word(steps: Sequence[Message]) -> Reply:
    texts = [step.content for step in steps if step.role == "assistant" and not step.inner]
    return Reply(next((text for text in reversed(texts) if text.strip()), ""))
