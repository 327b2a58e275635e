"""What conversations and apps share: a user who may say more than once, and the trace of it."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from workbench.backends.app import AnyRequest, Callee
from workbench.backends.errors import CallError
from workbench.conversations.script import script_in
from workbench.core.app import SimulatedUser
from workbench.core.captured import Traffic
from workbench.core.case import Case, with_fields
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.reply import Reply, Sample, totalled
from workbench.core.trace import Span, steps_of
from workbench.core.transcript import Transcript, unfinished
from workbench.core.variant import MultiTurnVariant
from workbench.targets.base import Calls, Target
from workbench.targets.simulated_user import users_request, users_turn
from workbench.templating.prompts import render_prompt
from workbench.templating.template import template
from workbench.util.values import Json


@dataclass
class Conversation:
    """A conversation under way."""

    case: Case
    calls: Calls
    prompt: list[Message] = field(default_factory=list)  # what comes before the first user turn
    messages: list[Message] = field(default_factory=list)  # all that the assistant is sent
    spans: list[Span] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)  # the assistant's
    data: Json = field(default_factory=dict)
    failure: str = ""
    user_turns: int = 0
    is_stuck: bool = False  # at a tool call that nothing answers
    is_over: bool = False  # the simulated user has said its last
    outdated: bool = False
    calls_known: bool = True
    traffic: Traffic = field(default_factory=Traffic)
    _unanswered: tuple[Message, ...] = ()  # the user's turn, until a span takes it as its input
    _has_begun: bool = False

    def hear(self, user_turn: Message) -> None:
        self.messages.append(user_turn)
        self._unanswered = (user_turn,)
        self.user_turns += 1

    def add(self, span: Span) -> None:
        """Add what the assistant did next."""
        self.messages += [step.message for step in steps_of([span]) if not step.is_inner]
        output = span.output
        if output and output.raw is not None:
            output = replace(output, raw=None)
        self.spans.append(replace(span, inputs=self._unanswered, output=output))
        self._unanswered = ()

    async def ask(self, request: Callable[[], AnyRequest]) -> Sample:
        """The reply to a request. The first was planned with the run, and is not built again."""
        if self._has_begun:
            return await self.calls.ask(request())
        self._has_begun = True
        return await self.calls.first_reply()

    @contextmanager
    def keeping_steps(self) -> Iterator[None]:
        """Give a CallError the steps that finished, before any that it has from an app's turn."""
        try:
            yield
        except CallError as error:
            of_last_turn = error.transcript.spans if error.transcript else ()
            error.transcript = unfinished(self.prompt, [*self.spans, *of_last_turn])
            raise

    def transcript(self) -> Transcript:
        return Transcript(
            reply=totalled(self.replies[-1], self.replies),
            prompt=partial(tuple, self.prompt),
            spans=tuple(self.spans),
            data=self.data,
            failure=self.failure,
            outdated=self.outdated,
            calls_known=self.calls_known,
            traffic=self.traffic,
        )


