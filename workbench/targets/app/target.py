"""The user's own app: a function or an HTTP service, asked once for each user turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote as in_url

from workbench.backends.app import AppBackend, AppRequest, Callee
from workbench.backends.keys import VARIABLE, routing_values
from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.transcript import Transcript
from workbench.core.variant import AppVariant
from workbench.providers import provider_for
from workbench.targets.app.answers import read_turn
from workbench.targets.app.function import FunctionApp
from workbench.targets.app.http import HttpApp
from workbench.targets.base import Calls
from workbench.targets.multi_turn import Conversation, MultiTurnTarget
from workbench.templating.template import filled_in, template
from workbench.usercode.watched_files import hash_of_files
from workbench.util.values import Json, as_text, digest, fold

_NEVER_GIVEN = {"expected", "expected_keywords", "expected_not"}


class AppTarget(MultiTurnTarget):
    """Answers a case with the user's own app."""

    variant: AppVariant
    hides_code = True
    ages = True
    deterministic = False

    def __init__(self, variant: AppVariant) -> None:
        super().__init__(variant)
        self._app = variant.app
        kind = HttpApp if variant.app.http else FunctionApp
        self._backend: AppBackend = kind(variant.app, variant.place)

    @cached_property
    def has_lasting_replies(self) -> bool:
        return super().has_lasting_replies and not self._app.asks

    async def run(self, case: Case, calls: Calls) -> Transcript:
        conversation = await self._begin(case, calls)
        await self._talk(conversation, self._answer)
        return conversation.transcript()

    def _missing_input(self, case: Case) -> str:
        attached = [fold(name) for name in self.variant.attached_fields]
        return Case("", inputs_of(case.fields, attached)).input

    def _assistants_callees(self) -> list[Callee]:
        if self.variant.model is None:
            return [self._backend]
        return [self._backend, self.variant.model]

    def _request(self, case: Case, messages: Sequence[Message]) -> AppRequest:
        variant = self.variant
        case = self._as_the_app_sees_it(case, messages)
        try:
            inputs = (
                self._http_keys(case, messages) if self._app.http else self._function_keys(case)
            )
        except InputError as error:
            raise variant.place.error(str(error)) from None
        fields = dict(sorted(inputs_of(case.fields).items()))
        asks_with = variant.model and [variant.model.spec(), variant.params]
        inputs["unchanged"] = digest([self._state, fields, dict(variant.config), asks_with])
        return AppRequest(
            app=self._backend,
            messages=tuple(messages),
            inputs=inputs,
            code=self._app.code.hash,
            ask_defaults=Request(variant.model, (), variant.params) if variant.model else None,
            bypass_cache=self._app.bypass_cache,
        )

    async def _answer(self, conversation: Conversation) -> None:
        given = tuple(conversation.messages)
        sample = await conversation.ask(lambda: self._request(conversation.case, given))
        turn = read_turn(sample, self._app.code.name, given)
        conversation.add(turn.span)
        conversation.replies.append(sample.reply)
        conversation.data = turn.data
        conversation.calls_known &= turn.calls_known
        conversation.outdated |= turn.code not in ("", self._app.code.hash)

    @cached_property
    def _state(self) -> list[str | None]:
        """What its stored answers hold for."""
        app = self._app
        state: list[str | None] = [app.token]
        if app.reusable:
            # Code that was loaded before its files changed is neither the old app nor the new.
            files = dict.fromkeys([app.watched, hash_of_files(app.folder, app.watch)])
            state = [app.owner, app.version, *files]
        if routing := self._routing():
            state.append(digest(routing))
        return state

    def _routing(self) -> dict[str, str]:
        """The settings from the environment that may decide what answers."""
        if isinstance(self._backend, HttpApp):
            return routing_values(self._backend.headers, self._backend.values)
        if self.variant.model:
            return provider_for(self.variant.model).routing
        return {}

    def _as_the_app_sees_it(self, case: Case, messages: Sequence[Message]) -> Case:
        """The case without its expected answer, and without what the user has yet to say."""
        fields = {name: value for name, value in case.fields.items() if name not in _NEVER_GIVEN}
        if self.variant.script or self.variant.simulate:
            script = fold(self.variant.script or "")
            fields = {name: value for name, value in fields.items() if fold(name) != script}
            fields["input"] = messages[-1].content
        return replace(case, fields=fields | self._files(case))

    def _files(self, case: Case) -> Json:
        """A function gets each attachment's whole path, and a service its data URL."""
        attach, found = self.variant.attach, {}
        for name in attach.fields if attach else ():
            assert attach is not None
            values = (
                [file.url for file in replace(attach, fields=(name,)).of(case)]
                if self._app.http
                else [str(source) for source in attach.sources(case, name)]
            )
            key = next((key for key in case.fields if fold(key) == fold(name)), name)
            found[key] = values if len(values) > 1 else "".join(values)
        return found

    def _function_keys(self, case: Case) -> Json:
        code, config = self._app.code, dict(self.variant.config)
        if unused := [
            name
            for name in config
            if not (code.takes(name) or code.takes_any or code.takes("config"))
        ]:
            hint = suggest(unused[0], code.parameters)
            raise InputError(
                f"{code.name} has no parameter {unused[0]!r} for that `config` key. {hint}"
            )
        given = {"config": config} if "config" not in case else {}
        later = {"messages": None, "ask": None}  # which the provider supplies
        rest = inputs_of(case.fields) | config
        return {"arguments": code.arguments(case, given | config | later, rest)}

    def _http_keys(self, case: Case, messages: Sequence[Message]) -> Json:
        keys, syntax = self._app.http or {}, self.variant.syntax
        names = {"prompt": messages[-1].content} if "prompt" not in case else {}
        conversation = [turn.in_chat_form() for turn in messages]
        case = with_fields(case, **names | dict(self.variant.config) | {"messages": conversation})

        def text(source: str, show: Callable[[object], str] = as_text) -> str:
            return template(source, syntax).render(case, show)

        headers = {
            name: [part if i % 2 else text(part) for i, part in enumerate(VARIABLE.split(value))]
            for name, value in keys["headers"].items()
        }
        url = text(keys["url"], lambda value: in_url(as_text(value), safe=""))
        return keys | {
            "url": url,
            "headers": headers,
            "json": filled_in(keys["json"], case, syntax),
        }
