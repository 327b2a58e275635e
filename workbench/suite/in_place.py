"""Writes a change to a saved variant over the file or the value that holds it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.suite.changed_variants import Copy, changed_axes, changed_keys, with_changes
from workbench.suite.listing import Listing
from workbench.suite.param_edits import change_params, has_own_tools, put_key
from workbench.suite.template_edits import fits_a_file
from workbench.suite.tool_file_edits import tools_keeping_files
from workbench.util.values import Json, as_data


def check_keeps_axes(source: Variant, copy: Copy) -> None:
    """Raise InputError if a change is to something that the suite's sweep sets."""
    for axis in changed_axes(source, copy):
        raise InputError(
            f"the suite's sweep sets {axis.rpartition('.')[2]}, so this cannot be saved in place. "
            "Save it as a new variant."
        )


def change_variant(listing: Listing, name: str, copy: Copy, *, is_alone: bool) -> None:
    """Change an entry. What it takes from the suite is changed there only if it `is_alone`."""
    old = listing.suite.variant(copy.source)
    new = copy.variant
    check_keeps_axes(old, copy)
    keys = listing.entries[name]
    _change_prompt(listing, name, old=old, new=new)
    _change_messages(listing, name, old=old.messages, new=new.messages)
    if old.extract != new.extract:
        put_key(keys, "extract", new.extract)
    if copy.model:
        _change_model(keys, listing.root, copy.model, is_alone=is_alone)
    owner = None
    if is_alone or has_own_tools(keys):
        owner = [listing.root.get("params"), listing.entries]
    spell_tools = partial(tools_keeping_files, templates=listing.templates, owner=owner)
    change_params(keys, listing.root, old=old, new=new, is_alone=is_alone, spell_tools=spell_tools)
    _change_pairs(keys, "config", old=old.config, new=new.config)
    _change_pairs(keys, "override", old=old.override.spec(), new=new.override.spec())


def _change_pairs(
    keys: Json, key: str, *, old: Mapping[str, object], new: Mapping[str, object]
) -> None:
    """Write the pairs that have changed, and so none that a sweep sets."""
    if changed_keys(old, new):
        put_key(keys, key, with_changes(keys.get(key) or {}, old, new) or None)


def with_spelling_of(typed: object, value: object) -> object:
    """Give a value in which each key that has not changed is as it was typed."""
    if not (isinstance(typed, Mapping) and isinstance(value, Mapping)):
        return value
    same = {key for key in typed if key in value and as_data(typed[key]) == as_data(value[key])}
    return {key: typed[key] if key in same else item for key, item in value.items()}


def _change_prompt(listing: Listing, name: str, *, old: Variant, new: Variant) -> None:
    roles = [role for role in ("system", "user") if getattr(old, role) != getattr(new, role)]
    if not roles:
        return
    keys = listing.entries[name]
    file_role = None
    if "file" in keys:  # which has no role, and allows no other text beside it
        file_role = "system" if old.user is None else "user"
        keys[file_role] = {"file": keys.pop("file")}
    for role in roles:
        text = getattr(new, role)
        if text is not None:
            text = _written(listing, keys.get(role), old=getattr(old, role), new=text, stem=name)
        put_key(keys, role, text)
    is_lone_file = file_role and isinstance(keys.get(file_role), Mapping)
    is_lone_file = is_lone_file and not ("system" in keys and "user" in keys)
    if file_role and is_lone_file and listing.role_of(getattr(new, file_role)) == file_role:
        keys["file"] = keys.pop(file_role)["file"]


def _written(listing: Listing, typed: object, *, old: str, new: str, stem: str) -> object:
    """Put a text where the old one is, and give the value that then stands for it."""
    if isinstance(typed, Mapping) and fits_a_file(new):
        return {"file": listing.overwrite(typed["file"], old=old, new=new, stem=stem)}
    if isinstance(typed, str):
        return listing.templates.edited(listing.templates.read(typed), new)
    return new


class _TypedTurns(NamedTuple):
    """An item of `messages`, its keys that hold a text, and the turns that those give."""

    item: Json
    text_keys: list[str]
    turns: Sequence[Message]


def _typed_turns(items: Sequence[Json], turns: Sequence[Message]) -> list[_TypedTurns]:
    typed = []
    for item in items:
        text_keys = ["content"] if "content" in item else list(item)
        typed.append(_TypedTurns(item, text_keys, turns[: len(text_keys)]))
        turns = turns[len(text_keys) :]
    return typed


def _change_messages(
    listing: Listing, name: str, *, old: Sequence[Message], new: Sequence[Message]
) -> None:
    if old == new:
        return
    keys = listing.entries[name]
    typed = _typed_turns(keys.get("messages") or (), old)
    if [turn.role for turn in old] != [turn.role for turn in new]:
        put_key(keys, "messages", _items_for(listing, new, typed) or None)
        return
    texts = (turn.content for turn in new)
    for item, text_keys, turns in typed:
        for key, turn in zip(text_keys, turns, strict=True):
            text = next(texts)
            if text != turn.content:
                item[key] = _written(listing, item[key], old=turn.content, new=text, stem=name)


def _items_for(
    listing: Listing, turns: Sequence[Message], typed: Sequence[_TypedTurns]
) -> list[Json]:
    """Give the items for some turns. Those that the suite has already stay as they were typed."""
    sources = [listing.templates.read(each.item[key]) for each in typed for key in each.text_keys]
    items: list[Json] = []
    while turns:
        same = next((each for each in typed if each.turns == turns[: len(each.turns)]), None)
        items.append(same.item if same else listing.new_message(turns[0], sources))
        turns = turns[len(same.turns) if same else 1 :]
    return items


def _change_model(keys: Json, root: Json, model: object, *, is_alone: bool) -> None:
    old = keys.get("model") or root.get("model")
    if keys.get("simulate") and not keys["simulate"].get("model"):
        keys["simulate"]["model"] = old  # which went on playing the user while the edit was tried
    holder = root if is_alone and "model" not in keys else keys
    holder["model"] = with_spelling_of(old, model)
