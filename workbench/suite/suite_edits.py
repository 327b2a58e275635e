"""The new text of each file that edits touch.

`root` is always an editable copy of what the suite's file holds, and is changed in place.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.encodings import encoding_of
from workbench.files.text import read_bytes, read_text
from workbench.files.yaml_edit import editable, meaning, rewritten
from workbench.files.yaml_tree import parse_yaml
from workbench.graders.base import Grader
from workbench.suite.case_edits import (
    REMOVED,
    CaseFileEdits,
    can_take,
    edit_case_file,
    edit_case_list,
    is_text,
    spelled_json,
)
from workbench.suite.edits import Edits
from workbench.suite.sources import ADDED
from workbench.suite.suite import Suite
from workbench.suite.variant_edits import add_variant
from workbench.suite.variants import variant_entries
from workbench.util.values import Json, as_data, fold, natural_order


def edited_files(suite: Suite, edits: Edits) -> dict[Path, str]:
    """Give the new text of each file that the edits change or add."""
    assert suite.path is not None
    text = read_text(suite.path, Place())
    before = parse_yaml(text, Place(str(suite.path)))
    root = editable(before)
    files: dict[Path, str] = {}
    for name, new in edits.variants.items():
        files |= add_variant(suite, root, name=name, new=new)
    if edits.expected or edits.cases or edits.removed:
        files |= _edit_cases(suite, root, edits)
    if edits.graders is not None:
        root["graders"] = _grader_entries(root.get("graders"), suite.graders or (), edits.graders)
    if edits.baseline is not None:
        root["baseline"] = edits.baseline
    elif edits.variants:
        _keep_baseline(suite, root, edits.variants)
    if meaning(root) == meaning(before):
        return files
    if suite.path.suffix.lower() == ".json":
        files[suite.path] = spelled_json(as_data(root), indent=2)
    else:
        files[suite.path] = rewritten(text, root)
    return files


def encoding_in(suite: Suite, path: Path) -> str:
    """Give the encoding in which the suite reads a file, and so the one in which it is written."""
    if path in suite._decodings:
        return suite._decodings[path].encoding
    if path.exists():
        return encoding_of(read_bytes(path, Place()))
    return "utf-8"


def _keep_baseline(suite: Suite, root: Any, new_names: Iterable[str]) -> None:
    """Name the baseline, if a new file would come first in a folder and so take its place."""
    if not isinstance(root["variants"], str) or root.get("baseline"):
        return
    first = next(variant_entries(root["variants"], Place(), suite.folder)).name
    if any(natural_order(name) < natural_order(first) for name in new_names):
        root["baseline"] = first


def _edit_cases(suite: Suite, root: Any, edits: Edits) -> dict[Path, str]:
    """Edit each case where it came from. New cases go into the last file, if it can take them."""
    added = _added_cases(edits)
    corrections = _corrections(suite, edits)
    sources = root["cases"] if isinstance(root["cases"], list) else [root["cases"]]
    file_keys = [source for source in sources if isinstance(source, Mapping) and "file" in source]
    if corrections and any("rows" in keys for keys in file_keys):
        raise InputError(
            "cases that are nested in their rows are never rewritten. Edit their file."
        )
    renames = [keys.get("columns") or {} for keys in file_keys]
    expected_column = _expected_column([suite.columns, *renames])

    files: dict[Path, str] = {}
    if added and not _last_file_can_take(suite, added, has_file_keys=bool(file_keys)):
        root["cases"] = [*sources, ADDED]
        files[suite.folder / ADDED] = "".join(spelled_json(fields) + "\n" for fields in added)
        added = []
    last_file = suite.cases[-1].place.file
    sample_by_file = {case.place.file: case for case in suite.cases}
    for file, sample in sample_by_file.items():
        corrected = {case: value for case, value in corrections.items() if case.place.file == file}
        added_here = added if file == last_file else []
        file_edits = CaseFileEdits(corrected, added_here, expected_column)
        path = _source_path(suite, file)
        if path == suite.path:
            edit_case_list(root["cases"], file_edits)
        elif corrected or added_here:
            files[path] = _edited_case_file(suite, path, file_edits, sample=sample)
    return files


def _added_cases(edits: Edits) -> list[Json]:
    """Give the fields of each new case, with any later correction of its expected value."""
    added = []
    for fields in edits.cases:
        if fields["id"] in edits.expected:
            added.append(fields | {"expected": edits.expected[fields["id"]]})
        else:
            added.append(dict(fields))
    return added


def _corrections(suite: Suite, edits: Edits) -> dict[Case, object]:
    corrections: dict[Case, object] = {}
    for case in suite.cases:
        if case.id in edits.removed:
            corrections[case] = REMOVED
        elif case.id in edits.expected:
            corrections[case] = edits.expected[case.id]
    return corrections


def _last_file_can_take(suite: Suite, added: Sequence[Json], *, has_file_keys: bool) -> bool:
    """Tell whether new cases can join the last case, rather than go into a file of their own."""
    assert suite.path is not None
    last_file = Path(suite.cases[-1].place.file)
    if last_file.name in (ADDED, suite.path.name):
        return True
    if suite.columns or has_file_keys:  # its rows are not read as they stand
        return False
    encoding_is_guessed = any(
        decoding.samples
        for path, decoding in suite._decodings.items()
        if path.name == last_file.name
    )
    return not encoding_is_guessed and can_take(last_file, added)


def _source_path(suite: Suite, file: str) -> Path:
    """Find the absolute path of the file that a case's place names."""
    parts = Path(file).parts
    return next(path for path in suite._sources if path.parts[-len(parts) :] == parts)


