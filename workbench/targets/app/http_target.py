"""The user's HTTP service as a target, with the state that it keeps from turn to turn."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property, partial

from workbench.backends.app import AppRequest, NotStored
from workbench.backends.errors import CallError
from workbench.core.case import Case, with_fields
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.transcript import Transcript
from workbench.core.variant import AppVariant
from workbench.targets.app.http import FIRST_TOKEN
from workbench.targets.app.sessions import (
    SESSION,
    AppSession,
    AppSessions,
    SessionRequest,
    check_carried,
    uses_session,
)
from workbench.targets.app.target import AppTarget
from workbench.targets.base import Calls
from workbench.targets.multi_turn import Conversation
from workbench.util.values import Json, fold

_STAND_IN = AppSession("00000000-0000-0000-0000-000000000000", {})


class HttpAppTarget(AppTarget):
    """Answers a case with the user's own HTTP service."""

    def __init__(self, variant: AppVariant) -> None:
        super().__init__(variant)
        self._settings = variant.app.http or {}
        self._sessions = AppSessions()

    async def run(self, case: Case, calls: Calls) -> Transcript:
        try:
            return await self._hold_conversation(case, calls)
        except NotStored:
            calls.start_over()
        try:
            return await self._hold_conversation(case, calls)
        except NotStored:
            raise CallError(
                "another run is having this same conversation with the app. "
                "Run again when it has finished"
            ) from None

    async def _hold_conversation(self, case: Case, calls: Calls) -> Transcript:
        """Raises NotStored if it began with a stored turn, and the store lacks a later one."""
        session: AppSession | None = None
        details: Json = {}

        async def answer(conversation: Conversation) -> None:
            nonlocal session, details
            check_carried(session, self._settings)
            given = tuple(conversation.messages)
            sample = await conversation.ask(partial(self._request, case, given, session))
            self._add_turn(conversation, sample, given)
            session = self._sessions.take(sample)
            details = sample.app_details or {}

        conversation = await self._begin(case, calls)
        with conversation.keeping_steps():
            await self._converse(conversation, answer)
        return replace(conversation.transcript(), first_token_ms=details.get(FIRST_TOKEN))

    def _request(
        self, case: Case, messages: Sequence[Message], session: AppSession | None = None
    ) -> AppRequest:
        plain_request = super()._request
        if not (self._settings.get("carry") or self._needs_session(case)):
            return plain_request(case, messages)

        def request_in(session: AppSession) -> AppRequest:
            return plain_request(with_fields(case, **self._values(case, session)), messages)

        request = request_in(_STAND_IN)
        # No two cells share a conversation, and a later turn belongs to one first turn.
        owner = [self.variant.name, case.id, session and session.id]
        parts = {each.name: getattr(request, each.name) for each in fields(request)}
        parts["inputs"] = {**request.inputs, "conversation": owner}
        parts["only_stored"] = session is not None and session.carried is None

        def inputs_in(session: AppSession) -> Json:
            try:
                return dict(request_in(session).inputs)
            except InputError as error:
                raise CallError(str(error)) from None

        return SessionRequest(
            **parts, session=session, inputs_in=inputs_in, sessions=self._sessions
        )

    def _values(self, case: Case, session: AppSession) -> Json:
        """What a session adds to the names that the templates see."""
        values: Json = dict.fromkeys(self._settings.get("carry", ()))
        if self._needs_session(case):
            values[SESSION] = session.id
        return values | (session.carried or {})

    def _needs_session(self, case: Case) -> bool:
        """Whether the templates use `session`, and nothing else supplies it."""
        return self._uses_session and SESSION not in case

    @cached_property
    def _uses_session(self) -> bool:
        if SESSION in map(fold, [*self.variant.config, *self._settings.get("carry", ())]):
            return False
        try:
            return uses_session(self._settings, self.variant.syntax)
        except InputError as error:
            raise self.variant.place.error(str(error)) from None
