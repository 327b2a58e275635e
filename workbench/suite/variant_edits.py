"""Adds a new variant to a suite's keys. A saved prompt never changes: edits add versions."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.core.errors import Place
from workbench.core.variant import Variant
from workbench.providers.tools import read_tools
from workbench.suite.cases import folded_field_names
from workbench.suite.edits import Copy
from workbench.suite.suite import Suite
from workbench.suite.sweep import Sweep, param_of
from workbench.suite.variants import VariantDraft, variant_entries
from workbench.util.values import Json, as_data

# A new entry has these keys as they were typed in its source's entry.
_CALL_KEYS = ("model", "params", "tools")
_CODE_KEYS = ("environment", "simulate", "app", "watch", "version")
# It has these as they are in the new variant's `spec`.
_SPEC_KEYS = ("extract", "history", "attach", "max_steps", "turns", "config")


def add_variant(suite: Suite, root: Any, *, name: str, new: Copy) -> dict[Path, str]:
    """Add a variant to `root`, the suite's keys, and give the new prompt files with their texts."""
    source = suite.variant(new.source)
    listing = root["variants"]
    is_folder = isinstance(listing, str)
    prompt_folder = listing if is_folder else "prompts"
    if is_folder and not root.get("sweep"):
        prompt = _lone_prompt(suite, name, new)
        if prompt is not None:
            return {suite.folder / prompt_folder / f"{name}.txt": prompt + "\n"}

    entries = {entry.name: entry.raw for entry in variant_entries(listing, Place(), suite.folder)}
    if is_folder:  # a folder holds one prompt per version, and this has more
        listing = _as_file_entries(entries, suite.folder)
        root["variants"] = listing
    source_keys = _typed_keys(source, entries, root)
    prompt_keys, files = _prompt_keys(
        new.variant, source, source_keys, folder=suite.folder, stem=f"{prompt_folder}/{name}"
    )
    entry: Json = {}
    if root.get("sweep"):
        entry["sweep"] = False
    entry |= prompt_keys
    entry |= _other_keys(new, source, source_keys, suite_params=root.get("params"))
    if isinstance(listing, list):
        listing.append({"name": name, **entry})
    else:
        listing[name] = entry
    return files


def _lone_prompt(suite: Suite, name: str, new: Copy) -> str | None:
    """Give the variant's prompt, if a file with just that would read back as the whole variant."""
    variant = new.variant
    prompt = variant.user
    if prompt is None:
        prompt = variant.system or ""
    without_prompt = suite.variant(new.source).edited(name=name, system=None, user=None)
    read_back = VariantDraft(without_prompt, prompt).placed(folded_field_names(suite.cases))
    if read_back == variant and _fits_a_file(prompt) and not new.model:
        return prompt
    return None


def _as_file_entries(folder_entries: Json, suite_folder: Path) -> Json:
    """Spell out a folder of versions as `name: {file: PATH}` pairs."""
    return {
        name: {"file": Path(os.path.relpath(entry["file"], suite_folder)).as_posix()}
        for name, entry in folder_entries.items()
    }


def _typed_keys(source: Variant, entries: Json, root: Any) -> Json:
    """Give a saved variant's keys as they were typed, with the model that a sweep gave it."""
    entry_name = source.swept.prompt if source.swept else source.name
    keys = {}
    if isinstance(entries[entry_name], Mapping):
        keys = dict(entries[entry_name])
    if source.swept and "model" in source.swept.axes:
        shown = source.swept.axes["model"]
        models = Sweep(root["sweep"], Place()).axes["model"]
        keys["model"] = next(as_data(model.typed) for model in models if model.shown == shown)
    return keys


def _prompt_keys(
    variant: Variant, source: Variant, source_keys: Json, *, folder: Path, stem: str
) -> tuple[Json, dict[Path, str]]:
    """Give the new entry's `system`, `user` and `messages`, and the new files that they name."""
    keys: Json = {}
    files: dict[Path, str] = {}
    for role in ("system", "user"):
        text = getattr(variant, role)
        if role in source_keys and text == getattr(source, role):
            keys[role] = source_keys[role]
        elif text is not None and _fits_a_file(text):
            file_stem = f"{stem}.user" if files else stem
            file_name = _unused_file_name(folder, file_stem)
            keys[role] = {"file": file_name}
            files[folder / file_name] = text + "\n"
        elif text is not None:
            keys[role] = text
    if variant.messages:
        keys["messages"] = [turn.role_and_content() for turn in variant.messages]
    return keys, files


def _other_keys(new: Copy, source: Variant, source_keys: Json, *, suite_params: Any) -> Json:
    """Give the new entry's keys besides its prompt, in the order in which they are written."""
    variant = new.variant
    keys = {key: source_keys[key] for key in _CALL_KEYS if key in source_keys}
    if _needs_params_spelled_out(variant, source):
        keys.pop("tools", None)
        params = dict.fromkeys(suite_params or ())  # a null takes away one of the suite's params
        params.update(variant.params)
        if variant.handlers:
            params["tools"] = [with_handler(tool, variant) for tool in variant.params["tools"]]
        keys["params"] = params
    keys |= {key: source_keys[key] for key in _CODE_KEYS if key in source_keys}
    if variant.model is not None and (new.model or variant.model != source.model):
        keys["model"] = new.model or variant.model.as_typed()
    keys |= {key: value for key, value in variant.spec().items() if key in _SPEC_KEYS}
    return keys


def _needs_params_spelled_out(variant: Variant, source: Variant) -> bool:
    """Tell whether the source's typed params and tools would not give the variant's."""
    if variant.params != source.params or variant.handlers != source.handlers:
        return True
    return source.swept is not None and any(param_of(axis) for axis in source.swept.axes)


def with_handler(tool: Json, variant: Variant) -> Json:
    """Give a tool as it is typed in a suite, with the `run` or `returns` of its handler."""
    [declared] = read_tools([tool])
    handler = variant.handlers.get(declared.get("name", ""))
    if handler is None:
        return tool
    if handler.run:
        return tool | {"run": handler.run.name}
    return tool | {"returns": handler.returns}


def _unused_file_name(folder: Path, stem: str) -> str:
    name = f"{stem}.txt"
    number = 1
    while (folder / name).exists():
        number += 1
        name = f"{stem}-{number}.txt"
    return name


def _fits_a_file(text: str) -> bool:
    """Tell whether a text would read back from a file.

    Reading a file evens out its line ends, and drops a byte-order mark.
    """
    return "\r" not in text and not text.startswith("\ufeff")
