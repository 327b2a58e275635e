"""Which files git ignores, and which differ from a commit's."""

import filecmp
import os
from pathlib import Path

from workbench.core.errors import InputError
from workbench.files.git import run_git
from workbench.usercode.at_commit.export import Export


def ignored_in(folder: Path) -> set[Path]:
    """What git ignores below a folder. That is nothing if it ignores the folder itself."""
    flags = ["--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        ignored = {folder / name for name in _listing(folder, "ls-files", *flags)}
    except InputError:  # it is in no repository
        return set()
    return set() if folder in ignored else ignored


def changed_since(export: Export) -> set[Path]:
    """The work tree's files that were edited, added or deleted since a commit.

    It compares contents, so git's index is not refreshed. A submodule always counts as changed.
    """
    work_tree = export.work_tree
    old = _listing(work_tree, "ls-tree", "-r", "--name-only", export.commit)
    new = _listing(work_tree, "ls-files", "--cached", "--others", "--exclude-standard")
    return {
        work_tree / name
        for name in {*old, *new}
        if not _is_same(export.top / name, work_tree / name)
    }


def _is_same(old: Path, new: Path) -> bool:
    if old.is_symlink() or new.is_symlink():
        return old.is_symlink() and new.is_symlink() and old.readlink() == new.readlink()
    if not (old.is_file() and new.is_file()):
        return False
    has_same_mode = os.access(old, os.X_OK) == os.access(new, os.X_OK)
    return has_same_mode and filecmp.cmp(old, new, shallow=False)


def _listing(folder: Path, command: str, *arguments: str) -> list[str]:
    return [name for name in run_git(folder, [command, "-z", *arguments]).split("\0") if name]