def _edited_case_file(suite: Suite, path: Path, edits: CaseFileEdits, *, sample: Case) -> str:
    if not is_text(path):
        raise InputError(
            f"{path} is not a text file, so it is never rewritten. "
            "Make the change there, or save it as CSV."
        )
    if path.name == ADDED:
        edits = edits._replace(expected_column="expected")
    text = read_text(path, Place(), encoding_in(suite, path))
    return edit_case_file(path, text, edits, sample=sample)


def _expected_column(renames: Sequence[Mapping[str, str]]) -> str:
    """Find what the case files call `expected`. `columns` may be written either way round."""
    pairs: list[tuple[str, str]] = []
    for columns in renames:
        pairs.extend((str(key), str(value)) for key, value in columns.items())
    for key, value in pairs:
        if fold(value) == "expected":
            return key
    for key, value in pairs:
        # `expected: other_expected` only moves a column out of the way.
        if fold(key) == "expected" and not value.startswith("other_"):
            return value
    return "expected"


class _SavedGrader(NamedTuple):
    """A grader in the suite's file."""

    spec: Json
    entry: Any  # as it was typed


def _grader_entries(typed: object, saved: Sequence[Grader], wanted: Sequence[Grader]) -> list[Any]:
    """Give the wanted graders' entries, in which whatever was not edited stays as it was typed."""
    typed_entries = typed if isinstance(typed, list) else [typed]
    unused = [
        _SavedGrader(grader.spec(), entry)
        for grader, entry in zip(saved, typed_entries, strict=False)
    ]
    entries = []
    for grader in wanted:
        spec = grader.spec()
        nearest = _nearest(spec, unused)
        if nearest is None:
            entries.append(dict(spec))
        elif meaning(nearest.spec) == meaning(spec):
            entries.append(nearest.entry)
            unused = [other for other in unused if other is not nearest]
        else:
            entries.append(spec | _unchanged_options(nearest, spec))
    return entries


def _nearest(spec: Json, candidates: Sequence[_SavedGrader]) -> _SavedGrader | None:
    """Find the saved grader of the same type that differs in the fewest options."""
    same_type = [saved for saved in candidates if saved.spec["type"] == spec["type"]]
    if not same_type:
        return None
    return min(same_type, key=lambda saved: _count_differences(saved.spec, spec))


def _count_differences(old: Json, new: Json) -> int:
    return sum(meaning(old.get(key)) != meaning(new.get(key)) for key in {*old, *new})


def _unchanged_options(saved: _SavedGrader, spec: Json) -> Json:
    """Give those options of a saved grader that `spec` shares, as they were typed."""
    if not isinstance(saved.entry, dict):
        return {}
    shared_keys = saved.spec.keys() & spec.keys()
    unchanged = {key for key in shared_keys if meaning(saved.spec[key]) == meaning(spec[key])}
    return {key: value for key, value in saved.entry.items() if key in unchanged}
