"""The new text of each file that edits touch.

`root` is an editable copy of the suite's keys, inherited ones too. It is changed in place.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.files.text import read_text
from workbench.files.yaml_edit import editable, meaning, rewritten, with_keys_renamed
from workbench.suite.base_edits import keys_by_file
from workbench.suite.case_edits import spelled_json
from workbench.suite.case_files import edit_cases
from workbench.suite.changed_variants import entry_name
from workbench.suite.edits import Edits
from workbench.suite.extending import holder_of, layers_of, merged_keys
from workbench.suite.grader_edits import check_keeps_inherited, grader_entries
from workbench.suite.in_place import change_variant, with_spelling_of
from workbench.suite.keys import read_keys
from workbench.suite.listing import Listing
from workbench.suite.suite import Suite
from workbench.suite.template_edits import TemplateWriter
from workbench.suite.variant_edits import add_variant
from workbench.util.values import Json, as_data


class EditedFiles(NamedTuple):
    """The new text of some files, and where files then go. A move to None deletes one."""

    texts: dict[Path, str]
    moves: dict[Path, Path | None]


def edited_files(suite: Suite, edits: Edits) -> EditedFiles:
    """Give what the edits do to the suite's files."""
    templates = TemplateWriter(suite)
    files = _edited_files(suite, edits, templates)
    if templates.fragments:  # a text that was written before one changed may have included it
        files = _edited_files(suite, edits, templates)
    files.texts.update(templates.fragment_files())
    return files


def _edited_files(suite: Suite, edits: Edits, templates: TemplateWriter) -> EditedFiles:
    assert suite.path is not None
    layers = layers_of(*read_keys(suite.path))
    root = editable(merged_keys(layers))
    listing = _edit_variants(Listing(suite, root, templates), edits)
    files = EditedFiles(listing.files, listing.moves)
    if edits.corrected or edits.cases or edits.removed:
        files.texts.update(edit_cases(suite, root, edits))
    if edits.graders is not None:
        saved = suite.graders or ()
        check_keeps_inherited(layers, saved, edits.graders)
        root["graders"] = grader_entries(root.get("graders"), saved, edits.graders, templates)
    if edits.judge and edits.judge.typed:
        root["judge"] = with_spelling_of(root.get("judge"), edits.judge.typed)
    elif edits.judge:
        root.pop("judge", None)
    wanted = keys_by_file(layers, root)
    for layer in layers:
        if layer.file and meaning(wanted[layer.file]) != meaning(layer.keys):
            has_variants = layer is holder_of("variants", layers)
            names = _new_names(edits) if has_variants else {}
            files.texts[layer.file] = _text_with(layer.file, wanted[layer.file], names)
    return files


def _new_names(edits: Edits) -> dict[str, str]:
    """Give the entries' new names. A removed one makes way, since another may take its name."""
    return {name: f"{name} (removed)" for name in edits.removed_variants} | dict(edits.renamed)


def _text_with(file: Path, keys: Json, variant_names: Mapping[str, str]) -> str:
    if file.suffix.lower() == ".json":
        return spelled_json(as_data(keys), indent=2)
    text = with_keys_renamed(read_text(file, Place()), "variants", variant_names)
    return rewritten(text, keys)


def _edit_variants(listing: Listing, edits: Edits) -> Listing:
    root = listing.root
    for name in edits.removed_variants:
        del listing.entries[name]
    listing.rename(edits.renamed)
    is_alone = len(listing.entries) == 1 and not edits.variants
    for name, copy in edits.changed.items():
        change_variant(listing, edits.renamed.get(name, name), copy, is_alone=is_alone)
    for name, new in edits.variants.items():
        add_variant(listing, name, new)
    listing.write_back()
    _edit_baseline(listing, edits)
    _edit_exclusions(root.get("sweep") or {}, edits)
    return listing


def _edit_baseline(listing: Listing, edits: Edits) -> None:
    """Write the baseline if it is another, has another name, or would no longer come first."""
    root = listing.root
    suite = listing.suite
    kept = edits.kept_variants(suite)
    baseline = kept.get(suite.baseline)
    typed = root.get("baseline")
    if edits.baseline is not None:
        root["baseline"] = edits.baseline
    elif baseline is None:
        root.pop("baseline", None)
        first = next(iter([*map(entry_name, kept.values()), *edits.variants]))
        if first != listing.first_name:
            root["baseline"] = first
    elif typed == suite.baseline:
        if baseline.name != typed:
            root["baseline"] = baseline.name
    elif entry_name(baseline) != (typed or listing.first_name):
        root["baseline"] = entry_name(baseline)


def _edit_exclusions(sweep: Any, edits: Edits) -> None:
    """Make a sweep's `exclude` follow the prompts that it names."""
    typed = sweep.get("exclude")
    if not typed:
        return
    items: list[Any] = [typed] if isinstance(typed, Mapping) else typed
    kept = [item for item in items if item.get("prompt") not in edits.removed_variants]
    for item in kept:
        if item.get("prompt") in edits.renamed:
            item["prompt"] = edits.renamed[item["prompt"]]
    if len(kept) < len(items):
        sweep["exclude"] = kept
