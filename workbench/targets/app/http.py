"""The user's own HTTP service as an app."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

from workbench.backends.app import AppBackend, AppRequest, Ask
from workbench.backends.errors import CallError, Throttled, TransientError
from workbench.backends.http_transport import Answer, HttpTransport, retry_after
from workbench.backends.keys import check_variables, keys_in, read_key, variables_in
from workbench.core.app import App
from workbench.core.errors import InputError, Place
from workbench.core.reply import Sample
from workbench.core.trace import Span
from workbench.targets.app.answers import stored_answer
from workbench.targets.app.sessions import SESSION, AppSession, SessionRequest
from workbench.targets.app.streams import check_whole, events_in, first_arrival
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import Json, quote, shorten

FIRST_TOKEN = "first_token_ms"  # its name in an answer's details
_SHORTEST_SECRET = 4  # characters


class HttpApp(AppBackend):
    """Calls the user's service. A request's inputs are the app's settings, filled in.

    Each header there is a list of texts, of which every second one names an environment variable.
    So no case's text can name one.
    """

    kind = "http app"
    remote = True
    at_once = 16
    most_at_once = 64

    def __init__(self, app: App, place: Place) -> None:
        super().__init__(app, place)
        self.headers: Mapping[str, str] = (app.http or {})["headers"]

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_in(self.headers.values())

    @cached_property
    def values(self) -> dict[str, str]:
        """The value of each variable that its headers use."""
        return {name: read_key(name, self.app.folder) for name in self.variables}

    def check_access(self) -> None:
        try:
            check_variables(self.values)
        except InputError as error:
            raise self.place.error(str(error)) from None

    async def open(self) -> None:
        self._transport = HttpTransport(self.label)

    async def close(self) -> None:
        await self._transport.close()

    async def answer(self, request: AppRequest, ask: Ask, steps: list[Span]) -> Sample:
        if not isinstance(request, SessionRequest):
            sample, _ = await self._send(request, request.inputs)
            return sample
        session = request.session or AppSession.new()
        sample, carried = await self._send(request, request.inputs_in(session))
        request.sessions.keep(session.after(carried))
        return _with_detail(sample, SESSION, session.id)

    async def _send(self, request: AppRequest, settings: Mapping[str, Any]) -> tuple[Sample, Json]:
        """The app's answer, and the values in it that `carry` picks."""
        headers = {name: self._header_value(parts) for name, parts in settings["headers"].items()}
        secrets = self._secrets_in(headers)
        started = time.perf_counter()
        try:
            whole = await self._transport.ask(
                settings["method"], settings["url"], body=settings["json"], headers=headers
            )
            answer = whole._replace(text=without_keys(whole.text, secrets))
            _check_status(answer)
            result = _read_result(answer, settings)
            sample = stored_answer(without_keys(result, secrets), "the app", request)
            if arrived := first_arrival(whole, partial(_has_piece, settings["output"])):
                sample = _with_detail(sample, FIRST_TOKEN, (arrived - started) * 1000)
            return sample, _carried(whole, settings.get("carry", {}))
        except CallError as error:
            error.args = (Secrets().out_of(without_keys(str(error), secrets)),)
            raise error from None

    def _header_value(self, parts: list[str]) -> str:
        """Join a header's parts, with the value of each variable in place of its name."""
        texts = list(parts)
        texts[1::2] = [self.values[name] for name in parts[1::2]]
        return "".join(texts)

    def _secrets_in(self, headers: Mapping[str, str]) -> list[str]:
        """The texts to hide from the answer. The longest is first, since it may hold another."""
        candidates = {*self.values.values(), *keys_in(headers)}
        secrets = [text for text in candidates if len(text) >= _SHORTEST_SECRET]
        return sorted(secrets, key=len, reverse=True)


def _with_detail(sample: Sample, name: str, value: object) -> Sample:
    return replace(sample, app_details={**(sample.app_details or {}), name: value})


def _has_piece(output_path: str, event: object) -> bool:
    """Whether an event holds some of the output. A stream often opens with an empty text."""
    try:
        return _search(output_path, event) not in (None, "", [])
    except ValueError:  # of an event that has come only in part
        return False


def _carried(answer: Answer, paths: Mapping[str, str]) -> Json:
    """The value at each path. Of a stream it is the last, since each event may repeat an id."""
    if not paths:
        return {}
    events = events_in(answer.text, answer.headers.get("content-type", ""))
    values = {}
    try:
        for event in [json.loads(answer.text)] if events is None else events:
            for name, path in paths.items():
                if (value := _search(path, event)) is not None:
                    values[name] = value
    except (ValueError, RecursionError):
        raise CallError(
            "`carry` cannot be read from the app's response. Check that the response is JSON"
        ) from None
    return values


def _read_result(answer: Answer, settings: Mapping[str, Any]) -> Json:
    """Pick the app's `output` and `data` from its answer, by the paths in its settings.

    With no path for it, the output is the whole text.
    """
    text = answer.text
    output_path = settings["output"]
    paths = dict(settings["data"])
    if output_path:
        paths["output"] = output_path
    events = events_in(text, answer.headers.get("content-type", ""))
    if events is not None and not output_path:
        raise CallError(
            "the app answers with a stream, whose raw events cannot be graded. Give `output`, "
            f"to pick the text from each event: {quote(text, 200)}"
        )
    try:
        result = _pick_values(paths, text, events)
    except json.JSONDecodeError:
        raise CallError(f"the app's answer is not JSON: {quote(text, 200)}") from None
    except (ValueError, RecursionError):
        raise CallError(
            "`output` or `data` cannot be read from the app's response. "
            f"Check their paths against it: {quote(text, 200)}"
        ) from None
    result.setdefault("output", text or None)
    if result["output"] is None:
        raise CallError(_no_output(output_path, text))
    return result


def _no_output(output_path: str | None, text: str) -> str:
    if not output_path:
        return "the app's response is empty"
    return f"the app's response has nothing at `output` ({output_path}): {quote(text, 200)}"


def _pick_values(paths: Mapping[str, str], text: str, events: list[object] | None) -> Json:
    """The value at each JMESPath, in a stream's events or else in the text as JSON."""
    if events is not None:
        check_whole(text, events)
        return {name: _from_events(path, events) for name, path in paths.items()}
    if not paths:  # so the text need not be JSON
        return {}
    data = json.loads(text)
    return {name: _search(path, data) for name, path in paths.items()}


def _search(path: str, data: object) -> Any:
    import jmespath

    return jmespath.search(path, data)


def _from_events(path: str, events: list[object]) -> object:
    """What a path picks from each event. Texts are joined, and so are lists."""
    picked = [_search(path, event) for event in events]
    pieces = [piece for piece in picked if piece is not None]
    if not pieces:
        return None
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if all(isinstance(piece, list) for piece in pieces):
        return list(chain.from_iterable(pieces))
    if len(pieces) > 1:
        raise ValueError("its pieces cannot be joined")
    return pieces[0]


def _check_status(answer: Answer) -> None:
    """Raise CallError unless the call succeeded.

    A refusal may be about one case's tenant or path, so none ends the run.
    """
    if answer.status < 300:
        return
    message = f"HTTP {answer.status}: {shorten(answer.text, 400)}"
    if answer.status == 429:
        raise Throttled(message, retry_after(answer.headers))
    if answer.status == 408 or answer.status >= 500:
        raise TransientError(message, retry_after(answer.headers))
    raise CallError(message)
