"""A variant as the texts of a form, and back."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError, Place
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.options import given
from workbench.core.variant import AppVariant, Variant
from workbench.files.yaml_text import one_line, to_yaml
from workbench.files.yaml_tree import parse_yaml
from workbench.graders.judging import Judge
from workbench.live.form_checks import check_braces, check_params, check_reads_the_case
from workbench.live.mcp_consent import check_connected
from workbench.live.override_form import REPLACING, captures_calls, with_params, with_replacements
from workbench.providers import provider_for
from workbench.providers.tools import read_tools
from workbench.suite.app_config import take_handlers
from workbench.suite.checks import check_fields
from workbench.suite.edits import Copy, JudgeEdit
from workbench.suite.models import build_judge, build_model
from workbench.suite.schema_classes import with_json_schemas
from workbench.suite.suite import Suite
from workbench.suite.tool_handlers import take_tools_field, typed_tools
from workbench.suite.variants import read_params
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json, as_data

_PROMPT_FIELDS = ("system", "messages", "user")
# A function that is typed as a model is loaded once, so that its replies last while typing goes on.
_LOADERS: WeakKeyDictionary[Suite, FunctionLoader] = WeakKeyDictionary()


def fields_of(variant: Variant) -> Json:
    """Give the texts of the form's fields that apply to a variant. A recorded variant has none."""
    if variant.recorded is not None:
        return {}
    params = dict(variant.params)
    params.pop("tools", None)
    fields: Json = {}
    if isinstance(variant, AppVariant):
        fields["config"] = yaml_text(variant.config)
    if captures_calls(variant):
        fields["override"] = yaml_text(variant.override.params)
        for field in REPLACING:
            fields[field] = [list(pair) for pair in getattr(variant.override, field).items()]
    fields["system"] = variant.system or ""
    fields["messages"] = [[message.role, message.content] for message in variant.messages]
    fields["user"] = variant.user or ""
    fields["extract"] = variant.extract or ""
    if variant.model:
        fields["model"] = model_text(variant.model)
        fields["params"] = yaml_text(params)
        fields["tools"] = yaml_text(typed_tools(variant))
    return fields


def model_text(model: Model, params: Mapping[str, object] | None = None) -> str:
    """Give a model as it would be typed: its id or, if it has other keys, one line of YAML."""
    keys: Json = {**model.as_typed(), **given(asdict(model.limits))}
    if model.price:
        keys["price"] = model.price.model_dump(exclude_unset=True)
    if params:
        keys["params"] = params
    if len(keys) > 1:
        return one_line(keys)
    return str(keys["id"])


def judge_text(judge: Judge | None) -> str:
    return model_text(judge.model, judge.params) if judge else ""


def judge_from(text: str, suite: Suite) -> JudgeEdit:
    """Read a typed judge. Raises InputError if it is none."""
    if not text.strip():
        return JudgeEdit(None, typed=None)
    typed = model_keys(text)
    return JudgeEdit(build_judge(typed, Place(), _loader_for(suite)), typed)


def _loader_for(suite: Suite) -> FunctionLoader:
    return _LOADERS.setdefault(suite, FunctionLoader(suite.folder))


def yaml_text(value: object) -> str:
    """Give params, tools or a config as their field holds them."""
    if not value:
        return ""
    return to_yaml(value).rstrip("\n")


