"""A variant's app, its tools' handlers and its simulated user, from their keys."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import SplitResult

from workbench.backends.keys import VARIABLE, read_key, variables_in
from workbench.conversations.script import script_in
from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.model import Limits, Model
from workbench.core.variant import AppVariant, MultiTurnVariant, Variant
from workbench.graders.base import Context
from workbench.providers.tools import read_tools
from workbench.suite.includes import TemplateReader
from workbench.suite.key_types import check_names
from workbench.suite.models import build_judge, check_headers, split_http_url
from workbench.suite.spellings import read_graders
from workbench.suite.tool_handlers import take_mcp_tools
from workbench.suite.variant_keys import HttpKeys, SimulateKeys, VariantKeys
from workbench.templating.template import template
from workbench.usercode.calling import function_name
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.source import source_hash
from workbench.usercode.watched_files import hash_of_files
from workbench.util.values import Json, as_data, as_text, digest, fold, quote, to_json

_HANDLER_KEYS = ("run", "returns")


def names_in(raw: object, place: Place) -> tuple[str, ...]:
    """Read one name, or a list of them."""
    try:
        return check_names(raw)
    except ValueError as error:
        raise place.error(str(error)) from None


def read_code(raw: object, place: Place, functions: FunctionLoader) -> UserFunction:
    """Read a function, or load the one that `file.py:function` names."""
    if callable(raw):
        return UserFunction(function_name(raw), source_hash(raw), raw)
    try:
        function = functions.load(as_text(raw))
    except InputError as error:
        raise place.error(str(error)) from error.__cause__
    return UserFunction(str(raw), functions.hash(str(raw)), function)


def read_app(
    keys: VariantKeys,
    *,
    variant_name: str,
    place_of: Callable[[str], Place],
    folder: Path,
    functions: FunctionLoader,
) -> App:
    """Build the app that a variant's keys describe. `place_of` gives the place of such a key."""
    watch = tuple(pattern.replace("\\", "/") for pattern in keys.watch or ())
    try:
        watched = hash_of_files(folder, watch)
    except InputError as error:
        raise place_of("watch").error(str(error)) from None
    app = App(
        UserFunction(""),
        version=keys.version or None,
        watch=watch,
        watched=watched,
        folder=folder.absolute(),
    )
    place = place_of("app")
    if isinstance(keys.app, Mapping):
        app = _with_http(app, keys.app, place)
        _check_carried_names(app, keys.config or {}, place.at(keys.app, "carry"))
        return app
    code = read_code(keys.app, place, functions)
    if callable(keys.app):  # two closures or lambdas may share a name, and must not share answers
        app = replace(app, owner=variant_name)
    if any(parameter.kind is parameter.POSITIONAL_ONLY for parameter in code.parameters.values()):
        raise place.error(f"{code.name} must take its parameters by name. Remove the `/`.")
    return replace(app, code=code)


def _with_http(app: App, raw: Mapping[str, object], place: Place) -> App:
    keys = HttpKeys.parse(raw, place)
    url = _split_app_url(keys.url, place.at(raw, "url"))
    if variable := VARIABLE.search(to_json([keys.url, keys.body])):
        raise place.error(
            f"{variable[0]} is read from the environment only in `headers`. Move it there."
        )
    check_headers(keys.headers, place.at(raw, "headers"))
    for name in variables_in(keys.headers.values()):
        read_key(name, app.folder)  # so that graders, too, know it for a key
    _check_response_paths(keys, raw, place)

    default_method = "GET" if keys.body is None else "POST"
    http = {
        "url": keys.url,
        "method": (keys.method or default_method).upper(),
        "json": as_data(keys.body),
        "output": keys.output,
        "data": keys.data,
    }
    if keys.carry:
        http["carry"] = keys.carry
    header_names = list(keys.headers)
    code = UserFunction(f"{url.scheme}://{url.netloc}{url.path}", digest([http, header_names])[:12])
    limits = Limits(keys.requests_per_minute)
    return replace(app, code=code, http=http | {"headers": keys.headers}, limits=limits)


def _split_app_url(url: str, place: Place) -> SplitResult:
    parts = split_http_url(url)
    if parts is None or "{" in parts.netloc or "@" in parts.netloc:
        raise place.error(
            "write the address like http://127.0.0.1:8000/ask. Only its path and query can be "
            "templates, and a password goes into `headers`."
        )
    return parts


