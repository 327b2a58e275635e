"""Which of several suites a change may have touched. In doubt, a suite counts as touched."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from os.path import realpath, relpath
from pathlib import Path

from workbench.core.variant import AppVariant, Variant
from workbench.features.gate.changes import changes_since
from workbench.features.gate.commit import Commit
from workbench.files.git import export_of
from workbench.files.git_changes import changed_since
from workbench.providers import provider_for
from workbench.results.projects.finding import (
    YAML_SUFFIXES,
    is_skipped,
    looks_like_suite,
    without_bases,
)
from workbench.results.projects.isolation import is_users_file
from workbench.results.projects.project import Project
from workbench.suite.graders import all_models, every_part
from workbench.suite.keys import suite_name
from workbench.suite.own_files import files_of
from workbench.suite.suite import Suite
from workbench.usercode.at_commit.export import Export

_BY_PRODUCTS = {".workbench", "__pycache__"}
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib")


class RepositoryChange:
    """What differs from a git ref in the repositories of a project's suites.

    `outputs` are the command's own files, which are no part of the change.
    """

    def __init__(self, ref: str, project: Project, outputs: Collection[Path]) -> None:
        self._ref = ref
        self._project = project
        self._outputs = {file.resolve() for file in outputs}
        self._changed: dict[Path, set[Path]] = {}  # by work tree
        self._suites_texts: set[Path] = set()
        for suite in project.suites.values():
            self._suites_texts |= _texts_of(suite)

    def touches(self, suite: Suite) -> bool:
        """Tell whether anything that may decide the suite's verdict differs from the commit."""
        if not all(variant.is_in_git or variant.recorded for variant in suite.variants.values()):
            return True
        export = export_of(self._ref, suite.folder)
        changed = self._changed_in(export)
        files = _files_read(suite)
        if any(_is_unknown_to_git(file, export) for file in files):
            return True
        if _reads_any(suite, files, changed):
            return True
        if any(map(_may_read_anything, suite.variants.values())):
            return bool(changed)
        if _has_code(suite, files):
            sources = _text_of(file for file in files if file.suffix == ".py")
            return any(file not in self._suites_texts or file.name in sources for file in changed)
        changes = changes_since(Commit(self._ref, suite), suite)
        return any(change.kind != "none" for change in changes)

    def deleted_suites(self) -> list[str]:
        """Say which suites the commit had, in the folders that were named, that are gone now."""
        present = {file.resolve() for file in self._project.files.values()}
        notes = []
        for folder in (path.expanduser().resolve() for path in self._project.paths):
            if not folder.is_dir():
                continue
            export = export_of(self._ref, folder)
            for old in _old_suites(folder, export, self._changed_in(export) - present):
                if self._has_moved(old, export):
                    continue
                path = old.relative_to(export.top).as_posix()
                notes.append(
                    f"{suite_name(old)} ({path}) was a suite at {self._ref}, and is gone. "
                    "Nothing gates it now."
                )
        return list(dict.fromkeys(notes))

    def _has_moved(self, old_file: Path, export: Export) -> bool:
        suites = self._project.suites.values()
        in_repository = (suite for suite in suites if export.copy_of(suite.folder))
        return any(Commit(self._ref, suite).file == old_file for suite in in_repository)

    def _changed_in(self, export: Export) -> set[Path]:
        if export.work_tree not in self._changed:
            self._changed[export.work_tree] = {
                file
                for file in changed_since(export) - self._outputs
                if _BY_PRODUCTS.isdisjoint(file.relative_to(export.work_tree).parts)
            }
        return self._changed[export.work_tree]


def _old_suites(folder: Path, export: Export, changed: Iterable[Path]) -> list[Path]:
    """List the commit's copies of the changed files below a folder that were suites then."""
    found = []
    for file in sorted(changed):
        if file.suffix.lower() not in YAML_SUFFIXES or not file.is_relative_to(folder):
            continue
        old = export.top / file.relative_to(export.work_tree)
        was_searched = not any(map(is_skipped, file.relative_to(folder).parts))
        is_still_there = file.is_file() and looks_like_suite(file)
        if was_searched and old.is_file() and looks_like_suite(old) and not is_still_there:
            found.append(old)
    return without_bases(found)


