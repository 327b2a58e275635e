"""Writes edits into a suite's files, once they are known to read back as they were meant."""

import os
import uuid
from codecs import BOM_UTF8
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from difflib import unified_diff
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.encodings import decoded
from workbench.files.output import check_writable, replacing
from workbench.files.text import fingerprint, previewing_writes, read_bytes, read_text
from workbench.files.yaml_edit import meaning
from workbench.suite.case_files import encoding_in, wrapping_fields
from workbench.suite.case_names import title
from workbench.suite.edits import Edits
from workbench.suite.suite import Suite, load
from workbench.suite.suite_edits import edited_files
from workbench.suite.template_edits import changed_on_disk
from workbench.util.values import as_text, encodable, fold, quote


def save_edits(suite: Suite, edits: Edits) -> list[Path]:
    """Save the edits, and give the files changed: all of them or, raising InputError, none."""
    planned = planned_files(suite, edits)
    files = {path: content for path, content in planned.items() if content is not None}
    assert suite.path is not None
    fragments = {path: files[path] for path in files if path.resolve() in suite._fragments}
    meant = _meant_suite(suite, edits.without_needless_ids(suite), fragments)
    set_aside = []
    with ExitStack() as undo:
        # A folder or a glob must find each new file, and no deleted one. Neither step loses any.
        new_paths = [path for path in files if not path.exists()]
        for path in new_paths:
            if not path.parent.exists():
                undo.callback(path.parent.rmdir)
            undo.callback(path.unlink, missing_ok=True)
            _write({path: files[path]})
        for path in planned.keys() - files.keys():
            hidden = path.rename(path.with_name(f".{uuid.uuid4().hex}"))
            undo.callback(hidden.rename, path)
            set_aside.append(hidden)
        _check_reads_back(suite.path, files, meant)
        _write(files)
        undo.pop_all()
    for hidden in set_aside:
        hidden.unlink()
    return list(planned)


def _meant_suite(suite: Suite, edits: Edits, fragments: Mapping[Path, bytes]) -> Suite:
    """Give the edited suite. A text that was not edited follows the fragments that it includes."""
    assert suite.path is not None
    with previewing_writes(fragments):
        followed = load(suite.path)
    if not fragments:
        return edits.applied_to(followed)
    changed = {}
    for name, copy in edits.changed.items():
        untouched = {
            part: getattr(followed.variant(copy.source), part)
            for part in ("system", "messages", "user")
            if getattr(copy.variant, part) == getattr(suite.variant(copy.source), part)
        }
        changed[name] = copy._replace(variant=copy.variant.edited(**untouched))
    return replace(edits, changed=changed).applied_to(followed)


def is_shared(suite: Suite, path: Path) -> bool:
    """Tell whether other suites may read a file: a base, a fragment, or one outside its folder."""
    path = path.resolve()
    is_outside = not path.is_relative_to(suite.folder.resolve())
    return is_outside or path in suite._fragments or path in suite._bases


def planned_files(suite: Suite, edits: Edits) -> dict[Path, bytes | None]:
    """Give what each file that changes would hold, or None for one that would be deleted."""
    if suite.path is None:
        raise InputError(
            "this suite was made in Python, so it has no file to save to. "
            "The edited suite is in the workbench's `suite` attribute."
        )
    for path in (suite.path, *suite._bases, *suite._fragments):
        _check_unchanged(suite, path)
    texts, moves = edited_files(suite, edits.without_needless_ids(suite))
    contents = {
        path: _in_style_of(path, text, encoding_in(suite, path)) for path, text in texts.items()
    }
    files: dict[Path, bytes | None] = {path: None for path in moves if path.exists()}
    files |= {path: content for path, content in contents.items() if path not in moves}
    for path, target in moves.items():
        if target is None:
            continue
        if target.exists() and target not in moves:
            raise InputError(f"{target} already exists. Nothing was saved. Choose another name.")
        files[target] = contents[path] if path in contents else read_bytes(path, Place())
    for path in files:
        _check_unchanged(suite, path)
        check_writable(path)
    return files


