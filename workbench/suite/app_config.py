"""A variant's app, its tools' handlers and its simulated user, from their keys."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat

from workbench.backends.keys import VARIABLE, read_key, variables_in
from workbench.conversations.script import script_in
from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.model import Limits, Model
from workbench.core.options import Options
from workbench.core.variant import AppVariant, MultiTurnVariant, Variant
from workbench.graders.base import Context
from workbench.providers.tools import read_tools
from workbench.suite.models import build_judge, check_headers
from workbench.suite.spellings import read_graders
from workbench.templating.template import template
from workbench.usercode.calling import function_name
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.source import source_hash
from workbench.usercode.watched_files import hash_of_files
from workbench.util.values import Json, as_data, as_text, digest, fold, is_blank, quote, to_json

_USUAL_TURNS = 10
MOST_TURNS = 1000  # of a simulated user, and model calls in one turn


class HttpKeys(Options):
    url: str
    method: str | None = None
    body: object = Field(default=None, alias="json")
    headers: dict[str, str] = Field(default_factory=dict)
    output: str | None = None
    data: dict[str, str] = Field(default_factory=dict)
    requests_per_minute: PositiveFloat | None = None


class SimulateKeys(Options):
    goal: str
    model: object = None
    max_turns: Annotated[int, Field(ge=1, le=MOST_TURNS)] = _USUAL_TURNS


def names_in(raw: object, place: Place) -> tuple[str, ...]:
    """One name, or a list of them."""
    items = raw if isinstance(raw, list | tuple) else [] if raw is None else [raw]
    if not all(isinstance(item, str | Path) and str(item).strip() for item in items):
        raise place.error(f"expected a name or a list of names, not {quote(raw)}.")
    return tuple(map(str, items))


def read_code(raw: object, place: Place, functions: FunctionLoader) -> UserFunction:
    if callable(raw):
        return UserFunction(function_name(raw), source_hash(raw), raw)
    try:
        function = functions.load(as_text(raw))
    except InputError as error:
        raise place.error(str(error)) from error.__cause__
    return UserFunction(str(raw), functions.hash(str(raw)), function)


def read_app(
    raw: Mapping[str, object], name: str, place: Place, folder: Path, functions: FunctionLoader
) -> App:
    """`raw` has the variant's keys."""
    given, at = raw["app"], place.at(raw, "app")
    version = None if is_blank(raw.get("version")) else as_text(raw["version"])
    watch = names_in(raw.get("watch"), place.at(raw, "watch"))
    watch = tuple(each.replace("\\", "/") for each in watch)
    try:
        watched = hash_of_files(folder, watch)
    except InputError as error:
        raise place.at(raw, "watch").error(str(error)) from None
    app = App(UserFunction(""), version, watch, watched, folder=folder.absolute())
    if isinstance(given, Mapping):
        return _with_http(app, given, at)
    code = read_code(given, at, functions)
    if callable(given):  # two closures or lambdas may share a name, and must not share answers
        app = replace(app, owner=name)
    if any(each.kind is each.POSITIONAL_ONLY for each in code.parameters.values()):
        raise at.error(f"{code.name} must take its parameters by name. Remove the `/`.")
    return replace(app, code=code)


def _with_http(app: App, raw: Mapping[str, object], place: Place) -> App:
    import jmespath

    keys = HttpKeys.parse(raw, place)
    try:
        parts = urlsplit(keys.url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "{" in parts.netloc or "@" in parts.netloc:
        raise place.at(raw, "url").error(
            "write the address like http://127.0.0.1:8000/ask. Only its path and query can be "
            "templates, and a password goes into `headers`."
        )
    if found := VARIABLE.search(to_json([keys.url, keys.body])):
        raise place.error(
            f"{found[0]} is read from the environment only in `headers`. Move it there."
        )
    check_headers(keys.headers, place.at(raw, "headers"))
    for name in variables_in(keys.headers.values()):
        read_key(name, app.folder)  # so that graders, too, know it for a key
    for key, path in {"output": keys.output or "@", **keys.data}.items():
        try:
            jmespath.compile(path)
        except ValueError:
            raise place.at(raw, "data" if key in keys.data else key).error(
                f"{quote(path)} is not a JMESPath expression. Write it like choices[0].text."
            ) from None
    method = (keys.method or ("GET" if keys.body is None else "POST")).upper()
    http = {"url": keys.url, "method": method, "json": as_data(keys.body)}
    http |= {"output": keys.output, "data": keys.data}
    code = UserFunction(
        f"{parts.scheme}://{parts.netloc}{parts.path}", digest([http, [*keys.headers]])[:12]
    )
    limits = Limits(keys.requests_per_minute)
    return replace(app, code=code, http=http | {"headers": keys.headers}, limits=limits)


def take_handlers(params: Json, place: Place, functions: FunctionLoader) -> dict[str, ToolHandler]:
    """Take `run` and `returns` out of the tools in `params`, since no model is sent those."""
    tools, handlers = params.get("tools"), {}
    if not isinstance(tools, list):
        return {}
    params["tools"] = []
    for tool in tools:
        if isinstance(tool, dict) and (
            own := {k: tool[k] for k in ("run", "returns") if k in tool}
        ):
            tool = {key: value for key, value in tool.items() if key not in own}
            try:
                [declared] = read_tools([tool])
                if len(own) > 1 or "type" in declared:
                    raise InputError("give a function tool either `run` or `returns`.")
            except InputError as error:
                raise place.error(str(error)) from None
            code = read_code(own["run"], place, functions) if "run" in own else None
            handlers[declared["name"]] = ToolHandler(code, own.get("returns"))
        params["tools"].append(tool)
    return handlers


def read_simulate(
    raw: object, place: Place, model: Model | None, context: Context
) -> SimulatedUser:
    keys = SimulateKeys.parse(raw, place)
    if keys.model is not None:
        user = build_judge(keys.model, place.at(raw, "model"), context.functions)
        return SimulatedUser(user.model, keys.goal, keys.max_turns, params=user.params)
    if model is None:
        raise place.error("no model is there to play the user. Give it a `model`.")
    return SimulatedUser(model, keys.goal, keys.max_turns)


def with_opener(variant: Variant, fields: set[str]) -> Variant:
    """A simulated user speaks first if the case has no first turn, or its `input` is the goal.

    For an app, a case's own `messages` are the conversation so far.
    """
    if isinstance(variant, AppVariant) and variant.history is None and "messages" in fields:
        variant = variant.edited(history="messages")
    if not isinstance(variant, MultiTurnVariant):
        return variant
    if variant.simulate is None or variant.user is not None:
        return variant
    goal = template(variant.simulate.goal, variant.syntax)
    opens = "input" not in fields or "input" in map(fold, goal.required | goal.optional)
    return variant.edited(simulate=replace(variant.simulate, opens=opens))


def with_turn_graders(case: Case, scripts: Iterable[str], context: Context) -> Case:
    own = [
        grader.in_script(script, number)
        for script in scripts
        if not case.retired
        for number, turn in enumerate(script_in(case, script), 1)
        if turn.graders is not None
        for grader in read_graders(turn.graders, case.place.at(None, script), context)
    ]
    return replace(case, graders=(*case.graders, *own)) if own else case