def variant_from(typed: Json, source: Variant, suite: Suite) -> Copy | dict[str, str]:
    """Build a copy of `source` with the typed fields, or give what is wrong with each bad one."""
    variant = replace(source, place=Place())
    sample = next((case for case in suite.cases if not case.retired), suite.cases[0])
    changed = [key for key in _READERS if key in typed]
    problems = {}
    for key in changed:
        try:
            if key == "tools":
                check_connected(typed[key], suite, _loader_for(suite))
            read = _READERS[key]
            edited = read(variant, typed[key], _loader_for(suite))
            if key in (*_PROMPT_FIELDS, "config"):
                check_braces(edited, source, sample)
                check_fields(edited, suite.cases)
            if key == "tools" and edited.tools_field:
                check_fields(edited, suite.cases)
            if key == "params":
                check_params(edited, source)
            variant = edited
        except InputError as error:
            problems[key] = str(error)
    if problems:
        return problems

    changes_to_prompt = [key for key in _PROMPT_FIELDS if key in changed]
    try:
        check_reads_the_case(variant, source, sample)
    except InputError as error:
        return {changes_to_prompt[-1]: str(error)}
    changes_to_call = [key for key in ("params", "tools", "model") if key in changed]
    if variant.model and changes_to_call:
        try:
            provider_for(variant.model).check_params(variant.params)
        except InputError as error:
            return {changes_to_call[0]: str(error)}
    typed_model = model_keys(typed["model"]) if "model" in changed else None
    return Copy(variant, source.name, typed_model or None)


def _read_messages(variant: Variant, turns: list[list[str]], functions: FunctionLoader) -> Variant:
    for number, (_, text) in enumerate(turns, 1):
        if not text.strip():
            raise InputError(f"turn {number} is empty. Fill it in, or remove it.")
    return variant.edited(messages=tuple(Message(role, text) for role, text in turns))


def model_keys(text: str) -> object:
    """Read the model field, which holds an id or a YAML mapping."""
    if text.lstrip().startswith("{"):
        return parse_yaml(text, Place())
    return text.strip()


def _read_model(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    return variant.edited(model=build_model(model_keys(text), Place(), functions))


def _read_params(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    params = read_params(parse_yaml(text, Place()), Place())
    if empty := [name for name, value in params.items() if value is None]:
        raise InputError(f"{empty[0]} has no value. Give it one, or remove it.")
    if "tools" in params:
        raise InputError("tools do not belong among the parameters. Move them to Tools.")
    if variant.model is not None:
        params = with_json_schemas(params, variant.model, place=Place(), functions=functions)
    if "tools" in variant.params:
        params = params | {"tools": variant.params["tools"]}
    return variant.edited(params=params)


def _read_tools(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    tools = as_data(parse_yaml(text, Place())) or []
    if not isinstance(tools, list):
        raise InputError("write the tools as a list. Start each with `- name:`.")

    # A function that is loaded already is kept, since it may have no file to load it from.
    loaded = {handler.run.name: handler for handler in variant.handlers.values() if handler.run}
    kept = {}
    for tool in tools:
        if isinstance(tool, dict) and str(tool.get("run")) in loaded:
            handler = loaded[tool.pop("run")]
            tool_name = read_tools([tool])[0]["name"]
            kept[tool_name] = handler

    params = {key: value for key, value in variant.params.items() if key != "tools"}
    if tools:
        params["tools"] = tools
    tools_field = take_tools_field(params, Place())
    handlers = kept | take_handlers(params, Place(), functions)
    if (handlers or tools_field) and isinstance(variant, AppVariant):
        raise InputError("an app runs its own tools. Remove `run`, `returns`, `mcp` and `field`.")
    return variant.edited(params=params, handlers=handlers, tools_field=tools_field)


def _read_config(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    config = as_data(parse_yaml(text, Place())) or {}
    if not isinstance(config, dict):
        raise InputError("write the config as `key: value` pairs, such as `k: 3`.")
    return variant.edited(config=config)


def _read_extract(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    compile_pattern(text)
    return replace(variant, extract=text or None)


# Each puts the text of one field into a variant, or raises InputError. They run in this order.
_READERS: Mapping[str, Callable[[Variant, Any, FunctionLoader], Variant]] = {
    "config": _read_config,
    "override": lambda variant, text, _: with_params(variant, text),
    "replace": lambda variant, pairs, _: with_replacements(variant, "replace", pairs),
    "replace_in_user": lambda variant, pairs, _: with_replacements(
        variant, "replace_in_user", pairs
    ),
    "system": lambda variant, text, _: variant.edited(system=text or None),
    "messages": _read_messages,
    "user": lambda variant, text, _: variant.edited(user=text or None),
    "extract": _read_extract,
    "model": _read_model,
    "params": _read_params,
    "tools": _read_tools,
}
