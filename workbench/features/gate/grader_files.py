"""The data files that graders read, such as a word list. A baseline keeps their hashes."""

import hashlib
import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from workbench.suite.graders import every_part
from workbench.suite.suite import Suite
from workbench.usercode.imports import is_library
from workbench.usercode.opened_files import OpenedFiles
from workbench.util.project import project_of

_FILE = "the file "  # which starts its name among a baseline's `workings`
_CODE = (".py", ".pyc", ".so", ".pyd")
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr", sys.prefix, sys.base_prefix)


def file_hashes(suite: Suite, opened: OpenedFiles) -> dict[str, str]:
    """Hash each data file that graders read, under a name such as "the file words.txt"."""
    return {_name_of(file, suite): _hash_of(file) for file in sorted(_files_read(suite, opened))}


def changed_files(
    recorded: Mapping[str, str],
    suite: Suite,
    opened: OpenedFiles,
    *,
    accepted_cases: Collection[str],
) -> list[str]:
    """Name the files that differ from their `recorded` hashes, or that have no recorded hash.

    A file that is read only for other than the `accepted_cases` belongs to those others.
    """
    project = project_of(suite.folder)
    changed = []
    for name, recorded_hash in recorded.items():
        if not name.startswith(_FILE):
            continue
        file = (suite.folder.resolve() / name.removeprefix(_FILE)).resolve()
        is_on_another_machine = not file.exists() and not file.is_relative_to(project)
        if not is_on_another_machine and _hash_of(file) != recorded_hash:
            changed.append(name)
    for file, case_ids in sorted(_files_read(suite, opened).items()):
        is_shared = not case_ids or not case_ids.isdisjoint(accepted_cases)
        if is_shared and file.is_relative_to(project) and _name_of(file, suite) not in recorded:
            changed.append(f"{_name_of(file, suite)}, of which the baseline has no record")
    return changed


def _files_read(suite: Suite, opened: OpenedFiles) -> dict[Path, set[str]]:
    """Map each data file to the cases that it was read for, or to none if it was read on import."""
    files = opened.only_read()
    for grader in every_part(suite):
        for file in grader.files_read():
            files[file] = set()
    project = project_of(suite.folder)
    return {file: case_ids for file, case_ids in files.items() if _is_users_data(file, project)}


def _is_users_data(file: Path, project: Path) -> bool:
    if not file.is_file() or file.suffix in _CODE or is_library(str(file)):
        return False
    if file.is_relative_to(project):
        return not _is_hidden(file.relative_to(project))
    is_system_file = any(file.is_relative_to(folder) for folder in _SYSTEM)
    return not (_is_hidden(file) or is_system_file)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _name_of(file: Path, suite: Suite) -> str:
    return _FILE + Path(os.path.relpath(file, suite.folder.resolve())).as_posix()


def _hash_of(file: Path) -> str:
    """Hash a file. Line endings do not count, since a checkout may change them."""
    content = hashlib.sha256()
    try:
        with file.open("rb") as lines:
            for line in lines:
                content.update(line.replace(b"\r\n", b"\n"))
    except OSError:
        return "missing"
    return content.hexdigest()[:12]
