"""Variants from a mapping, a list of prompt files, or a folder of versions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from workbench.core.errors import InputError, Place, suggest
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.options import Options
from workbench.core.variant import (
    AppVariant,
    PromptVariant,
    RecordedVariant,
    Swept,
    Variant,
    apps_of,
)
from workbench.files.text import read_text
from workbench.graders.base import Context
from workbench.providers import provider_for
from workbench.providers.tools import read_tools
from workbench.suite.app_config import (
    MOST_TURNS,
    names_in,
    read_app,
    read_code,
    read_simulate,
    take_handlers,
)
from workbench.suite.models import build_model, params_left
from workbench.suite.sweep import MOST_VARIANTS, Combination, Sweep, name_of, param_of
from workbench.templating.template import template
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json, Plain, as_data, as_text, fold, natural_order, quote

PROMPT_SUFFIXES = (".txt", ".md", ".j2", ".jinja", ".prompt")
# A function that stands in for a model may leave these out. That is a warning, and no error.
_OF_ANY_MODEL = ("max_tokens", "temperature", "top_p", "top_k", "stop", "seed", "schema", "tools")
_ROLES = ("system", "user", "assistant")


class VariantKeys(Options):
    system: object = None
    messages: object = None
    user: object = None
    file: object = None
    model: object = None
    params: object = None
    tools: object = None
    extract: str | None = None
    recorded: str | list[str] | None = None
    transcript: str | list[str] | None = None
    history: str | None = None
    attach: str | list[str] | None = None
    environment: object = None
    max_steps: Annotated[int, Field(ge=1, le=MOST_TURNS)] | None = None
    turns: str | None = None
    simulate: object = None
    app: object = None
    config: dict[str, object] | None = None
    watch: object = None
    version: object = None
    sweep: bool = True


class Shared(NamedTuple):
    """What variants take from their suite."""

    folder: Path
    model: Model | None
    params: Json
    context: Context


class VariantDraft(NamedTuple):
    """A variant, and its prompt if that was given without a role."""

    variant: Variant
    prompt: str | None = None

    def placed(self, fields: set[str]) -> Variant:
        """A prompt that takes in the case's input is the user turn; any other is the system's."""
        if self.prompt is None:
            return self.variant
        parsed = template(self.prompt, self.variant.syntax)
        used = {*map(fold, parsed.required)} | (fields & {*map(fold, parsed.optional)})
        if "input" in used or (used and "input" not in fields):
            return self.variant.edited(user=self.prompt)
        return self.variant.edited(system=self.prompt)

    def names(self) -> Iterator[str]:
        """The case fields that it may read."""
        variant = self.variant
        yield from filter(None, [variant.history, variant.script])
        yield from variant.attached_fields
        for app in apps_of([variant]):
            yield from app.code.parameters
        for text in (self.prompt or "", *(turn.content for turn in self.variant.turns)):
            try:
                parsed = template(text, self.variant.syntax)
            except InputError as error:
                raise self.variant.place.error(str(error)) from None
            yield from parsed.required | parsed.optional


def draft_variants(
    raw: object, place: Place, shared: Shared, sweep: Sweep
) -> dict[str, VariantDraft]:
    drafts: dict[str, VariantDraft] = {}
    names: set[str] = set()
    for name, entry, where in variant_entries(raw, place, shared.folder):
        if name in names or not name.strip():
            raise where.error(f"the name {name!r} is empty or taken. Give each variant its own.")
        names.add(name)
        drafts |= {d.variant.name: d for d in drafts_of(name, entry, where, shared, sweep)}
        if sweep.axes and len(drafts) > MOST_VARIANTS:
            raise sweep.place.error(f"this makes over {MOST_VARIANTS:,} variants. Sweep less.")
    sweep.check_prompts(names)
    if not drafts:
        raise place.error('there are no variants. Add one, such as v1: {system: "Answer briefly."}')
    used = {axis for d in drafts.values() if d.variant.swept for axis in d.variant.swept.axes}
    for axis in (axis for axis in sweep.axes if axis not in used):
        raise sweep.place.error(f"{axis} would change no variant here. Remove it.")
    return drafts


def drafts_of(
    name: str, raw: object, place: Place, shared: Shared, sweep: Sweep
) -> list[VariantDraft]:
    """One entry's. An axis applies to a variant that has what it sets: a model, or an app."""
    if not sweep.axes:
        return [_draft(name, raw, place, shared)]
    if shared.model is None and "model" in sweep.axes:
        first = sweep.axes["model"][0].typed
        shared = shared._replace(model=build_model(first, sweep.place, shared.context.functions))
    plain = _draft(name, raw, place, shared).variant
    is_fixed = isinstance(raw, Variant) or (
        isinstance(raw, Mapping) and not VariantKeys.parse(raw, place).sweep
    )
    has = {"config": isinstance(plain, AppVariant), "model": plain.model and not callable(raw)}
    axes = [a for a in sweep.axes if not is_fixed and has.get(a.partition(".")[0], plain.model)]
    drafts = []
    for combination in sweep.combinations(axes, name):
        variant, prompt = _draft(name_of(name, combination), raw, place, shared, combination)
        swept = Swept(name, {axis: setting.shown for axis, setting in combination.items()})
        drafts.append(VariantDraft(replace(variant, swept=swept), prompt))
    return drafts


