"""Writes edits into a suite's files, once they are known to read back as they were meant."""

import os
from codecs import BOM_UTF8
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack
from difflib import unified_diff
from itertools import zip_longest
from pathlib import Path

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.output import check_writable, replacing
from workbench.files.text import as_if_written, fingerprint, read_bytes, read_text
from workbench.files.yaml_edit import meaning
from workbench.suite.edits import Edits
from workbench.suite.suite import Suite, load
from workbench.suite.suite_edits import edited_files, encoding_in
from workbench.util.values import as_text, encodable, fold, quote


def save_edits(suite: Suite, edits: Edits, *, for_real: bool = True) -> list[Path]:
    """Returns the files written. It writes all of them or, raising InputError, none."""
    files = planned_files(suite, edits)
    assert suite.path is not None
    meant = edits.applied_to(load(suite.path))
    with ExitStack() as undo:
        # A new file replaces nothing, and must be there for a folder or a glob to find it.
        for path in [path for path in files if not path.exists()]:
            if not path.parent.exists():
                undo.callback(path.parent.rmdir)
            undo.callback(path.unlink, missing_ok=True)
            _write({path: files[path]})
        _check_reads_back(suite.path, files, meant)
        if for_real:
            _write(files)
            undo.pop_all()
    return list(files)


def planned_files(suite: Suite, edits: Edits) -> dict[Path, bytes]:
    """What each file that changes would hold."""
    if suite.path is None:
        raise InputError(
            "this suite was made in Python, so it has no file. Its edits are in .suite."
        )
    _check_unchanged(suite, suite.path)
    files = {
        path: _in_style_of(path, text, encoding_in(suite, path))
        for path, text in edited_files(suite, edits).items()
    }
    for path in files:
        _check_unchanged(suite, path)
        check_writable(path)
    return files


def changes_in(suite: Suite, edits: Edits) -> dict[str, list[str]]:
    """For each file that saving would change, by its path from the suite, a unified diff."""
    changes = {}
    for path, content in planned_files(suite, edits).items():
        encoding = encoding_in(suite, path)
        old = read_text(path, Place(), encoding) if path.exists() else ""
        new = content.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n")
        lines = unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
        changes[os.path.relpath(path, suite.folder)] = list(lines)[2:]
    return changes


def _write(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until every draft is on the disk."""
    with ExitStack() as drafts:
        for path, content in files.items():
            drafts.enter_context(replacing(path)).write_bytes(content)


def _check_unchanged(suite: Suite, path: Path) -> None:
    if path not in suite._sources and path.exists():
        raise InputError(
            f"{path} is in the way. Nothing was saved. Rename it or reload, then save."
        )
    if path in suite._sources and fingerprint(path) != suite._sources[path]:
        raise InputError(
            f"{path} has changed on disk since it was loaded. Nothing was saved. "
            "Reload, which keeps your edits, then save."
        )


def _in_style_of(path: Path, text: str, encoding: str) -> bytes:
    """A file keeps its encoding, its byte-order mark and its Windows line ends."""
    old = read_bytes(path, Place()) if path.exists() else b""
    text = encodable(text.replace("\n", "\r\n") if b"\r" in old else text)
    try:
        return text.encode("utf-8-sig" if old.startswith(BOM_UTF8) else encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path} is in {encoding}, which has no {text[error.start]!r}. Nothing was saved. "
            "Save the file as UTF-8 and reload, which keeps your edits."
        ) from None


def _check_reads_back(path: Path, files: Mapping[Path, bytes], meant: Suite) -> None:
    try:
        with as_if_written(files):
            parts = zip_longest(_parts(meant), _parts(load(path)))
        differing = next((want or got for want, got in parts if want != got), None)
        if differing is None:
            return
        trouble = f"{differing[0]} would not read back as it was meant"
    except InputError as error:
        trouble = f"the suite would not load ({error})"
    raise InputError(
        f"nothing was saved, because {trouble}. The files are as they were, and your edits are "
        f"kept. Make this change by hand, in {', '.join(file.name for file in files)}."
    )


def _parts(suite: Suite) -> Iterator[tuple[str, Hashable]]:
    """All that a suite means, part by part, each with its name."""
    for name, variant in sorted(suite.variants.items()):
        yield f"the variant {name}", meaning(variant.spec())
    yield "the baseline", suite.baseline
    yield "the graders", meaning(suite.graders and [grader.spec() for grader in suite.graders])
    for case in suite.cases:
        yield f"the case {quote(case.get('id') or case.input, 40)}", _facts(case)
    judge = suite.judge and [suite.judge.model.spec(), suite.judge.params]
    rules = [each.model_dump() for each in (suite.gate, suite.review, suite.lint, suite.alerts)]
    texts = [suite.name, suite.description, suite.template, suite.columns, suite.failure_classes]
    yield "the suite's other keys", meaning([judge, rules, texts])


def _facts(case: Case) -> Hashable:
    """A table holds only text, and gives every row each new column."""
    fields = {fold(name): as_text(value) for name, value in case.fields.items() if name != "tags"}
    filled = {name: text for name, text in fields.items() if text}
    return meaning([filled, case.tags, [grader.spec() for grader in case.graders]])
