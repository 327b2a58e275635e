"""The new text of each file that edits touch. A saved prompt never changes: edits add versions."""

import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.variant import Variant
from workbench.files.encodings import encoding_of
from workbench.files.text import read_bytes, read_text
from workbench.files.yaml_edit import editable, meaning, rewritten
from workbench.files.yaml_tree import parse_yaml
from workbench.graders.base import Grader
from workbench.providers.tools import read_tools
from workbench.suite.case_edits import (
    REMOVED,
    can_take,
    edit_case_file,
    edit_case_list,
    is_text,
    spelled_json,
)
from workbench.suite.edits import Copy, Edits
from workbench.suite.sources import ADDED
from workbench.suite.suite import Suite
from workbench.suite.sweep import Sweep, param_of
from workbench.suite.variants import VariantDraft, variant_entries
from workbench.util.values import Json, as_data, fold, natural_order

_AS_IN_SPEC = ("extract", "history", "attach", "max_steps", "turns", "config")


def edited_files(suite: Suite, edits: Edits) -> dict[Path, str]:
    assert suite.path is not None
    text = read_text(suite.path, Place())
    before = parse_yaml(text, Place(str(suite.path)))
    root = editable(before)
    files: dict[Path, str] = {}
    for name, variant in edits.variants.items():
        files |= _add_variant(suite, root, name, variant)
    if edits.expected or edits.cases or edits.removed:
        files |= _edit_cases(suite, root, edits)
    if edits.graders is not None:
        root["graders"] = _graders(root.get("graders"), suite.graders or (), edits.graders)
    if edits.baseline is not None:
        root["baseline"] = edits.baseline
    elif edits.variants and isinstance(root["variants"], str) and not root.get("baseline"):
        first = next(variant_entries(root["variants"], Place(), suite.folder))[0]
        if any(natural_order(name) < natural_order(first) for name in edits.variants):
            root["baseline"] = first  # or the new file would come first, and take its place
    if meaning(root) != meaning(before):
        is_json = suite.path.suffix.lower() == ".json"
        files[suite.path] = spelled_json(as_data(root), 2) if is_json else rewritten(text, root)
    return files


def encoding_in(suite: Suite, path: Path) -> str:
    """The encoding in which the suite reads a file, and so the one in which it is written."""
    if path in suite._decodings:
        return suite._decodings[path].encoding
    return encoding_of(read_bytes(path, Place())) if path.exists() else "utf-8"


def _add_variant(suite: Suite, root: Any, name: str, new: Copy) -> dict[Path, str]:
    variant, source, listed = new.variant, suite.variant(new.source), root["variants"]
    folder = listed if isinstance(listed, str) else "prompts"
    if isinstance(listed, str) and not root.get("sweep"):
        prompt = variant.user if variant.user is not None else variant.system or ""
        fields = {fold(name) for case in suite.cases for name in case.fields}
        bare = source.edited(name=name, system=None, user=None)
        if (
            VariantDraft(bare, prompt).placed(fields) == variant
            and _fits_a_file(prompt)
            and not new.model
        ):
            return {suite.folder / folder / f"{name}.txt": prompt + "\n"}
    entries = {key: entry for key, entry, _ in variant_entries(listed, Place(), suite.folder)}
    if isinstance(listed, str):  # a folder holds one prompt per version, and this has more
        root["variants"] = listed = {
            key: {"file": Path(os.path.relpath(entry["file"], suite.folder)).as_posix()}
            for key, entry in entries.items()
        }
    typed = entries[source.swept.prompt if source.swept else new.source]
    kept = dict(typed) if isinstance(typed, Mapping) else {}
    axes = source.swept.axes if source.swept else {}
    if "model" in axes:
        models = Sweep(root["sweep"], Place()).axes["model"]
        kept["model"] = next(as_data(each.typed) for each in models if each.shown == axes["model"])
    entry: Json = {"sweep": False} if root.get("sweep") else {}
    files: dict[Path, str] = {}
    for role, text in {"system": variant.system, "user": variant.user}.items():
        if role in kept and text == getattr(source, role):
            entry[role] = kept[role]
        elif text is not None and _fits_a_file(text):
            entry[role] = {
                "file": _unused(suite.folder, f"{folder}/{name}{'.user' if files else ''}")
            }
            files[suite.folder / entry[role]["file"]] = text + "\n"
        elif text is not None:
            entry[role] = text
    if variant.messages:
        entry["messages"] = [turn.role_and_content() for turn in variant.messages]
    entry |= {key: kept[key] for key in ("model", "params", "tools") if key in kept}
    if (variant.params, variant.handlers) != (source.params, source.handlers) or any(
        map(param_of, axes)
    ):
        entry.pop("tools", None)
        entry["params"] = dict.fromkeys(root.get("params") or ()) | dict(variant.params)
        if variant.handlers:
            entry["params"]["tools"] = [with_handler(t, variant) for t in variant.params["tools"]]
    entry |= {
        k: kept[k] for k in ("environment", "simulate", "app", "watch", "version") if k in kept
    }
    if variant.model is not None and (new.model or variant.model != source.model):
        entry["model"] = new.model or variant.model.as_typed()
    entry |= {key: value for key, value in variant.spec().items() if key in _AS_IN_SPEC}
    if isinstance(listed, list):
        listed.append({"name": name, **entry})
    else:
        listed[name] = entry
    return files