def _overridden(keys: VariantKeys, combination: Combination) -> VariantKeys:
    own: Json = {}
    for axis, (value, _) in combination.items():
        if axis == "model":
            own["model"] = value
        elif param := param_of(axis):
            own["params"] = own.get("params", read_params(keys.params, Place())) | {param: value}
        else:
            own["config"] = {
                **(own.get("config") or keys.config or {}),
                axis.partition(".")[2]: value,
            }
    return keys.model_copy(update=own)


def read_params(raw: object, place: Place) -> Json:
    if not isinstance(raw, Mapping | None):
        raise place.error(f"expected pairs such as {{max_tokens: 200}}, not {quote(raw)}.")
    params = dict(as_data(raw or {}))
    for name in ("max_tokens", "temperature", "top_p"):  # numbers even if they were put in quotes
        if isinstance(params.get(name), str):
            params[name] = as_data(Plain(params[name]))
    return params


def version_files(folder: Path) -> list[Path]:
    """A folder's prompt files in natural order, with v2 before v10."""
    files = [f for f in folder.glob("[!.]*") if f.suffix.lower() in PROMPT_SUFFIXES]
    return sorted(
        (file for file in files if file.stem.lower() != "readme"),
        key=lambda file: natural_order(file.stem),
    )


def variant_entries(raw: object, place: Place, folder: Path) -> Iterator[tuple[str, Any, Place]]:
    if isinstance(raw, Mapping):
        for name, entry in raw.items():
            yield str(name), entry, place.at(raw, str(name))
    elif isinstance(raw, str | Path):
        files = version_files(folder / raw)
        if not files:
            raise place.error(
                f"{folder / raw} is not a folder with prompt files. Put v1.txt, v2.txt ... in it."
            )
        for file in files:
            yield file.stem, {"file": file.absolute()}, Place(str(file))
    elif isinstance(raw, list | tuple):
        for index, entry in enumerate(raw):
            where = place.at(raw, index)
            if isinstance(entry, Mapping) and "name" in entry:
                yield as_text(entry["name"]), {k: v for k, v in entry.items() if k != "name"}, where
            elif isinstance(entry, str | Path) and Path(entry).suffix.lower() in PROMPT_SUFFIXES:
                yield Path(entry).stem, {"file": entry}, where
            else:
                yield f"v{index + 1}", entry, where
    elif raw is not None:
        raise place.error(f"expected `name: variant` pairs or a folder, not {quote(raw)}.")


def _draft(
    name: str, raw: object, place: Place, shared: Shared, combination: Combination | None = None
) -> VariantDraft:
    if isinstance(raw, Variant):
        return VariantDraft(replace(raw, name=name))
    prompt = None
    if callable(raw):
        raw = {"model": raw}
    elif isinstance(raw, Path) or (isinstance(raw, str) and _is_file_name(raw)):
        raw = {"file": raw}
    elif isinstance(raw, str):
        raw, prompt = {}, str(raw)
    keys = _overridden(VariantKeys.parse(raw or {}, place), combination or {})

    def text(key: str) -> str | None:
        value = getattr(keys, key)
        return None if value is None else _text(value, place.at(raw, key), shared.folder)

    if keys.extract is not None:
        try:
            compile_pattern(keys.extract)
        except InputError as error:
            raise place.at(raw, "extract").error(str(error)) from None
    if keys.recorded is not None or keys.transcript is not None:
        return VariantDraft(_recorded(name, keys, raw, place))
    if keys.file is not None:
        if keys.system is not None or keys.user is not None:
            raise place.error("`file` is the whole prompt. Write system: {file: ...} instead.")
        prompt = _text({"file": keys.file}, place.at(raw, "file"), shared.folder)
    model, params = _call_settings(keys, raw, place, shared)
    messages = tuple(read_messages(keys.messages, place.at(raw, "messages"), shared.folder))
    variant = PromptVariant(
        name,
        system=text("system"),
        messages=messages,
        user=text("user"),
        model=model,
        params=params,
        extract=keys.extract,
        syntax=shared.context.syntax,
        place=place,
        history=keys.history,
    )
    return VariantDraft(_with_behaviour(variant, keys, raw, shared), prompt)


def _recorded(name: str, keys: VariantKeys, raw: object, place: Place) -> Variant:
    key = "transcript" if keys.recorded is None else "recorded"
    if others := sorted(keys.model_fields_set - {key, "extract", "sweep"}):
        raise place.at(raw, others[0]).error("a recorded variant makes no calls. Remove this.")
    if not (fields := names_in(getattr(keys, key), place.at(raw, key))):
        raise place.at(raw, key).error("this list is empty. Name a field.")
    recorded, talks = fields if len(fields) > 1 else fields[0], key == "transcript"
    return RecordedVariant(
        name, recorded=recorded, holds_conversations=talks, extract=keys.extract, place=place
    )


