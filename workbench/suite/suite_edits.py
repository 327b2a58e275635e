"""The new text of each file that edits touch.

`root` is always an editable copy of what the suite's file holds, and is changed in place.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.files.text import read_text
from workbench.files.yaml_edit import editable, meaning, rewritten, with_keys_renamed
from workbench.files.yaml_tree import parse_yaml
from workbench.suite.case_edits import spelled_json
from workbench.suite.case_files import edit_cases
from workbench.suite.changed_variants import entry_name
from workbench.suite.edits import Edits
from workbench.suite.grader_edits import grader_entries
from workbench.suite.in_place import change_variant, with_spelling_of
from workbench.suite.listing import Listing
from workbench.suite.suite import Suite
from workbench.suite.variant_edits import add_variant
from workbench.util.values import as_data


class EditedFiles(NamedTuple):
    """The new text of some files, and where files then go. A move to None deletes one."""

    texts: dict[Path, str]
    moves: dict[Path, Path | None]


def edited_files(suite: Suite, edits: Edits) -> EditedFiles:
    """Give what the edits do to the suite's files."""
    assert suite.path is not None
    text = read_text(suite.path, Place())
    before = parse_yaml(text, Place(str(suite.path)))
    root = editable(before)
    listing = _edit_variants(suite, root, edits)
    files = EditedFiles(listing.files, listing.moves)
    if edits.corrected or edits.cases or edits.removed:
        files.texts.update(edit_cases(suite, root, edits))
    if edits.graders is not None:
        root["graders"] = grader_entries(root.get("graders"), suite.graders or (), edits.graders)
    if edits.judge and edits.judge.typed:
        root["judge"] = with_spelling_of(root.get("judge"), edits.judge.typed)
    elif edits.judge:
        root.pop("judge", None)
    if meaning(root) == meaning(before):
        return files
    if suite.path.suffix.lower() == ".json":
        files.texts[suite.path] = spelled_json(as_data(root), indent=2)
        return files
    # A removed entry makes way, since another may take its name.
    names = {name: f"{name} (removed)" for name in edits.removed_variants}
    text = with_keys_renamed(text, "variants", names | dict(edits.renamed))
    files.texts[suite.path] = rewritten(text, root)
    return files


def _edit_variants(suite: Suite, root: Any, edits: Edits) -> Listing:
    listing = Listing(suite, root)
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
