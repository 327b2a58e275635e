"""A prompt with more to it than one text and one reply: files, tools that answer, further turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile
from operator import eq

from workbench.core.behaviour import Simulate
from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.errors import InputError
from workbench.core.formatting import counted
from workbench.core.messages import Message
from workbench.core.model import Model, Reply, Request, totalled
from workbench.core.script import script_in
from workbench.core.template import template
from workbench.core.transcript import Transcript, said
from workbench.core.values import Json, fold
from workbench.providers import provider_for
from workbench.providers.base import CallError
from workbench.targets.base import Calls, Target
from workbench.targets.simulated_user import users_request, users_turn
from workbench.targets.tools import Tools

MAX_STEPS = 10


class Conversation(Target):
    goes_on = True

    @cached_property
    def deterministic(self) -> bool:
        variant = self.variant
        if variant.environment or any(handler.run for handler in variant.handlers.values()):
            return False
        sides = [(variant.model, variant.params)]
        sides += [(variant.simulate.model, variant.simulate.params)] if variant.simulate else []
        return all(m is not None and provider_for(m).deterministic(params) for m, params in sides)

    @property
    def models(self) -> list[Model]:
        user, own = self.variant.simulate, self._own_models()
        return own if user is None else [user.model, *own] if user.opens else [*own, user.model]

    def opening(self, case: Case) -> Request:
        if (user := self.variant.simulate) and user.opens:
            return users_request(user, self._goal(user, case), ())
        return self._request(case, self._start(case, self._scripted(case, 0)))

    def check(self, case: Case) -> None:
        variant = self.variant
        if variant.simulate:
            self._goal(variant.simulate, case)
        first = "…" if variant.simulate and variant.simulate.opens else self._scripted(case, 0)
        self._request(case, self._start(case, first))
        try:
            if variant.environment:
                variant.environment.arguments(case, {}, {})
        except InputError as error:
            raise variant.place.error(str(error)) from None

    def further(self, case: Case) -> list[Model]:
        variant, user = self.variant, self.variant.simulate
        turns = len(script_in(case, variant.script)) if variant.script else 1
        turns = (user.max_turns + 1) // 2 if user else turns
        each = self._own_models() * (2 if variant.handlers else 1)
        calls = each * turns + ([user.model] * (turns + user.opens) if user else [])
        calls.remove(self.models[0])
        return calls

    async def run(self, case: Case, calls: Calls) -> Transcript:
        talk = Talk(case, calls, Tools(self.variant, case, calls))
        text = await self._next_turn(talk)
        if text is None and self.variant.simulate and self.variant.simulate.opens:
            raise CallError("the simulated user ended the talk before it began")
        await talk.tools.set_up()
        *talk.prompt, first = self._start(case, text)
        talk.steps.append(first)
        await self._answer(talk)
        while not talk.failure and (text := await self._next_turn(talk)) is not None:
            talk.steps.append(self._user_turn(case, text))
            await self._answer(talk)
        steps = tuple(step.carrying(raw=None) for step in talk.steps)
        reply, prompt = totalled(talk.replies[-1], talk.replies), partial(tuple, talk.prompt)
        return Transcript(
            reply,
            prompt,
            steps,
            talk.data,
            talk.failure,
            env=await talk.tools.final_state(),
            outdated=talk.outdated,
            calls_known=talk.calls_known,
        )

    async def restore(self, case: Case, transcript: Transcript, calls: Calls) -> Transcript:
        await (tools := Tools(self.variant, case, calls)).set_up()
        for step in transcript.steps:
            if step.answers is not None:
                await tools.result_of(step.answers)
        return replace(transcript, env=await tools.final_state())

    def _own_models(self) -> list[Model]:
        return super().models

    def _request(self, case: Case, messages: Sequence[Message]) -> Request:
        variant = self.variant
        assert variant.model is not None
        shared = sum(takewhile(bool, map(eq, messages[:-1], variant.turns[:-1])))
        return Request(variant.model, tuple(messages), variant.params, shared)

    async def _answer(self, talk: "Talk") -> None:
        """One turn of the assistant's, with its tool calls."""
        limit = self.variant.max_steps or MAX_STEPS
        for step in range(1, limit + 1):
            reply = await talk.ask(lambda: self._request(talk.case, talk.messages))
            talk.replies.append(reply)
            talk.steps.append(turn := _with_ids(reply, len(talk.steps)))
            if reply.finish == "truncated" or not talk.tools.can_answer(turn.tool_calls):
                talk.is_stuck = bool(turn.tool_calls)
                return
            if step < limit:
                talk.steps += [await talk.tools.result_of(call) for call in turn.tool_calls]
        talk.failure = f"it reached max_steps: {counted(limit, 'model call')} in one turn"

    async def _next_turn(self, talk: "Talk") -> str | None:
        """The user's next text. Before the first turn, None means the case's own."""
        done, user = talk.turns, self.variant.simulate
        if user is None:
            text = self._scripted(talk.case, done)
        elif done < user.max_turns and (done or user.opens) and not (talk.is_stuck or talk.is_over):
            goal = self._goal(user, talk.case)
            text, talk.is_over = users_turn(
                await talk.ask(lambda: users_request(user, goal, talk.steps))
            )
        else:
            text = None
        if text is not None and talk.is_stuck:
            talk.failure = "it stopped at a tool call that nothing answers, with turns still to go"
            return None
        return text

    def _scripted(self, case: Case, index: int) -> str | None:
        turns = script_in(case, self.variant.script) if self.variant.script else []
        return turns[index].user if index < len(turns) else None

    def _start(self, case: Case, text: str | None) -> list[Message]:
        """The messages up to the first user turn, which has the attachments."""
        variant, attach = self.variant, self.variant.attach
        if text is not None:
            case = with_fields(case, input=text)
        elif "input" not in case:
            words = inputs_of(case.fields, [*map(fold, attach.fields)] if attach else ())
            case = with_fields(case, input=Case("", words).input if variant.app else "")
        *before, first = variant.render(case)
        return [*before, first.carrying(attachments=attach and attach.of(case))]

    def _user_turn(self, case: Case, text: str) -> Message:
        if self.variant.script and self.variant.user is not None:
            return self.variant.render(with_fields(case, input=text))[-1]
        return Message("user", text)

    def _goal(self, user: Simulate, case: Case) -> str:
        try:
            return template(user.goal, self.variant.syntax).render(case)
        except InputError as error:
            raise self.variant.place.error(f"in the simulated user's goal, {error}") from None


@dataclass
class Talk:
    """A conversation under way."""

    case: Case
    calls: Calls
    tools: Tools
    prompt: list[Message] = field(default_factory=list)
    steps: list[Message] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)  # the assistant's
    data: Json = field(default_factory=dict)
    failure: str = ""
    is_stuck: bool = False  # at a tool call that nothing answers
    has_begun: bool = False
    is_over: bool = False  # the simulated user has said its last
    outdated: bool = False
    calls_known: bool = True

    @property
    def messages(self) -> list[Message]:
        return [*self.prompt, *self.steps]

    @property
    def turns(self) -> int:
        return sum(step.role == "user" and not step.inner for step in self.steps)

    async def ask(self, request: Callable[[], Request]) -> Reply:
        was_open, self.has_begun = self.has_begun, True
        return await (self.calls.ask(request()) if was_open else self.calls.opening())


def _with_ids(reply: Reply, position: int) -> Message:
    """A result must name its call, and some models give a call no id."""
    if all(call.id for call in reply.tool_calls):
        return said(reply).carrying(raw=reply.raw)
    calls = (c.with_id(f"call_{position}_{i}") for i, c in enumerate(reply.tool_calls))
    return said(reply).carrying(tool_calls=tuple(calls))
