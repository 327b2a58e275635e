"""A variant as the texts of a form, and back."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.options import given
from workbench.core.variant import AppVariant, Variant
from workbench.files.yaml_text import one_line, to_yaml
from workbench.files.yaml_tree import parse_yaml
from workbench.providers import provider_for
from workbench.providers.tools import read_tools
from workbench.suite.app_config import take_handlers
from workbench.suite.checks import check_fields
from workbench.suite.edits import Copy
from workbench.suite.models import build_model
from workbench.suite.suite import Suite
from workbench.suite.suite_edits import with_handler
from workbench.suite.variants import read_params
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json, as_data, quote

_LEFT_OPEN = re.compile(r"\{\{(?![^{}]*\}\})[ \w.]*\}?(?=[^\"':]|$)")


def fields_of(variant: Variant) -> Json:
    """Those that apply to it. A recorded variant has none."""
    if variant.recorded is not None:
        return {}
    params = dict(variant.params)
    tools = [with_handler(tool, variant) for tool in params.pop("tools", ())]
    fields: Json = {"config": _yaml(variant.config)} if isinstance(variant, AppVariant) else {}
    fields |= {
        "system": variant.system or "",
        "messages": [[t.role, t.content] for t in variant.messages],
    }
    fields |= {"user": variant.user or "", "extract": variant.extract or ""}
    if variant.model:
        fields |= {
            "model": model_text(variant.model),
            "params": _yaml(params),
            "tools": _yaml(tools),
        }
    return fields


def model_text(model: Model) -> str:
    keys: Json = {**model.as_typed(), **given(asdict(model.limits))}
    keys |= {"price": model.price.model_dump(exclude_unset=True)} if model.price else {}
    return one_line(keys) if len(keys) > 1 else keys["id"]


def _yaml(value: object) -> str:
    return to_yaml(value).rstrip("\n") if value else ""


def variant_from(fields: Json, source: Variant, name: str, suite: Suite) -> Copy | dict[str, str]:
    """The variant, or else what is wrong with each field that is not valid."""
    variant, before = replace(source, name=name, place=Place()), fields_of(source)
    changed = [key for key in _READERS if key in fields and fields[key] != before.get(key, "")]
    problems, functions = {}, FunctionLoader(suite.folder)
    for key in changed:
        try:
            edited = _READERS[key](variant, fields[key], functions)
            if key in ("system", "messages", "user", "config"):
                _check_closed(edited, source)
                check_fields(edited, suite.cases)
            variant = edited
        except InputError as error:
            problems[key] = str(error)
    if (
        not problems
        and variant.model
        and (of_call := [k for k in ("params", "tools", "model") if k in changed])
    ):
        try:
            provider_for(variant.model).check_params(variant.params)
        except InputError as error:
            problems[of_call[0]] = str(error)
    model = "model" in changed and not problems and _model_keys(fields["model"])
    return problems or Copy(variant, source.name, model or None)


def _check_closed(variant: Variant, source: Variant) -> None:
    """To a template, `{{ name }` is only text. In a form it is a field that is half typed."""
    meant = {found for turn in source.turns for found in _LEFT_OPEN.findall(turn.content)}
    for turn in variant.turns:
        for found in (found for found in _LEFT_OPEN.findall(turn.content) if found not in meant):
            raise InputError(f"{quote(found)} is not closed. End it with }}}}.")


def _messages(variant: Variant, turns: list[list[str]], functions: FunctionLoader) -> Variant:
    for number, (_, text) in enumerate(turns, 1):
        if not text.strip():
            raise InputError(f"turn {number} is empty. Fill it in, or remove it.")
    return variant.edited(messages=tuple(Message(role, text) for role, text in turns))


def _model_keys(text: str) -> object:
    return parse_yaml(text, Place()) if text.lstrip().startswith("{") else text.strip()


def _params(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    params = read_params(parse_yaml(text, Place()), Place())
    if empty := [name for name, value in params.items() if value is None]:
        raise InputError(f"{empty[0]} has no value. Give it one, or remove it.")
    if "tools" in params:
        raise InputError("tools have a field of their own. Move them there.")
    return variant.edited(params=params | {k: v for k, v in variant.params.items() if k == "tools"})


def _tools(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    tools = as_data(parse_yaml(text, Place())) or []
    if not isinstance(tools, list):
        raise InputError("tools are a list. Start each with `- name:`.")
    loaded = {each.run.name: each for each in variant.handlers.values() if each.run}
    kept = {}
    for tool in (t for t in tools if isinstance(t, dict) and str(t.get("run")) in loaded):
        handler = loaded[tool.pop("run")]  # which may be no file's
        kept[read_tools([tool])[0]["name"]] = handler
    params = {k: v for k, v in variant.params.items() if k != "tools"} | (
        {"tools": tools} if tools else {}
    )
    handlers = kept | take_handlers(params, Place(), functions)
    if handlers and isinstance(variant, AppVariant):
        raise InputError("an app runs its own tools. Remove `run` and `returns`.")
    return variant.edited(params=params, handlers=handlers)


def _config(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    config = as_data(parse_yaml(text, Place())) or {}
    if not isinstance(config, dict):
        raise InputError("a config is pairs, such as `k: 3`.")
    return variant.edited(config=config)


def _extract(variant: Variant, text: str, functions: FunctionLoader) -> Variant:
    compile_pattern(text)
    return replace(variant, extract=text or None)


_READERS: Mapping[str, Callable[[Variant, Any, FunctionLoader], Variant]] = {
    "config": _config,
    "system": lambda variant, text, _: variant.edited(system=text or None),
    "messages": _messages,
    "user": lambda variant, text, _: variant.edited(user=text or None),
    "extract": _extract,
    "model": lambda v, text, functions: v.edited(
        model=build_model(_model_keys(text), Place(), functions)
    ),
    "params": _params,
    "tools": _tools,
}