def _with_behaviour(variant: Variant, keys: VariantKeys, raw: Any, shared: Shared) -> Variant:
    place, context, params = variant.place, shared.context, dict(variant.params)
    at, functions = partial(place.at, raw), shared.context.functions
    needless = ("environment", "max_steps") if keys.app else ("config", "watch", "version")
    for key in (key for key in needless if getattr(keys, key) is not None):
        raise at(key).error(
            f"this has no effect {'with' if keys.app else 'without'} an `app`. Remove it."
        )
    if keys.turns and keys.simulate is not None:
        raise at("simulate").error("the user follows either `turns` or `simulate`. Remove one.")
    handlers = take_handlers(params, at("tools"), functions)
    attached = names_in(keys.attach, at("attach"))
    parts: Json = {
        "params": params,
        "handlers": handlers,
        "attach": replace(context.attach, fields=attached) if attached else None,
        "max_steps": keys.max_steps,
        "script": keys.turns,
        "config": as_data(keys.config or {}),
    }
    if keys.environment is not None:
        parts["environment"] = read_code(keys.environment, at("environment"), functions)
    if keys.simulate is not None:
        parts["simulate"] = read_simulate(keys.simulate, at("simulate"), variant.model, context)
    if keys.app is not None:
        parts["app"] = read_app(raw, variant.name, place, shared.folder, functions)
        if handlers and parts["app"].asks:
            raise at("tools").error("an app runs its own tools. Remove `run` and `returns`.")
    return _checked(variant.edited(**parts), keys, at)


def _checked(variant: Variant, keys: VariantKeys, at: Callable[[str], Place]) -> Variant:
    if isinstance(variant, AppVariant) and not variant.app.asks:
        unused = keys.model_fields_set & {"model", "params", "tools"}
        if unused and not variant.simulate:
            raise at(min(unused)).error("only an app with an `ask` parameter uses this. Remove it.")
        return replace(variant, model=None, params={})
    if variant.model is None:
        raise variant.place.error(
            "this variant has no model. Give the suite or the variant one, "
            "such as `model: local`, which needs no key."
        )
    for name, handler in variant.handlers.items():
        env = handler.run and handler.run.parameters.get("env")
        declared = next(t for t in read_tools(variant.params["tools"]) if t.get("name") == name)
        is_argument = "env" in declared["parameters"].get("properties", {})
        if env and env.default is env.empty and not (variant.has_environment or is_argument):
            raise at("tools").error(f"{name} takes `env`. Give the variant an `environment`.")
    try:
        provider_for(variant.model).check_params(variant.params)
    except InputError as error:
        raise variant.place.error(str(error)) from None
    return variant


def _is_file_name(text: str) -> bool:
    return text.lower().endswith(PROMPT_SUFFIXES) and len(text.split()) == 1


def _call_settings(
    keys: VariantKeys, raw: object, place: Place, shared: Shared
) -> tuple[Model | None, Json]:
    model = shared.model
    if keys.model is not None:
        model = build_model(keys.model, place.at(raw, "model"), shared.context.functions)
    own = read_params(keys.params, place.at(raw, "params"))
    if model and (left := [name for name in params_left(model, own) if name not in _OF_ANY_MODEL]):
        raise place.at(raw, "params").error(
            f"{model.name} has no parameter {left[0]!r}, so the param would change nothing. "
            f"Add it, as in `def {model.name}(messages, {left[0]}=None)`, or remove the param."
        )
    params = shared.params | own
    if keys.tools is not None:
        params["tools"] = as_data(keys.tools)
    params = {key: value for key, value in params.items() if value is not None}
    return model, params


def read_messages(raw: object, place: Place, folder: Path) -> Iterator[Message]:
    if not isinstance(raw, list | tuple | None):
        raise place.error("expected a list of {role, content}.")
    for index, turn in enumerate(raw or ()):
        where = place.at(raw, index)
        if isinstance(turn, Mapping) and set(turn) == {"role", "content"}:
            pairs = [(turn["role"], turn["content"])]
        elif isinstance(turn, Mapping) and turn and not {"role", "content"} & set(turn):
            pairs = list(turn.items())  # as in {user: ..., assistant: ...}
        else:
            raise where.error(f"expected {{role: ..., content: ...}}, not {quote(turn)}.")
        for role, content in pairs:
            if fold(str(role)) not in _ROLES:
                raise where.error(f"unknown role {str(role)!r}. {suggest(role, _ROLES)}")
            yield Message(fold(role), _text(content, where, folder))


def _text(raw: object, place: Place, folder: Path) -> str:
    if isinstance(raw, Mapping) and set(raw) == {"file"} and isinstance(raw["file"], str | Path):
        raw = Path(raw["file"])
    if isinstance(raw, Path):
        return read_text(folder / raw, place).removesuffix("\n")
    if isinstance(raw, Mapping | list | None):
        raise place.error(
            f"expected text or {{file: PATH}}, not {quote(raw)}. "
            "Put text in quotes if it starts with a brace or a bracket."
        )
    return as_text(str(raw) if isinstance(raw, str) else raw)