class MultiTurnTarget(Target):
    """Plays the user's side: one turn, a script, or a simulated user. A subclass answers."""

    variant: MultiTurnVariant
    multi_step = True

    @property
    def callees(self) -> list[Callee]:
        user = self.variant.simulate
        if user is None:
            return self._assistants_callees()
        if user.opens:
            return [user.model, *self._assistants_callees()]
        return [*self._assistants_callees(), user.model]

    def first_request(self, case: Case) -> AnyRequest:
        user = self.variant.simulate
        if user and user.opens:
            return users_request(user, self._goal(user, case), ())
        return self._request(case, self._start(case, self._scripted(case, 0)))

    def first_messages(self, case: Case) -> Sequence[Message]:
        user = self.variant.simulate
        if user and user.opens:
            return super().first_messages(case)
        return self._start(case, self._scripted(case, 0))

    def check(self, case: Case) -> None:
        user = self.variant.simulate
        if user:
            self._goal(user, case)
        first = "…" if user and user.opens else self._scripted(case, 0)
        self._request(case, self._start(case, first))

    def further(self, case: Case) -> list[Callee]:
        user = self.variant.simulate
        turns = 1
        if user:
            turns = (user.max_turns + 1) // 2
        elif self.variant.script:
            turns = len(script_in(case, self.variant.script))
        calls_in_a_turn = 2 if self.variant.handlers else 1
        calls = self._assistants_callees() * calls_in_a_turn * turns
        if user:
            user_calls = turns + 1 if user.opens else turns
            calls += [user.model] * user_calls
        calls.remove(self.callees[0])
        return calls

    @abstractmethod
    def _assistants_callees(self) -> list[Callee]:
        """What answers the user."""

    @abstractmethod
    def _request(self, case: Case, messages: Sequence[Message]) -> AnyRequest:
        """The request for the assistant's next turn."""

    async def _begin(self, case: Case, calls: Calls) -> Conversation:
        """A conversation in which the user has spoken once."""
        conversation = Conversation(case, calls)
        text = await self._next_text(conversation)
        if text is None and self.variant.simulate and self.variant.simulate.opens:
            raise CallError("the simulated user stopped before its first message. Check its `goal`")
        *conversation.prompt, first = self._start(case, text)
        conversation.messages += conversation.prompt
        conversation.hear(first)
        return conversation

    async def _converse(
        self, conversation: Conversation, answer: Callable[[Conversation], Awaitable[None]]
    ) -> None:
        """Have `answer` take the assistant's turns, until the user has no more to say."""
        await answer(conversation)
        while not conversation.failure:
            text = await self._next_text(conversation)
            if text is None:
                return
            conversation.hear(self._user_turn(conversation.case, text))
            await answer(conversation)

    async def _next_text(self, conversation: Conversation) -> str | None:
        """The user's next text. Before the first turn, None means the case's own."""
        if self.variant.simulate:
            return await self._simulated(self.variant.simulate, conversation)
        text = self._scripted(conversation.case, conversation.user_turns)
        if text is not None and conversation.is_stuck:
            conversation.failure = (
                "the conversation ended early, because the model called a tool "
                "that has neither `run` nor `returns`"
            )
            return None
        return text

    async def _simulated(self, user: SimulatedUser, conversation: Conversation) -> str | None:
        if conversation.is_stuck or conversation.is_over:
            return None
        if conversation.user_turns >= user.max_turns:
            return None
        if conversation.user_turns == 0 and not user.opens:
            return None
        goal = self._goal(user, conversation.case)
        history = conversation.messages[len(conversation.prompt) :]
        sample = await conversation.ask(lambda: users_request(user, goal, history))
        turn = users_turn(sample.reply)
        conversation.is_over = turn.is_last
        return turn.text

    def _scripted(self, case: Case, index: int) -> str | None:
        """The user's text for this turn of the script, or None if there is no such turn."""
        if not self.variant.script:
            return None
        turns = script_in(case, self.variant.script)
        return turns[index].user if index < len(turns) else None

    def _start(self, case: Case, text: str | None) -> list[Message]:
        """The messages up to the first user turn, which has the attachments."""
        if text is not None:
            case = with_fields(case, input=text)
        elif "input" not in case:
            case = with_fields(case, input=self._missing_input(case))
        *before, first = render_prompt(self.variant, case)
        if self.variant.attach:
            first = replace(first, attachments=self.variant.attach.of(case))
        return [*before, first]

    def _missing_input(self, case: Case) -> str:
        """What stands for the `input` of a case that has none."""
        return ""

    def _user_turn(self, case: Case, text: str) -> Message:
        if self.variant.script and self.variant.user is not None:
            return render_prompt(self.variant, with_fields(case, input=text))[-1]
        return Message("user", text)

    def _goal(self, user: SimulatedUser, case: Case) -> str:
        try:
            return template(user.goal, self.variant.syntax).render(case)
        except InputError as error:
            raise self.variant.place.error(f"in the simulated user's goal, {error}") from None
