"""An output or a conversation that was made elsewhere, and is in a field of the case."""

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.recorded import recorded_reply
from workbench.core.transcript import Transcript, last_word
from workbench.core.turns import recorded_turns
from workbench.core.values import as_text, is_blank
from workbench.providers.base import CallError
from workbench.targets.base import Calls, Target


class Recorded(Target):
    samples = False

    def repeats(self, asked: int) -> int:
        return len(self.variant.outputs)

    def check(self, case: Case) -> None:
        for name in self.variant.outputs if self.variant.talks else ():
            if not is_blank(case.get(name)):
                _steps(case, name)

    async def run(self, case: Case, calls: Calls) -> Transcript:
        name = self.variant.outputs[calls.repeat]
        value = case.get(name)
        if value is None or (self.variant.talks and is_blank(value)):
            raise CallError(f"nothing is recorded in {name!r}")
        if not self.variant.talks:
            return Transcript(recorded_reply(case, as_text(value)))
        steps = _steps(case, name)
        return Transcript(last_word(steps), steps=steps)


def _steps(case: Case, name: str) -> tuple[Message, ...]:
    try:
        steps = tuple(recorded_turns(case[name]))
        if not any(step.role == "assistant" for step in steps):
            raise InputError("no turn is the assistant's, so there is nothing to grade.")
    except InputError as error:
        raise case.place.error(f"in {name} of case {case.id!r}, {error}") from None
    return steps