def _check_response_paths(keys: HttpKeys, raw: Mapping[str, object], place: Place) -> None:
    """Raise InputError unless `output`, `data` and `carry` hold JMESPath expressions."""
    import jmespath

    paths = [("output", keys.output or "@")]
    paths += [("data", path) for path in keys.data.values()]
    paths += [("carry", path) for path in keys.carry.values()]
    for key, path in paths:
        try:
            jmespath.compile(path)
        except ValueError:
            raise place.at(raw, key).error(
                f"{quote(path)} is not a JMESPath expression. Write it like choices[0].text."
            ) from None


def _check_carried_names(app: App, config: Iterable[str], place: Place) -> None:
    taken = {"input", "prompt", "messages", "expected", *map(fold, config)}
    for name in (app.http or {}).get("carry", ()):
        if fold(name) in taken:
            raise place.error(f"templates already use the name {name!r}. Choose another name.")


def take_handlers(params: Json, place: Place, functions: FunctionLoader) -> dict[str, ToolHandler]:
    """Take `run`, `returns` and `mcp` out of the tools in `params`: no model is sent those.

    This changes `params`, and gives the handlers by the names of their tools.
    """
    handlers = take_mcp_tools(params, place, functions)
    tools = params.get("tools")
    if not isinstance(tools, list):
        return {}
    params["tools"] = []
    for tool in tools:
        if not (isinstance(tool, dict) and ("run" in tool or "returns" in tool)):
            params["tools"].append(tool)
            continue
        declaration = {key: value for key, value in tool.items() if key not in _HANDLER_KEYS}
        try:
            [declared] = read_tools([declaration])
        except InputError as error:
            raise place.error(str(error)) from None
        if "type" in declared:
            raise place.error(
                "only a function tool can have `run` or `returns`, and this tool has the type "
                f"{quote(declared['type'])}. Remove that key."
            )
        if "run" in tool and "returns" in tool:
            raise place.error(
                f"the tool {declared['name']} has both `run` and `returns`. Remove one."
            )
        code = None
        if "run" in tool:
            code = read_code(tool["run"], place, functions)
        handlers[declared["name"]] = ToolHandler(code, tool.get("returns"))
        params["tools"].append(declaration)
    return handlers


def read_simulate(
    raw: Mapping[str, object],
    place: Place,
    *,
    model: Model | None,
    context: Context,
    templates: TemplateReader,
) -> SimulatedUser:
    """Build a simulated user. It is played by the variant's `model` unless it names another."""
    keys = SimulateKeys.parse(raw, place)
    goal = templates.read(keys.goal, place.at(raw, "goal")).text
    if keys.model is not None:
        player = build_judge(keys.model, place.at(raw, "model"), context.functions)
        return SimulatedUser(player.model, goal, keys.max_turns, params=player.params)
    if model is None:
        raise place.error("the simulated user has no model. Add `model` under `simulate`.")
    return SimulatedUser(model, goal, keys.max_turns)


def with_conversation_start(variant: Variant, fields: set[str]) -> Variant:
    """Settle how a variant's conversations begin, given the folded names of the cases' fields.

    A simulated user speaks first if the case has no first turn, or its `input` is the goal.
    For an app, a case's own `messages` are the conversation so far.
    """
    if isinstance(variant, AppVariant) and variant.history is None and "messages" in fields:
        variant = variant.edited(history="messages")
    if not isinstance(variant, MultiTurnVariant):
        return variant
    if variant.simulate is None or variant.user is not None:
        return variant
    goal = template(variant.simulate.goal, variant.syntax)
    goal_fields = {fold(name) for name in goal.required | goal.optional}
    opens = "input" not in fields or "input" in goal_fields
    return variant.edited(simulate=replace(variant.simulate, opens=opens))


def script_fields(variants: Iterable[Variant]) -> list[str]:
    """List the case fields in which these variants find their scripts, each once."""
    return list(dict.fromkeys(variant.script for variant in variants if variant.script))


def with_turn_graders(case: Case, scripts: Iterable[str], context: Context) -> Case:
    """Add to a case the graders that the turns of its scripts have. `scripts` names the fields."""
    if case.retired:
        return case
    turn_graders = []
    for script in scripts:
        for number, turn in enumerate(script_in(case, script), 1):
            if turn.graders is None:
                continue
            for grader in read_graders(turn.graders, case.place.at(None, script), context):
                turn_graders.append(grader.in_script(script, number))
    if not turn_graders:
        return case
    return replace(case, graders=(*case.graders, *turn_graders))
