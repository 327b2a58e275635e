"""Adds a new variant to a suite's keys."""

from functools import partial

from workbench.core.errors import Place
from workbench.core.variant import Variant
from workbench.suite.changed_variants import Copy, entry_name
from workbench.suite.includes import Expansion
from workbench.suite.listing import Listing
from workbench.suite.param_edits import change_params, state_swept_params
from workbench.suite.sweep import Sweep, model_name
from workbench.suite.template_edits import fits_a_file
from workbench.suite.tool_file_edits import tools_keeping_files
from workbench.util.values import Json, as_data

# A new entry has these keys as they were typed in its source's entry.
_CALL_KEYS = ("model", "params", "tools")
_CODE_KEYS = ("environment", "simulate", "app", "watch", "version", "capture", "price")
# It has these as they are in the new variant's `spec`.
_SPEC_KEYS = ("extract", "history", "attach", "max_steps", "turns", "config", "override")


def add_variant(listing: Listing, name: str, new: Copy) -> None:
    """Add an entry. Its prompt gets files of its own, so that editing it changes no other."""
    source = listing.suite.variant(new.source)
    root = listing.root
    sources = listing.templates_of(entry_name(source))
    if listing.versions_folder and not root.get("sweep"):
        prompt = _lone_prompt(listing, source, new)
        if prompt is not None:
            typed = listing.templates.copied(sources, prompt, listing.new_files_folder)
            listing.entries[name] = {"file": listing.new_file(name, typed)}
            return
    source_keys = _typed_keys(listing, source)
    entry: Json = {}
    if root.get("sweep"):
        entry["sweep"] = False
    entry |= _prompt_keys(listing, name, new, source_keys=source_keys, sources=sources)
    entry |= _other_keys(new, source, source_keys, listing=listing)
    listing.entries[name] = entry


def _lone_prompt(listing: Listing, source: Variant, new: Copy) -> str | None:
    """Give the variant's prompt, if a file with just that would read back as the whole variant."""
    variant = new.variant
    prompt = variant.user
    if prompt is None:
        prompt = variant.system or ""
    texts = {"system": None, "user": None, listing.role_of(prompt): prompt}
    read_back = source.edited(name=variant.name, **texts)
    if read_back == variant and fits_a_file(prompt) and not new.model:
        return prompt
    return None


def _typed_keys(listing: Listing, source: Variant) -> Json:
    """Give a saved variant's keys as they were typed, with the model that a sweep gave it."""
    keys = dict(listing.saved[entry_name(source)].keys)
    if source.swept and "model" in source.swept.axes:
        shown = source.swept.axes["model"]
        models = Sweep(listing.root["sweep"], Place()).axes["model"]
        typed = next(as_data(model.typed) for model in models if model.shown == shown)
        own = keys.get("model") or listing.root.get("model")
        names_own_model = isinstance(typed, str) and typed == model_name(own)
        keys["model"] = as_data(own) if names_own_model else typed
    return keys


def _prompt_keys(
    listing: Listing, name: str, new: Copy, *, source_keys: Json, sources: list[Expansion]
) -> Json:
    """Give the new entry's `system`, `user` and `messages`."""
    keys: Json = {}
    stem = name
    for role in ("system", "user"):
        text = getattr(new.variant, role)
        if text is None:
            continue
        inline = listing.templates.copied(sources, text, listing.suite.folder)
        if inline == source_keys.get(role) or not fits_a_file(text):
            keys[role] = inline
        else:
            typed = listing.templates.copied(sources, text, listing.new_files_folder)
            keys[role] = {"file": listing.new_file(stem, typed)}
            stem = f"{name}.user"
    if new.variant.messages:
        keys["messages"] = [listing.new_message(turn, sources) for turn in new.variant.messages]
    return keys


def _other_keys(new: Copy, source: Variant, source_keys: Json, *, listing: Listing) -> Json:
    """Give the new entry's keys besides its prompt, in the order in which they are written."""
    variant = new.variant
    root = listing.root
    spell_tools = partial(tools_keeping_files, templates=listing.templates)
    keys = {key: source_keys[key] for key in _CALL_KEYS if key in source_keys}
    state_swept_params(keys, root, source)
    change_params(keys, root, old=source, new=variant, is_alone=False, spell_tools=spell_tools)
    keys |= {key: source_keys[key] for key in _CODE_KEYS if key in source_keys}
    if variant.model is not None and (new.model or variant.model != source.model):
        keys["model"] = new.model or variant.model.as_typed()
    keys |= {key: value for key, value in variant.spec().items() if key in _SPEC_KEYS}
    return keys
