"""The user's own app: a function or an HTTP service, asked once for each user turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote as in_url

from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.environment import VARIABLE, read_key, routing_values, variables_in
from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.core.template import filled_in, template
from workbench.core.transcript import said
from workbench.core.values import Json, as_text, digest, fold
from workbench.core.variant import Variant
from workbench.providers import provider_for
from workbench.targets.conversation import Conversation, Talk

_NEVER_GIVEN = {"expected", "expected_keywords", "expected_not"}


class AppTarget(Conversation):
    hides_code = ages = True
    deterministic = False

    def __init__(self, variant: Variant) -> None:
        super().__init__(variant)
        assert variant.app is not None
        self._app = app = variant.app
        headers = app.http["headers"] if app.http else {}
        self._model = Model(
            "http app" if app.http else "function app",
            app.code.name,
            function=app.code.function,
            place=variant.place,
            limits=app.limits,
            reusable=app.reusable,
            secrets=variables_in(headers.values()),
            folder=app.folder,
            only_named=not (app.http or app.code.function),
        )

    @cached_property
    def _state(self) -> list[str | None]:
        state = self._app.state()
        if self._app.http:
            values = {name: read_key(name, self._app.folder) for name in self._model.secrets}
            routing = routing_values(self._app.http["headers"], values)
        else:
            routing = provider_for(self.variant.model).routing if self.variant.model else {}
        return [*state, digest(routing)] if routing else state

    @cached_property
    def has_lasting_replies(self) -> bool:
        return super().has_lasting_replies and not self._app.asks

    def _own_models(self) -> list[Model]:
        return [self._model, *([self.variant.model] if self.variant.model else ())]

    def _request(self, case: Case, messages: Sequence[Message]) -> Request:
        variant, app = self.variant, self._app
        fields = {k: v for k, v in case.fields.items() if k not in _NEVER_GIVEN}
        if variant.script or variant.simulate:  # it must not see what the user has yet to say
            fields = {k: v for k, v in fields.items() if fold(k) != fold(variant.script or "")}
            fields["input"] = messages[-1].content
        known = replace(case, fields=fields | self._files(case))
        inputs = dict(sorted(inputs_of(known.fields).items()))
        try:
            keys = self._http_keys(known, messages) if app.http else self._function_keys(known)
        except InputError as error:
            raise variant.place.error(str(error)) from None
        asked = Request(variant.model, (), variant.params) if variant.model else None
        own = variant.model and [variant.model.spec(), variant.params]
        keys["unchanged"] = digest([self._state, inputs, dict(variant.config), own])
        return Request(
            self._model, tuple(messages), keys, afresh=app.afresh, asked=asked, code=app.code.hash
        )

    async def _answer(self, talk: Talk) -> None:
        heard = [turn for turn in talk.messages if not turn.inner]
        reply = await talk.ask(lambda: self._request(talk.case, heard))
        own = [Message.from_json(row) for row in reply.raw["steps"]]
        # Its own transcript may repeat the talk so far, and end with its output.
        starts = [i + 1 for i, step in enumerate(own) if step.role == "user" and not step.inner]
        asks = [i for i in starts if own[i - 1].content == heard[-1].content]
        since = asks[-1] if asks else starts[0] if len(starts) == 1 else 0
        talk.steps += [
            s for i, s in enumerate(own) if s.inner or (i >= since and s.role != "system")
        ]
        last = talk.steps[-1]
        if last.inner or last != ("assistant", reply.output):
            known = {call.id for step in own for call in step.tool_calls}
            calls = tuple(call for call in reply.tool_calls if not call.id or call.id not in known)
            talk.steps.append(said(reply).carrying(tool_calls=calls))
        talk.replies.append(reply)
        talk.data = reply.raw["data"]
        has_steps = any(step.tool_calls or not step.inner for step in own)
        talk.calls_known &= bool(reply.raw.get("reports_calls") or has_steps or reply.tool_calls)
        talk.outdated |= reply.raw.get("code", "") not in ("", self._app.code.hash)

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
        talk = [turn.in_chat_form() for turn in messages]
        case = with_fields(case, **names | dict(self.variant.config) | {"messages": talk})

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
