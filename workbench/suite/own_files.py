"""The files that a suite reads. Nothing that a command writes may take the place of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from workbench.backends.keys import dotenv_files
from workbench.core.errors import InputError
from workbench.core.variant import apps_of
from workbench.files.output import check_writable
from workbench.store.database import FILE_NAME
from workbench.suite.graders import every_part
from workbench.suite.key_types import PROMPT_SUFFIXES
from workbench.suite.suite import Suite
from workbench.usercode.watched_files import watched_files

_NEVER_RESULTS = (".yaml", ".yml", ".py")


class ReadBySuite(InputError):
    """An output was pointed at one of the suite's own files."""


def accepted_baseline_file(suite: Suite) -> Path:
    """Give the path at which the suite's accepted baseline is, or would be."""
    stem = suite.path.stem if suite.path else suite.name
    if stem == "suite":
        return suite.folder / "baseline.json"
    return suite.folder / f"{stem}.baseline.json"


def check_output(suite: Suite, path: Path) -> None:
    """Raise InputError unless results can be written there without harm to the suite.

    Call it before paying for them, and again before writing: a run shows what code reads.
    """
    check_writable(path)
    if path.exists():
        is_read = path.name == FILE_NAME or any(_is_same(path, file) for file in files_of(suite))
    else:
        is_read = _would_be_read(suite, path.resolve())
    if is_read:
        raise ReadBySuite(f"{path} is a file that the suite reads. Name another file.")
    if path.exists() and path.suffix.lower() in _NEVER_RESULTS:
        raise ReadBySuite(
            f"{path} exists, and is not a file of results, so it is not replaced. "
            "Name another file."
        )


def check_outputs(suite: Suite, paths: Iterable[Path | None]) -> None:
    """Call `check_output` for each path that is given."""
    for path in filter(None, paths):
        check_output(suite, path)


def _would_be_read(suite: Suite, path: Path) -> bool:
    """Tell whether the next run would take a new file for its ratings, a prompt or more cases."""
    if any(
        file and path == file.resolve() for file in (suite.ratings, accepted_baseline_file(suite))
    ):
        return True
    if suite._is_sorted_by_name and path.suffix.lower() in PROMPT_SUFFIXES:
        files = (Path(variant.place.file) for variant in suite.variants.values())
        if any(path.parent == file.resolve().parent for file in files):
            return True
    name = Path(os.path.relpath(path, suite.folder.resolve())).as_posix()
    return any(_matches(name, Path(pattern).as_posix()) for pattern in suite._case_globs)


def _matches(name: str, pattern: str) -> bool:
    """Tell whether a glob finds this path. Unlike in `fnmatch`, a lone `*` stays in one folder."""
    if "**" in pattern:
        return fnmatch(name, pattern.replace("**/", "*"))
    return fnmatch(name, pattern) and name.count("/") == pattern.count("/")


def files_of(suite: Suite) -> Iterator[Path]:
    """Yield each file that the suite reads, or would read if it were there."""
    yield from filter(None, [suite.path, suite.ratings, accepted_baseline_file(suite)])
    yield from suite._sources
    yield from list(suite._files_read.paths)  # a copy, since a run may add to them
    yield from dotenv_files(suite.folder)
    for app in apps_of(suite.variants.values()):
        with suppress(InputError):
            yield from watched_files(app.folder, app.watch)
    for grader in every_part(suite):
        yield from grader.case_files(suite._all_cases.cases)
    for name in suite._attach.fields:
        for case in suite._all_cases.cases:
            with suppress(InputError):
                sources = suite._attach.sources(case, name)
                yield from (source for source in sources if isinstance(source, Path))


def _is_same(path: Path, other: Path) -> bool:
    """Tell whether two paths are one file, also by a link or in another letter case."""
    with suppress(OSError):
        return path.samefile(other)
    return False
