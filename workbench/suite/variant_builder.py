"""Builds one variant from its keys."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.variant import AppVariant, Origin, PromptVariant, RecordedVariant, Variant
from workbench.graders.base import Context
from workbench.providers import provider_for
from workbench.providers.tools import read_tools
from workbench.suite.app_config import names_in, read_app, read_code, read_simulate, take_handlers
from workbench.suite.capture_keys import read_override, with_capture
from workbench.suite.includes import TemplateReader
from workbench.suite.models import build_model, params_as_data, params_not_taken
from workbench.suite.named_files import params_with_files, tools_with_files
from workbench.suite.schema_classes import with_json_schemas
from workbench.suite.tool_handlers import take_tools_field
from workbench.suite.variant_keys import VariantKeys, place_of_message
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json, as_data

# A function that stands in for a model may leave these out. That is a warning, and no error.
_COMMON_PARAMS = ("max_tokens", "temperature", "top_p", "top_k", "stop", "seed", "schema", "tools")


class Shared(NamedTuple):
    """What variants take from their suite."""

    folder: Path
    model: Model | None
    params: Json
    context: Context
    templates: TemplateReader


class VariantBuilder:
    """Turns a variant's keys into the variant, and checks that they go together."""

    def __init__(
        self, keys: VariantKeys, *, raw: Mapping[str, object], place: Place, shared: Shared
    ) -> None:
        self._keys = keys
        self._raw = raw  # the keys as they were typed, which know their lines
        self._place = place
        self._shared = shared
        self._functions = shared.context.functions
        self._origins: dict[str, tuple[Origin, ...]] = {}

    def build(self, name: str, bare_prompt: str | None) -> tuple[Variant, str | None]:
        """Give the variant, and the text of its `file` or `bare_prompt`, which has no role yet."""
        keys = self._keys
        self._check_extract()
        if keys.recorded is not None or keys.transcript is not None:
            return self._recorded_variant(name), None
        prompt = self._prompt_file()
        if bare_prompt is not None:
            prompt = self._text(bare_prompt, self._place)
        variant = self._with_behaviour(self._prompt_variant(name))
        if isinstance(variant, AppVariant) and not variant.app.asks:
            return self._without_model(variant), prompt
        self._check_model_calls(variant)
        return variant, prompt

    def _at(self, key: str) -> Place:
        return self._place.at(self._raw, key)

    def _check_extract(self) -> None:
        if self._keys.extract is None:
            return
        try:
            compile_pattern(self._keys.extract)
        except InputError as error:
            raise self._at("extract").error(str(error)) from None

    def _recorded_variant(self, name: str) -> Variant:
        keys = self._keys
        key = "transcript" if keys.recorded is None else "recorded"
        needless = keys.model_fields_set - {key, "extract", "sweep"}
        if needless:
            raise self._at(min(needless)).error(
                "a recorded variant makes no calls, so this key has no effect. Remove it."
            )
        fields = names_in(getattr(keys, key), self._at(key))
        if not fields:
            raise self._at(key).error("this list is empty. Name a field.")
        recorded = fields if len(fields) > 1 else fields[0]
        return RecordedVariant(
            name,
            recorded=recorded,
            holds_conversations=key == "transcript",
            extract=keys.extract,
            place=self._place,
        )

    def _prompt_file(self) -> str | None:
        keys = self._keys
        if keys.file is None:
            return None
        if keys.system is not None or keys.user is not None:
            raise self._place.error(
                "`file` is the whole prompt, so it cannot go with `system` or `user`. "
                "To read one of those from a file, write system: {file: ...}."
            )
        return self._text(keys.file, self._at("file"))

    def _prompt_variant(self, name: str) -> Variant:
        keys = self._keys
        model = self._shared.model
        if keys.model is not None:
            model = build_model(keys.model, self._at("model"), self._functions)
        params = self._params(model)
        messages = self._messages()
        return PromptVariant(
            name,
            system=self._optional_text(keys.system, "system"),
            messages=messages,
            user=self._optional_text(keys.user, "user"),
            model=model,
            params=params,
            extract=keys.extract,
            syntax=self._shared.context.syntax,
            place=self._place,
            history=keys.history,
            origins=self._origins,
        )

    def _params(self, model: Model | None) -> Json:
        """Give the suite's params, overridden by the variant's. A null removes a param."""
        folder = self._shared.folder
        typed = self._keys.params
        variant_params = params_with_files(params_as_data(typed), folder, self._at("params"), typed)
        if model is not None:
            self._check_params_are_taken(model, variant_params)
        params = self._shared.params | variant_params
        if self._keys.tools is not None:
            params["tools"] = tools_with_files(self._keys.tools, folder, self._at("tools"))
        params = with_json_schemas(params, model, place=self._place, functions=self._functions)
        return {name: value for name, value in params.items() if value is not None}

    def _check_params_are_taken(self, model: Model, params: Json) -> None:
        for name in params_not_taken(model, params):
            if name not in _COMMON_PARAMS:
                raise self._at("params").error(
                    f"{model.name} has no parameter {name!r}, so the param would change nothing. "
                    f"Add it, as in `def {model.name}(messages, {name}=None)`, or remove the param."
                )

    def _messages(self) -> tuple[Message, ...]:
        messages = []
        for entry in self._keys.messages or ():
            place = place_of_message(self._raw, self._place, entry.position)
            messages.append(Message(entry.role, self._text(entry.content, place)))
        return tuple(messages)

    def _optional_text(self, source: str | Path | None, key: str) -> str | None:
        if source is None:
            return None
        return self._text(source, self._at(key))

    def _text(self, source: str | Path, place: Place) -> str:
        templates = self._shared.templates
        expansion = templates.read(source, place)
        if expansion.includes or templates.is_outside_suite(expansion.file):
            self._origins[expansion.text] = tuple(expansion.origins(templates.top))
        return expansion.text

    def _with_behaviour(self, variant: Variant) -> Variant:
        """Add what goes beyond one call: tools that run, files, further turns, or an app."""
        keys = self._keys
        context = self._shared.context
        self._check_keys_go_together()
        params = dict(variant.params)
        tools_field = take_tools_field(params, self._at("tools"))
        handlers = take_handlers(params, self._at("tools"), self._functions)
        parts: Json = {
            "params": params,
            "handlers": handlers,
            "tools_field": tools_field,
            "attach": None,
            "max_steps": keys.max_steps,
            "script": keys.turns,
            "config": as_data(keys.config or {}),
        }
        attached_fields = names_in(keys.attach, self._at("attach"))
        if attached_fields:
            parts["attach"] = replace(context.attach, fields=attached_fields)
        if keys.environment is not None:
            parts["environment"] = read_code(
                keys.environment, self._at("environment"), self._functions
            )
        if keys.simulate is not None:
            parts["simulate"] = read_simulate(
                keys.simulate,
                self._at("simulate"),
                model=variant.model,
                context=context,
                templates=self._shared.templates,
            )
        if keys.app is not None:
            app = read_app(
                keys,
                variant_name=variant.name,
                place_of=self._at,
                folder=self._shared.folder,
                functions=self._functions,
            )
            parts["app"] = with_capture(app, keys, self._at)
            parts["override"] = read_override(keys.override, self._at("override"))
            if (handlers or tools_field) and app.asks:
                raise self._at("tools").error(
                    "an app runs its own tools. Remove `run`, `returns`, `mcp` and `field`."
                )
        return variant.edited(**parts)

    def _check_keys_go_together(self) -> None:
        keys = self._keys
        if keys.app:
            self._forbid(["environment", "max_steps"], "with an `app`")
        else:
            app_keys = ["config", "watch", "version", "capture", "override", "price"]
            self._forbid(app_keys, "without an `app`")
        if keys.turns and keys.simulate is not None:
            raise self._at("simulate").error(
                "a variant can have either `turns` or `simulate`, not both. Remove one."
            )

    def _forbid(self, needless_keys: list[str], situation: str) -> None:
        for key in needless_keys:
            if getattr(self._keys, key) is not None:
                raise self._at(key).error(f"this has no effect {situation}. Remove it.")

    def _without_model(self, variant: AppVariant) -> Variant:
        """Take the suite's model and params from an app that calls no model through us."""
        unused = self._keys.model_fields_set & {"model", "params", "tools"}
        if unused and not variant.simulate:
            raise self._at(min(unused)).error(
                "only an app with an `ask` parameter uses this. To change the model calls that "
                "its own code makes, write `override: {model: NAME}`."
            )
        return replace(variant, model=None, params={}, tools_field=None)

    def _check_model_calls(self, variant: Variant) -> None:
        """Raise InputError unless it has a model that takes its params, and its tools can run."""
        if variant.model is None:
            raise self._place.error(
                "this variant has no model. Give the suite or the variant one, "
                "such as `model: local`, which needs no key."
            )
        for tool_name in variant.handlers:
            if _needs_environment(variant, tool_name) and not variant.has_environment:
                raise self._at("tools").error(
                    f"the tool {tool_name} takes `env`, but the variant has no `environment`. "
                    "Add one."
                )
        try:
            provider_for(variant.model).check_params(variant.params)
        except InputError as error:
            raise self._place.error(str(error)) from None


def _needs_environment(variant: Variant, tool_name: str) -> bool:
    """Tell whether a tool's function requires `env`, and that is no argument from the model."""
    function = variant.handlers[tool_name].run
    env = function.parameters.get("env") if function else None
    tools = read_tools(variant.params["tools"])
    declared = next(tool for tool in tools if tool.get("name") == tool_name)
    if "env" in declared["parameters"].get("properties", {}):
        return False
    return env is not None and env.default is env.empty
