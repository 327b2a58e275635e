"""Where a variant is saved, and how it differs from that and from its baseline."""

import os
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.live.session import Session
from workbench.live.variants import VariantPage, pages
from workbench.results.views.html import LONGEST_TEXT
from workbench.suite.keys import read_merged_keys
from workbench.suite.listing import Listing
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text, shorten

_FILES: WeakKeyDictionary[Suite, dict[str, str]] = WeakKeyDictionary()  # by the entry's name
_OTHER_KEYS = ("attach", "max_steps", "turns", "simulate", "config", "extract", "tools_field")


def file_of(saved: Suite, entry: str) -> str:
    """Name the file that holds a saved variant's prompt. A suite made in Python has none."""
    if saved.path is None:
        return ""
    if saved not in _FILES:
        _FILES[saved] = {}
        with suppress(InputError):
            root = read_merged_keys(saved.path)
            if isinstance(root, dict) and root.get("variants"):
                entries = Listing(saved, root).entries
                _FILES[saved] = {name: _prompt_file(keys) for name, keys in entries.items()}
    file = saved.folder / (_FILES[saved].get(entry) or saved.path.name)
    return Path(os.path.relpath(file, saved.folder)).as_posix()


def _prompt_file(keys: Json) -> str:
    for text in (keys, keys.get("system"), keys.get("user")):
        if isinstance(text, Mapping) and text.get("file"):
            return str(text["file"])
    return ""


def unsaved_lines(page: VariantPage) -> int:
    """Count the lines that were added, changed or removed. An example turn counts as one."""
    count = 0
    for field, now in page.fields.items():
        was = page.started_from[field]
        if now == was:
            continue
        matcher = SequenceMatcher(None, _lines(was), _lines(now), autojunk=False)
        for kind, start, end, new_start, new_end in matcher.get_opcodes():
            if kind != "equal":
                count += max(end - start, new_end - new_start)
    return count


def _lines(value: str | list[list[str]]) -> list[str]:
    if isinstance(value, str):
        return value.split("\n") if value else []
    return [str(list(turn)) for turn in value]


def baseline_of(session: Session, page: VariantPage) -> Variant | None:
    """Give what a variant is compared with, unless that is the variant itself."""
    shown = session.editing.shown
    name = shown._baselines.get(page.column or "", shown.baseline)
    return None if page.column in (None, name) else shown.variants[name]


def comparison(session: Session, name: str) -> Json | None:
    state = session.editing
    page = pages(state).get(name)
    baseline = baseline_of(session, page) if page else None
    if not (page and page.column and baseline):
        return None
    sides = (baseline, state.suite.variants[page.column])
    old, new = (
        {"name": each.name, "text": shorten(_as_one_text(each), 5 * LONGEST_TEXT)} for each in sides
    )
    return {"old": old, "new": new}


def _as_one_text(variant: Variant) -> str:
    """Give everything that a variant sends."""
    if variant.recorded is not None:
        return f"recorded in {', '.join(variant.outputs)}"
    turns = [f"{turn.role}: {turn.content}" for turn in variant.turns]
    if variant.history:
        turns.insert(-1, f"history: the turns in {variant.history}")
    spec = variant.spec()
    keys = {
        "model": variant.model and str(variant.model),
        "server": variant.model and variant.model.base_url,
        **variant.params,
        "app": spec.get("app", {}).get("name"),
    }
    for tool, handler in variant.handlers.items():
        keys[f"{tool} runs"] = handler.run and handler.run.name
        keys[f"{tool} is on"] = handler.mcp and handler.mcp.server.name
        keys[f"{tool} returns"] = handler.returns
    keys |= {key: spec.get(key) for key in _OTHER_KEYS}
    keys |= {
        f"override {key}": as_text(value) or "not sent"
        for key, value in variant.override.params.items()
    }
    for old, new in [*variant.override.replace.items(), *variant.override.replace_in_user.items()]:
        turns.append(f"in place of: {old}\nit sends: {new}")
    settings = [f"{key}: {as_text(value)}" for key, value in keys.items() if value is not None]
    return "\n".join([*turns, "", *settings])


VIEWS = {"prompt.comparison": comparison}
