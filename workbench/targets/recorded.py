"""An output or a conversation that was made elsewhere, and is in a field of the case."""

from workbench.backends.errors import CallError
from workbench.conversations.logged_replies import logged_facts, recorded_reply
from workbench.conversations.recorded_turns import recorded_turns
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.reply import Reply
from workbench.core.trace import reported_spans
from workbench.core.transcript import Transcript, last_word
from workbench.core.variant import RecordedVariant
from workbench.targets.base import Calls, Target
from workbench.util.values import as_text, is_blank


class RecordedTarget(Target):
    """Answers a case with what one of its fields holds."""

    variant: RecordedVariant
    answers_vary = False

    def repeats(self, asked: int) -> int:
        return len(self.variant.outputs)

    def check(self, case: Case) -> None:
        if not self.variant.holds_conversations:
            return
        for name in self.variant.outputs:
            if not is_blank(case.get(name)):
                _recorded_steps(case, name)

    async def run(self, case: Case, calls: Calls) -> Transcript:
        name = self.variant.outputs[calls.repeat]
        value = case.get(name)
        if value is None or (self.variant.holds_conversations and is_blank(value)):
            raise CallError(f"this case has no recorded answer in the field {name!r}")
        if not self.variant.holds_conversations:
            reply = recorded_reply(case, as_text(value))
            return Transcript(reply, spans=reported_spans(_logged_steps(case, reply)))
        steps = _recorded_steps(case, name)
        return Transcript(last_word(steps), spans=reported_spans(steps))


def _logged_steps(case: Case, reply: Reply) -> tuple[Message, ...]:
    """The conversation in a log's `transcript`, from its question to its answer, or none."""
    logged = logged_facts(case).get("transcript")
    if logged is None:
        return ()
    try:
        steps = recorded_turns(logged)
    except InputError as error:
        raise CallError(f"in the log's `transcript`, {error}") from None
    if not any(step.role == "user" for step in steps):
        steps.insert(0, Message("user", case.input))
    if not steps[-1].says_the_same(reply.as_message()):
        steps.append(reply.as_message())
    return tuple(steps)


def _recorded_steps(case: Case, name: str) -> tuple[Message, ...]:
    """The conversation in a field of the case. Raises InputError if it cannot be graded."""
    try:
        steps = tuple(recorded_turns(case[name]))
        if not any(step.role == "assistant" for step in steps):
            raise InputError("there is no assistant turn, so there is nothing to grade.")
    except InputError as error:
        raise case.place.error(f"in {name} of case {case.id!r}, {error}") from None
    return steps