def changes_in(suite: Suite, edits: Edits) -> dict[str, list[str]]:
    """Give a unified diff of each file that saving would change, by its path from the suite."""
    changes = {}
    for path, content in planned_files(suite, edits).items():
        old = ""
        encoding = None
        if path.exists():
            encoding = encoding_in(suite, path)
            old = read_text(path, Place(), encoding)
        new = decoded(content or b"", path, encoding).replace("\r\n", "\n")
        lines = unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
        changes[os.path.relpath(path, suite.folder)] = list(lines)[2:]  # without --- and +++
    return changes


def _write(files: Mapping[Path, bytes]) -> None:
    """Write the files. None is replaced until every draft is on the disk."""
    with ExitStack() as drafts:
        for path, content in files.items():
            drafts.enter_context(replacing(path)).write_bytes(content)


def _check_unchanged(suite: Suite, path: Path) -> None:
    if path in suite._sources and fingerprint(path) != suite._sources[path]:
        raise changed_on_disk(path)


def _in_style_of(path: Path, text: str, encoding: str) -> bytes:
    """Encode a file's new text, keeping its encoding, byte-order mark and Windows line ends."""
    old = b""
    if path.exists():
        old = read_bytes(path, Place())
    if b"\r" in old:
        text = text.replace("\n", "\r\n")
    text = encodable(text)
    codec = "utf-8-sig" if old.startswith(BOM_UTF8) else encoding
    try:
        return text.encode(codec)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path} is encoded in {encoding}, which has no {text[error.start]!r}. "
            "Nothing was saved. Convert the file to UTF-8 and reload. Your edits are kept."
        ) from None


def _check_reads_back(path: Path, files: Mapping[Path, bytes], meant: Suite) -> None:
    """Raise InputError unless the suite at `path`, with these files, would load as `meant`."""
    try:
        with previewing_writes(files):
            read_back = load(path)
        differing = _first_difference(meant, read_back)
        if differing is None:
            return
        trouble = f"{differing} would not read back the same from the saved file"
    except InputError as error:
        trouble = f"the suite would not load ({error})"
    raise InputError(
        f"nothing was saved, because {trouble}. The files are as they were, and your edits are "
        f"kept. Make this change by hand, in {', '.join(file.name for file in files)}."
    )


class _SuitePart(NamedTuple):
    """A part of a suite, in a form that is equal for two spellings of the same thing."""

    name: str  # for a message
    meaning: Hashable


def _first_difference(meant: Suite, read_back: Suite) -> str | None:
    """Name the first part in which two suites differ, if any."""
    wrappers = wrapping_fields(meant)  # which change with the fields that are taken from them
    for meant_part, read_part in zip_longest(_parts(meant, wrappers), _parts(read_back, wrappers)):
        if not (meant_part and read_part) or meant_part.meaning != read_part.meaning:
            part: _SuitePart = meant_part or read_part
            return part.name
    return None


def _parts(suite: Suite, skipped_fields: Collection[str]) -> Iterator[_SuitePart]:
    """Yield all that a suite means, part by part."""
    for name, variant in sorted(suite.variants.items()):
        yield _SuitePart(f"the variant {name}", meaning([name, variant.spec()]))
    yield _SuitePart("the baseline", suite.baseline)
    grader_specs = suite.graders and [grader.spec() for grader in suite.graders]
    yield _SuitePart("the graders", meaning(grader_specs))
    for case in suite.cases:
        yield _SuitePart(f"the case {quote(title(case), 40)}", _case_meaning(case, skipped_fields))
    judge = None
    if suite.judge:
        judge = [suite.judge.model.spec(), suite.judge.params]
    rules = [keys.model_dump() for keys in (suite.gate, suite.review, suite.lint, suite.alerts)]
    texts = [suite.name, suite.description, suite.template, suite.columns, suite.failure_classes]
    yield _SuitePart("the suite's other keys", meaning([judge, rules, texts]))


def _case_meaning(case: Case, skipped_fields: Collection[str]) -> Hashable:
    """Give what a case means, with its fields as text and without the empty ones.

    A table holds only text, and gives every row each new column.
    """
    fields = {fold(name): as_text(value) for name, value in case.fields.items() if name != "tags"}
    filled = {name: text for name, text in fields.items() if text and name not in skipped_fields}
    return meaning([filled, case.tags, [grader.spec() for grader in case.graders]])
