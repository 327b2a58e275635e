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
    """For an accepted baseline, by names such as "the file words.txt"."""
    return {_name_of(file, suite): _hash_of(file) for file in sorted(_files_read(suite, opened))}


def changed_files(
    then: Mapping[str, str], suite: Suite, opened: OpenedFiles, accepted_cases: Collection[str]
) -> list[str]:
    """The names of the files that differ from `then`, or that graders did not read then.

    A file that is read only for other than the `accepted_cases` belongs to those others.
    """
    project, changed = project_of(suite.folder), []
    for name in (name for name in then if name.startswith(_FILE)):
        file = (suite.folder.resolve() / name.removeprefix(_FILE)).resolve()
        is_elsewhere = not file.exists() and not file.is_relative_to(project)  # on this machine
        if not is_elsewhere and _hash_of(file) != then[name]:
            changed.append(name)
    for file, case_ids in sorted(_files_read(suite, opened).items()):
        is_shared = not case_ids or not case_ids.isdisjoint(accepted_cases)
        if is_shared and file.is_relative_to(project) and _name_of(file, suite) not in then:
            changed.append(f"{_name_of(file, suite)}, of which the baseline has no record")
    return changed


def _files_read(suite: Suite, opened: OpenedFiles) -> dict[Path, set[str]]:
    """Each with the cases that it was read for, or with none if it was read on import."""
    files = opened.only_read()
    files |= {file: set() for grader in every_part(suite) for file in grader.files_read()}
    project = project_of(suite.folder)
    return {file: case_ids for file, case_ids in files.items() if _is_users_data(file, project)}


def _is_users_data(file: Path, project: Path) -> bool:
    if not file.is_file() or file.suffix in _CODE or is_library(str(file)):
        return False
    if file.is_relative_to(project):
        return not any(part.startswith(".") for part in file.relative_to(project).parts)
    is_hidden = any(part.startswith(".") for part in file.parts)
    return not (is_hidden or any(map(file.is_relative_to, _SYSTEM)))


def _name_of(file: Path, suite: Suite) -> str:
    return _FILE + Path(os.path.relpath(file, suite.folder.resolve())).as_posix()


def _hash_of(file: Path) -> str:
    """Line endings do not count, since a checkout may change them."""
    content = hashlib.sha256()
    try:
        with file.open("rb") as lines:
            for line in lines:
                content.update(line.replace(b"\r\n", b"\n"))
    except OSError:
        return "missing"
    return content.hexdigest()[:12]
