"""The user's own HTTP service as an app."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from workbench.backends.app import AppBackend, AppRequest, Ask
from workbench.backends.errors import CallError, Throttled, TransientError
from workbench.backends.http_transport import Answer, HttpTransport, retry_after
from workbench.backends.keys import check_variables, keys_in, read_key, variables_in
from workbench.core.app import App
from workbench.core.errors import InputError, Place
from workbench.core.reply import Sample
from workbench.targets.app.answers import stored_answer
from workbench.targets.app.streams import check_whole, events_in
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import Json, quote, shorten


class HttpApp(AppBackend):
    """Calls the user's service. A request's inputs are the app's keys, filled in.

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

    async def answer(self, request: AppRequest, ask: Ask) -> Sample:
        keys = request.inputs
        headers = {
            name: "".join(self.values[part] if i % 2 else part for i, part in enumerate(parts))
            for name, parts in keys["headers"].items()
        }
        known = {*self.values.values(), *keys_in(headers)}
        secrets = sorted((each for each in known if len(each) > 3), key=len, reverse=True)
        try:
            answer = await self._transport.ask(keys["method"], keys["url"], keys["json"], headers)
            text = _checked(answer._replace(text=without_keys(answer.text, secrets)))
            found = self._read(text, answer.headers.get("content-type", ""), keys)
            return stored_answer(without_keys(found, secrets), "the app", request)
        except CallError as error:
            error.args = (Secrets().out_of(without_keys(str(error), secrets)),)
            raise error from None

    def _read(self, text: str, content_type: str, keys: Mapping[str, Any]) -> Json:
        paths = keys["data"] | ({"output": keys["output"]} if keys["output"] else {})
        events = events_in(text, content_type)
        if events is not None and not keys["output"]:
            raise CallError(
                "the app answers with a stream, whose raw events cannot be graded. Give `output`, "
                f"to pick the text from each event: {quote(text, 200)}"
            )
        try:
            if events is not None:
                check_whole(text, events)
                found = {name: _from_events(path, events) for name, path in paths.items()}
            else:
                answer = json.loads(text) if paths else None
                found = {name: _search(path, answer) for name, path in paths.items()}
        except (ValueError, RecursionError) as error:
            problem = "is not JSON" if isinstance(error, json.JSONDecodeError) else "does not fit"
            raise CallError(f"the app's answer {problem}: {quote(text, 200)}") from None
        if found.setdefault("output", text or None) is None:
            raise CallError(
                f"the app gave nothing at `output` ({keys['output']}): {quote(text, 200)}"
            )
        return found


def _search(path: str, data: object) -> Any:
    import jmespath

    return jmespath.search(path, data)


def _from_events(path: str, events: list[object]) -> object:
    """What a path picks from each event. Texts are joined, and so are lists."""
    pieces = [piece for event in events if (piece := _search(path, event)) is not None]
    if not pieces:
        return None
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if all(isinstance(piece, list) for piece in pieces):
        return [item for piece in pieces for item in piece]
    if len(pieces) > 1:
        raise ValueError("its pieces cannot be joined")
    return pieces[0]


def _checked(answer: Answer) -> str:
    """A refusal may be about one case's tenant or path, so none ends the run."""
    status, message = answer.status, f"HTTP {answer.status}: {shorten(answer.text, 400)}"
    if status in (408, 429) or status >= 500:
        raise (Throttled if status == 429 else TransientError)(message, retry_after(answer.headers))
    if status >= 300:
        raise CallError(message)
    return answer.text
