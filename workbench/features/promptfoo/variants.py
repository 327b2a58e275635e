"""promptfoo's prompts, on each of its providers, as variants."""

from workbench.core.errors import InputError
from workbench.features.promptfoo.apps import WRAPPER, WRAPPER_FILE
from workbench.features.promptfoo.assertions import placeholder
from workbench.features.promptfoo.config import Config, Lost
from workbench.features.promptfoo.prompts import ImportedPrompt, prompt_keys, read_prompts
from workbench.features.promptfoo.providers import (
    ECHO,
    ImportedProvider,
    params_with_defaults,
    read_providers,
)
from workbench.util.values import Json, shorten

_ECHO_CODE = '''import json


def echo(messages):
    """Gives the prompt back, as promptfoo's echo provider does."""
    if len(messages) == 1:
        return messages[0]["content"]
    return json.dumps(messages, ensure_ascii=False, separators=(",", ":"))
'''


def read_variants(config: Config, cases: list[Json]) -> tuple[Json, dict[str, str]]:
    """Give the variants, and the files that they need.

    If a stand-in has to be written, every case gets a placeholder grader.
    """
    if all("provider_output" in case for case in cases):
        return {"recorded": {"recorded": "provider_output"}}, {}
    key = "providers" if "providers" in config.root else "targets"
    providers = list(read_providers(config, config.root.get(key), config.place_of(key)))
    has_affixes = any("prompt_prefix" in case or "prompt_suffix" in case for case in cases)
    variants = _variants(providers, _usable_prompts(config, has_affixes))
    if not providers or not variants:
        missing = "every prompt" if providers else "every provider"
        reason = "none could be carried over, so a stand-in was written"
        loss = config.lose(missing, config.place, reason)
        for case in cases:
            case["graders"].insert(0, placeholder(loss))
    if not variants:
        variants = {"stand-in": {"model": "local", "user": "{{ prompt }}"}}
    return variants, _files_for(providers)


def _usable_prompts(config: Config, has_affixes: bool) -> list[tuple[ImportedPrompt, Json]]:
    """Give each prompt that can be carried over, with the keys of a variant that send it."""
    raw = config.root.get("prompts", "{{prompt}}")
    usable = []
    for prompt in read_prompts(config, raw, config.place_of("prompts")):
        try:
            keys = prompt_keys(prompt.text, has_affixes=has_affixes, file_vars=config.attached)
        except (Lost, InputError) as why:
            config.lose(shorten(prompt.label, 40), prompt.place, why)
        else:
            usable.append((prompt, keys))
    return usable


def _variants(
    providers: list[ImportedProvider], prompts: list[tuple[ImportedPrompt, Json]]
) -> Json:
    """Make a variant of each prompt on each provider that takes it, or else on `local`."""
    stand_in = ImportedProvider(label="", model="local", params={}, prompts=None)
    variants: Json = {}
    for provider in providers or [stand_in]:
        for number, (prompt, keys) in enumerate(prompts, 1):
            if not _takes(provider, prompt):
                continue
            name = prompt.name or f"prompt-{number}"
            if len(providers) > 1:
                name += f" @ {provider.label}"
            while name in variants:
                name += "+"
            variant = dict(provider.app or {"model": provider.model})
            params = params_with_defaults(provider, prompt.params)
            if params and provider is not stand_in:
                variant["params"] = params
            variants[name] = variant | keys
    return variants


def _takes(provider: ImportedProvider, prompt: ImportedPrompt) -> bool:
    if provider.prompts is None:
        return True
    labels = map(str, provider.prompts)
    return any(prompt.label == label or prompt.label.startswith(f"{label}:") for label in labels)


def _files_for(providers: list[ImportedProvider]) -> dict[str, str]:
    files = {}
    if any(provider.model == ECHO for provider in providers):
        files["echo.py"] = _ECHO_CODE
    if any(provider.app and "config" in provider.app for provider in providers):  # a Python one
        files[WRAPPER_FILE] = WRAPPER
    return files