def _unused(folder: Path, stem: str) -> str:
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.txt" for n in count(1))
    return next(name for name in names if not (folder / name).exists())


def with_handler(tool: Json, variant: Variant) -> Json:
    handler = variant.handlers.get(read_tools([tool])[0].get("name", ""))
    if handler is None:
        return tool
    return tool | ({"run": handler.run.name} if handler.run else {"returns": handler.returns})


def _fits_a_file(text: str) -> bool:
    """Reading a file evens out its line ends, and drops a byte-order mark."""
    return "\r" not in text and not text.startswith("\ufeff")


def _edit_cases(suite: Suite, root: Any, edits: Edits) -> dict[Path, str]:
    added = [
        fields
        | ({"expected": edits.expected[fields["id"]]} if fields["id"] in edits.expected else {})
        for fields in edits.cases
    ]
    corrections: dict[Case, object] = {
        case: REMOVED if case.id in edits.removed else edits.expected[case.id]
        for case in suite.cases
        if case.id in edits.expected or case.id in edits.removed
    }
    sources = root["cases"] if isinstance(root["cases"], list) else [root["cases"]]
    keyed = [source for source in sources if isinstance(source, Mapping) and "file" in source]
    files: dict[Path, str] = {}
    last = Path(suite.cases[-1].place.file)
    mapped = suite.columns or bool(keyed)
    if corrections and any("rows" in source for source in keyed):
        raise InputError(
            "cases that are nested in their rows are never rewritten. Edit their file."
        )
    column = _expected_column([suite.columns, *(source.get("columns") or {} for source in keyed)])
    is_inline = last.name == getattr(suite.path, "name", "")
    is_guessed = any(each.samples for at, each in suite._decodings.items() if at.name == last.name)
    stays_as_it_is = mapped or is_guessed or not can_take(last, added)
    if added and not (last.name == ADDED or is_inline) and stays_as_it_is:
        root["cases"] = [*sources, ADDED]
        files[suite.folder / ADDED] = "".join(spelled_json(case) + "\n" for case in added)
        added = []
    homes = {case.place.file: case for case in suite.cases}
    for home, sample in homes.items():
        own = {case: value for case, value in corrections.items() if case.place.file == home}
        new = added if home == suite.cases[-1].place.file else []
        path = next(
            p for p in suite._sources if p.parts[-len(Path(home).parts) :] == Path(home).parts
        )
        if path == suite.path:
            edit_case_list(root["cases"], own, new, column)
        elif own or new:
            if not is_text(path):
                raise InputError(
                    f"{path} is not a text file, so it is never rewritten. "
                    "Make the change there, or save it as CSV."
                )
            theirs = "expected" if path.name == ADDED else column
            text = read_text(path, Place(), encoding_in(suite, path))
            files[path] = edit_case_file(path, text, sample, own, new, theirs)
    return files


def _expected_column(renames: Sequence[Mapping[str, str]]) -> str:
    """What the case files call `expected`. `columns` may be written either way round."""
    pairs = [(str(a), str(b)) for columns in renames for a, b in columns.items()]
    pairs += [(b, a) for a, b in pairs if not b.startswith("other_")]
    return next((theirs for theirs, ours in pairs if fold(ours) == "expected"), "expected")


def _graders(typed: object, saved: Sequence[Grader], wanted: Sequence[Grader]) -> list[Any]:
    """The wanted graders, in which whatever was not edited stays as it was typed."""
    nodes = typed if isinstance(typed, list) else [typed]
    was = [(grader.spec(), node) for grader, node in zip(saved, nodes, strict=False)]
    specs = [grader.spec() for grader in wanted]
    written: list[Any] = []
    for spec in specs:
        alike = [pair for pair in was if pair[0]["type"] == spec["type"]]
        old, node = max(alike, key=lambda pair: _likeness(pair[0], spec), default=({}, {}))
        was = [pair for pair in was if pair[0] is not old or meaning(old) != meaning(spec)]
        if meaning(old) != meaning(spec):
            same = {key for key in old if key in spec and meaning(old[key]) == meaning(spec[key])}
            as_typed = (
                {k: v for k, v in node.items() if k in same} if isinstance(node, dict) else {}
            )
            node = spec | as_typed
        written.append(node)
    return written


def _likeness(old: Mapping[str, object], new: Mapping[str, object]) -> int:
    return -sum(meaning(old.get(key)) != meaning(new.get(key)) for key in {*old, *new})
