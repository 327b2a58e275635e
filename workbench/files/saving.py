"""Writes edits into a suite's files. A saved prompt is never changed: edits become new versions."""

from __future__ import annotations

import codecs
import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.core.suite import BaseSuite
from workbench.core.values import fold, to_json
from workbench.files.case_edits import can_take, edit_case_file, edit_case_list
from workbench.files.edits import Copy, Edits
from workbench.files.output import check_writable, write_text
from workbench.files.text import fingerprint, read_bytes, read_text
from workbench.files.variants import Draft, variant_entries
from workbench.files.workbook import WORKBOOK_SUFFIXES
from workbench.files.yaml_edit import YamlDocument, plain

_ADDED = "added.jsonl"  # for new cases, where the suite's own file cannot take them


def save_edits(suite: BaseSuite, edits: Edits) -> list[Path]:
    """Returns the files written. If one of them changed since it was read, nothing is written."""
    if suite.path is None:
        raise InputError(
            "this suite was made in Python, so it has no file. Its edits are in .suite."
        )
    _check_unchanged(suite, suite.path)
    document = YamlDocument(read_text(suite.path, Place()))
    before, root = str(document), document.root
    files: dict[Path, str] = {}
    for name, variant in edits.variants.items():
        files |= _add_variant(suite, root, name, variant)
    for path in files:
        if path.exists():
            raise InputError(f"{path} has appeared on disk. Nothing was saved. Reload, then save.")
    if edits.expected or edits.cases:
        files |= _edit_cases(suite, root, edits)
    if edits.graders is not None:
        _set_graders(suite, root, edits)
    if edits.baseline is not None:
        root["baseline"] = edits.baseline
    if str(document) != before:
        files[suite.path] = str(document)
    for path in files:
        check_writable(path)
    for path, text in files.items():
        write_text(path, _in_style_of(path, text))
    return list(files)


def _check_unchanged(suite: BaseSuite, path: Path) -> None:
    if fingerprint(path) != suite._sources.get(path):
        raise InputError(
            f"{path} has changed on disk since it was loaded. Nothing was saved. "
            "Reload, which keeps your edits, then save."
        )


def _in_style_of(path: Path, text: str) -> str:
    """Keep Windows line ends, and mark UTF-8 as such in a table that Excel may have saved."""
    old = read_bytes(path, Place()) if path.exists() else b""
    plain_utf8 = old.decode(errors="replace").encode() == old and not old.startswith(
        codecs.BOM_UTF8
    )
    text = text.replace("\n", "\r\n") if b"\r" in old else text
    return text if plain_utf8 or path.suffix.lower() not in (".csv", ".tsv") else "\ufeff" + text


def _add_variant(suite: BaseSuite, root: Any, name: str, new: Copy) -> dict[Path, str]:
    variant, source, listed = new.variant, suite.variant(new.source), root["variants"]
    folder = listed if isinstance(listed, str) else "prompts"
    if isinstance(listed, str):
        prompt = variant.user if variant.user is not None else variant.system or ""
        fields = {fold(name) for case in suite.cases for name in case.fields}
        bare = replace(source, name=name, system=None, user=None)
        if Draft(bare, prompt).placed(fields) == variant:
            return {suite.folder / folder / f"{name}.txt": prompt + "\n"}
    entries = {key: entry for key, entry, _ in variant_entries(listed, Place(), suite.folder)}
    if isinstance(listed, str):  # a folder holds one prompt per version, and this has more
        root["variants"] = listed = {
            key: {"file": Path(os.path.relpath(entry["file"], suite.folder)).as_posix()}
            for key, entry in entries.items()
        }
    kept = entries[new.source] if isinstance(entries[new.source], Mapping) else {}
    entry: dict[str, Any] = {}
    files: dict[Path, str] = {}
    texts = {"system": variant.system, "user": variant.user}
    edited = {role: text for role, text in texts.items() if text != getattr(source, role)}
    for role, text in texts.items():
        if role in kept and role not in edited:
            entry[role] = _copied(kept[role])
        elif text is not None:
            second = ".user" if files else ""
            entry[role] = {"file": f"{folder}/{name}{second}.txt"}
            files[suite.folder / entry[role]["file"]] = text + "\n"
    if variant.messages:
        entry["messages"] = plain([turn._asdict() for turn in variant.messages])
    entry |= {k: _copied(kept[k]) for k in ("model", "params", "tools", "extract") if k in kept}
    if variant.params != source.params:
        entry.pop("tools", None)
        entry["params"] = dict.fromkeys(root.get("params") or ()) | plain(dict(variant.params))
    if variant.model is not None and variant.model != source.model:
        entry["model"] = plain(variant.model.spec())
    if variant.extract != source.extract:
        entry["extract"] = variant.extract
    if isinstance(listed, list):
        listed.append({"name": name, **entry})
    else:
        listed[name] = entry
    return files


def _copied(node: Any) -> Any:
    """A part of the document, without its comments and anchors."""
    if isinstance(node, Mapping):
        return {key: _copied(item) for key, item in node.items()}
    return [_copied(item) for item in node] if isinstance(node, list) else copy.copy(node)


def _edit_cases(suite: BaseSuite, root: Any, edits: Edits) -> dict[Path, str]:
    added = [
        fields
        | ({"expected": edits.expected[fields["id"]]} if fields["id"] in edits.expected else {})
        for fields in edits.cases
    ]
    corrections = {
        case: edits.expected[case.id] for case in suite.cases if case.id in edits.expected
    }
    files: dict[Path, str] = {}
    last = Path(suite.cases[-1].place.file)
    mapped = suite.columns or isinstance(root["cases"], Mapping)
    if corrections and mapped:
        raise InputError(
            "cases that come through `columns` or `sheet` cannot be corrected from here. "
            "Nothing was saved. Make the change in their file."
        )
    if added and last.name != _ADDED and (mapped or not can_take(last, added)):
        if (suite.folder / _ADDED).exists():
            raise InputError(
                f"{suite.folder / _ADDED} is in the way. Nothing was saved. Rename it."
            )
        sources = root["cases"] if isinstance(root["cases"], list) else [root["cases"]]
        root["cases"] = [*sources, _ADDED]
        files[suite.folder / _ADDED], added = "".join(to_json(case) + "\n" for case in added), []
    homes = {case.place.file: case for case in suite.cases}
    for home, sample in homes.items():
        own = {case: value for case, value in corrections.items() if case.place.file == home}
        new = added if home == suite.cases[-1].place.file else []
        path = next(
            p for p in suite._sources if p.parts[-len(Path(home).parts) :] == Path(home).parts
        )
        if path == suite.path:
            edit_case_list(root["cases"], {c: plain(e) for c, e in own.items()}, plain(new))
        elif own or new:
            if path.suffix.lower() in WORKBOOK_SUFFIXES:
                raise InputError(
                    f"{path} is a workbook, which is never rewritten. Nothing was saved."
                )
            _check_unchanged(suite, path)
            files[path] = edit_case_file(path, read_text(path, Place()), sample, own, new)
    return files


def _set_graders(suite: BaseSuite, root: Any, edits: Edits) -> None:
    wanted, saved = edits.graders or (), suite.graders or ()
    nodes = root.get("graders")
    if not isinstance(nodes, list):
        root["graders"] = [plain(grader.spec()) for grader in wanted]
        return
    kept = [nodes[saved.index(g)] if g in saved else plain(g.spec()) for g in wanted]
    del nodes[len(kept) :]
    for index, node in enumerate(kept):
        if index == len(nodes):
            nodes.append(node)
        elif nodes[index] is not node:
            nodes[index] = node
