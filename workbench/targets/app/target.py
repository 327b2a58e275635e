"""The user's own app: a function or an HTTP service, asked once for each user turn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote as url_quote

from workbench.backends.app import AppBackend, AppRequest, Callee
from workbench.backends.keys import VARIABLE, routing_values
from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Sample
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
from workbench.util.values import Json, as_text, digest, fold, quote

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
        backend_class = HttpApp if variant.app.http else FunctionApp
        self._backend: AppBackend = backend_class(variant.app, variant.place)

    @cached_property
    def has_lasting_replies(self) -> bool:
        return super().has_lasting_replies and not self._app.asks

    async def run(self, case: Case, calls: Calls) -> Transcript:
        conversation = await self._begin(case, calls)
        with conversation.keeping_steps():
            await self._converse(conversation, self._answer)
        return conversation.transcript()

    def flaw_in(self, answers: Sequence[Transcript]) -> str:
        override = self.variant.override
        if not override:
            return ""
        if not any(answer.traffic.prompts for answer in answers):
            return "`override` changed nothing, since no model call of the app was captured"
        found = {old for answer in answers for old in answer.traffic.replaced}
        for old in [*override.replace, *override.replace_in_user]:
            if old not in found:
                where = (
                    "system prompt or tool description" if old in override.replace else "user turn"
                )
                return (
                    f"`override` replaces {quote(old, 200)}, but no {where} that the app sent has "
                    "that text. Copy the text exactly from the app's code"
                )
        return ""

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
            if self._app.http:
                inputs = self._http_inputs(case, messages)
            else:
                inputs = self._function_inputs(case)
        except InputError as error:
            raise variant.place.error(str(error)) from None
        ask_defaults = None
        ask_settings = None
        if variant.model:
            ask_defaults = Request(variant.model, (), variant.params)
            ask_settings = [variant.model.spec(), variant.params]
        # This is part of the request's hash, so a stored answer is used only while it is the same.
        fields = dict(sorted(inputs_of(case.fields).items()))
        unchanged = [self._state, fields, dict(variant.config), ask_settings]
        if variant.override:
            unchanged.append(variant.override.spec())
        inputs["unchanged"] = digest(unchanged)
        return AppRequest(
            app=self._backend,
            messages=tuple(messages),
            inputs=inputs,
            code=self._app.code.hash,
            ask_defaults=ask_defaults,
            bypass_cache=self._app.bypass_cache,
            override=variant.override,
        )

    async def _answer(self, conversation: Conversation) -> None:
        given = tuple(conversation.messages)
        sample = await conversation.ask(lambda: self._request(conversation.case, given))
        self._add_turn(conversation, sample, given)

    def _add_turn(
        self, conversation: Conversation, sample: Sample, given: Sequence[Message]
    ) -> None:
        turn = read_turn(sample, self._app.code.name, given)
        conversation.add(turn.span)
        conversation.replies.append(sample.reply)
        conversation.data = turn.data
        conversation.traffic = conversation.traffic.plus(turn.traffic)
        conversation.calls_known &= turn.calls_known
        conversation.outdated |= turn.code not in ("", self._app.code.hash)

    @cached_property
    def _state(self) -> list[str | None]:
        """The facts about the app that must stay the same for a stored answer to be used."""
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
        """The case's fields with attachments, as the app gets them: one text, or else a list."""
        attach = self.variant.attach
        if not attach:
            return {}
        files: Json = {}
        for name in attach.fields:
            if self._app.http:  # a service gets each file's data URL
                one_field = replace(attach, fields=(name,))
                values = [file.url for file in one_field.of(case)]
            else:  # a function gets its whole path
                values = [str(source) for source in attach.sources(case, name)]
            key = _as_spelled_in(case, name)
            files[key] = values if len(values) > 1 else "".join(values)
        return files

    def _function_inputs(self, case: Case) -> Json:
        """The arguments to call a function app with."""
        self._check_config_is_taken()
        config = dict(self.variant.config)
        supplied: Json = {}
        if "config" not in case:
            supplied["config"] = config
        supplied |= config
        supplied |= {"messages": None, "ask": None}  # which FunctionApp fills in
        rest = inputs_of(case.fields) | config
        return {"arguments": self._app.code.arguments(case, supplied, rest)}

    def _check_config_is_taken(self) -> None:
        """Raise InputError for a key of `config` that would not reach the function."""
        code = self._app.code
        for name in self.variant.config:
            if not (code.takes(name) or code.takes_any or code.takes("config")):
                hint = suggest(name, code.parameters)
                raise InputError(
                    f"{code.name} has no parameter for the `config` key {name!r}. {hint}"
                )

    def _http_inputs(self, case: Case, messages: Sequence[Message]) -> Json:
        """An HTTP app's settings, with the case's fields filled in."""
        settings = self._app.http or {}
        syntax = self.variant.syntax
        extra_fields: Json = {}
        if "prompt" not in case:
            extra_fields["prompt"] = messages[-1].content
        extra_fields.update(self.variant.config)
        extra_fields["messages"] = [turn.in_chat_form() for turn in messages]
        case = with_fields(case, **extra_fields)
        headers = {
            name: self._header_parts(text, case) for name, text in settings["headers"].items()
        }
        return settings | {
            "url": template(settings["url"], syntax).render(case, _as_url_part),
            "headers": headers,
            "json": filled_in(settings["json"], case, syntax),
        }

    def _header_parts(self, header: str, case: Case) -> list[str]:
        """A header as a list: texts with the case filled in, and a variable's name between each."""
        syntax = self.variant.syntax
        parts = VARIABLE.split(header)
        parts[::2] = [template(text, syntax).render(case, as_text) for text in parts[::2]]
        return parts


def _as_spelled_in(case: Case, name: str) -> str:
    """The case's own spelling of a field's name, or the name itself if it has no such field."""
    for field in case.fields:
        if fold(field) == fold(name):
            return field
    return name


def _as_url_part(value: object) -> str:
    return url_quote(as_text(value), safe="")
