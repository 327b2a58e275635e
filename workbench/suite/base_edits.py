"""Shares out the changes to a suite's merged keys between its own file and its bases."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.files.yaml_edit import editable, meaning
from workbench.suite.changed_variants import changed_keys
from workbench.suite.extending import MERGED_KEYS, SuiteLayer, holder_of, merged_keys, syntax_of
from workbench.suite.param_edits import put_key
from workbench.suite.relocation import Relocation
from workbench.suite.sources import names_files
from workbench.util.values import Json


def keys_by_file(layers: Sequence[SuiteLayer], root: Json) -> dict[Path | None, Json]:
    """Give the keys that each file must have for all of them to make `root`.

    A grader, a variant or a case is changed where it is written. Any other key is overridden in
    the suite, so that the suites with the same base keep theirs.
    """
    suite = layers[-1]
    if len(layers) == 1:
        return {suite.file: root}
    before = merged_keys(layers)
    inherited = merged_keys([*layers[:-1], suite._replace(keys={"template": syntax_of(layers)})])
    wanted = {layer.file: editable(layer.keys) for layer in layers}
    changed = changed_keys(before, root)
    for key in changed:
        value = root.get(key)
        if key == "graders":
            _share_graders(layers, wanted, old=before.get(key, []), new=root[key])
        elif _stays_with_its_holder(key, value, changed, layers=layers):
            holder = holder_of(key, layers)
            put_key(wanted[holder.file], key, _moved_to(holder, key, value, layers=layers))
        elif key in MERGED_KEYS:
            put_key(wanted[suite.file], key, _differences(inherited.get(key), value) or None)
        elif value is None and key not in inherited:
            del wanted[suite.file][key]
        else:
            wanted[suite.file][key] = value  # a null takes away the base's
    return wanted


def _stays_with_its_holder(
    key: str, value: object, changed: Sequence[str], *, layers: Sequence[SuiteLayer]
) -> bool:
    if key == "cases":
        return isinstance(value, list) and not any(map(names_files, value))
    if key in ("baseline", "sweep"):  # which name variants, and so go with a change to those
        return "variants" in changed and holder_of(key, layers) is holder_of("variants", layers)
    return key == "variants"


def _moved_to(layer: SuiteLayer, key: str, value: object, *, layers: Sequence[SuiteLayer]) -> Any:
    return Relocation(layers[-1].folder, layer.folder, syntax_of(layers)).value(key, value)


def _differences(inherited: Mapping[str, object] | None, wanted: Json | None) -> Json:
    """Give the pairs that turn the inherited ones into the wanted. A null takes one away."""
    pairs = wanted or {}
    return {name: pairs.get(name) for name in changed_keys(inherited or {}, pairs)}


def _share_graders(
    layers: Sequence[SuiteLayer], wanted: dict[Path | None, Json], *, old: list[Any], new: list[Any]
) -> None:
    """Give each base as many graders as it had, and the suite the rest."""
    start = 0
    for base in layers[:-1]:
        entries = editable(base.graders)
        for index in range(len(entries)):
            if meaning(old[start + index]) != meaning(new[start + index]):
                entries[index] = _moved_to(base, "graders", new[start + index], layers=layers)
                wanted[base.file]["graders"] = entries
        start += len(entries)
    if meaning(old[start:]) != meaning(new[start:]):
        put_key(wanted[layers[-1].file], "graders", new[start:] or None)