def _files_read(suite: Suite) -> set[Path]:
    """The user's files that a suite reads, or would read if they were there."""
    files = set(files_of(suite))
    for grader in every_part(suite):
        files |= grader.files_read()
    resolved = (Path(realpath(file)) for file in files)
    return {file for file in resolved if is_users_file(file) and "__pycache__" not in file.parts}


def _texts_of(suite: Suite) -> set[Path]:
    """The files that hold a suite's keys, cases and prompts, as opposed to its code's data."""
    files = _files_read(suite)
    if not _has_code(suite, files):
        return files
    prompts = (Path(variant.place.file) for variant in suite.variants.values())
    texts = {file.resolve() for file in (*suite._sources, *prompts)}
    code = {file for file in files if file.suffix == ".py"}
    others = (files & suite._files_read.paths) - code
    keys_and_prompts = _text_of(others | texts)
    sources = _text_of(code)
    named = {file for file in others if file.name in keys_and_prompts}
    return texts | {file for file in named if file.name not in sources}


def _is_unknown_to_git(file: Path, export: Export) -> bool:
    """Tell whether the commit has no copy of a file, as of one that git ignores."""
    if not file.is_file() or file.name == ".env":
        return False
    copy = export.copy_of(file)
    if copy is None:
        return not any(map(file.is_relative_to, _SYSTEM))
    return not copy.is_file()


def _reads_any(suite: Suite, files: Collection[Path], changed: Collection[Path]) -> bool:
    """Tell whether the suite reads, names or would have found any of the changed files."""
    places = {*files, *(folder for file in files for folder in file.parents)}
    keys = {file: _text_of([file]) for file in files if file.suffix.lower() in YAML_SUFFIXES}
    for file in changed:
        if Path(realpath(file)) in places:  # which may be a link to a folder
            return True
        if any(Path(relpath(file, each.parent)).as_posix() in text for each, text in keys.items()):
            return True
        if not file.exists() and _may_have_found(suite, file, list(keys)):
            return True
    return False


def _may_have_found(suite: Suite, deleted: Path, key_files: Sequence[Path]) -> bool:
    """Tell whether a file may have been in the suite's folder of prompts, or among its cases."""
    if suite._is_sorted_by_name:
        prompts = (Path(variant.place.file).resolve() for variant in suite.variants.values())
        if any(deleted.is_relative_to(file.parent) for file in prompts):
            return True
    folders = {suite.folder, *(file.parent for file in key_files)}
    patterns = (realpath(folder / glob) for folder in folders for glob in suite._case_globs)
    return any(fnmatch(str(deleted), pattern.replace("**/", "*")) for pattern in patterns)


def _may_read_anything(variant: Variant) -> bool:
    """An app or a tool may use any file of the repository, even another suite's prompt."""
    return isinstance(variant, AppVariant) or bool(variant.functions or variant.mcp_tools)


def _has_code(suite: Suite, files: Iterable[Path]) -> bool:
    """Tell whether the suite runs the user's Python, or a plugin, which may be the user's too."""
    parts = [*every_part(suite), *map(provider_for, all_models(suite))]
    has_plugin = any(not type(part).__module__.startswith("workbench.") for part in parts)
    runs_code = any(variant.runs_code for variant in suite.variants.values())
    has_grader = any("python" in grader.type for grader in every_part(suite))
    return has_plugin or runs_code or has_grader or any(file.suffix == ".py" for file in files)


def _text_of(files: Iterable[Path]) -> str:
    texts = []
    for file in files:
        with suppress(OSError):
            texts.append(file.read_text(encoding="utf-8", errors="replace"))
    return "\n".join(texts)
