"""Reads a git repository, and changes nothing in it."""

import atexit
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.usercode.at_commit.export import Export
from workbench.util.values import shorten

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# A file whose content cannot be fetched stays a pointer, which matters only if it is read.
_WITHOUT_MISSING_LFS_FILES = "-c", "lfs.skipdownloaderrors=true", "-c", "filter.lfs.required=false"
_LFS_POINTER = re.compile(rb"version \S+git-lfs\S+\s+oid sha256:")
_LONGEST_POINTER = 1024  # bytes


def commit_of(ref: str, folder: Path) -> str | None:
    try:
        return _git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except InputError:
        return None


def export_of(ref: str, folder: Path) -> Export:
    """The files of a folder's repository at a ref, in a temporary folder."""
    try:
        work_tree = Path(_git(folder, "rev-parse", "--show-toplevel")).resolve()
    except InputError as error:
        raise InputError(
            f"{folder} is in no git repository that can be read ({error}). Commit the suite to "
            "one, or compare two variants with `baseline`."
        ) from None
    if (commit := commit_of(ref, folder)) is None:
        raise InputError(f"git has no commit {ref!r} here. {_how_to_get(ref, folder)}")
    top = _written_out(work_tree, commit)
    return Export(top, work_tree, commit, _left_out(work_tree), _untrue(top, work_tree))


def _left_out(work_tree: Path) -> tuple[str, ...]:
    """The ignored files and folders, and the submodules."""
    ignored = _git(work_tree, "ls-files", "-zoi", "--exclude-standard", "--directory").split("\0")
    entries = _git(work_tree, "ls-files", "-z", "--stage").split("\0")
    submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]
    return (*filter(None, ignored), *submodules)


def _how_to_get(ref: str, folder: Path) -> str:
    if commit_of(f"origin/{ref}", folder):
        return f"Did you mean origin/{ref}?"
    if _git(folder, "rev-parse", "--is-shallow-repository") == "true":
        return (
            "This clone is shallow. Run `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`."
        )
    if commit_of("HEAD", folder) is None:
        return "Nothing is committed yet. Commit the suite first."
    branches = _git(folder, "for-each-ref", "--format=%(refname:short)").split()
    return f"{suggest(ref, ['HEAD', *branches])} If it is somebody else's, run `git fetch`."


@cache
def _written_out(work_tree: Path, commit: str) -> Path:
    """As a checkout writes them, line endings included, and through an index of its own."""
    scratch = Path(tempfile.mkdtemp(prefix="workbench-")).resolve()
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    top, index = scratch / work_tree.name, str(scratch / ".index")
    whole: tuple[str, ...] = "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"
    whole += _WITHOUT_MISSING_LFS_FILES
    try:
        _git(work_tree, *whole, "read-tree", commit, GIT_INDEX_FILE=index)
        _git(work_tree, *whole, "checkout-index", "-a", f"--prefix={top}/", GIT_INDEX_FILE=index)
        _git(scratch, "init", "--quiet", str(top))  # for code that looks for its repository's top
    except InputError as error:
        raise InputError(f"the files of {commit[:10]} cannot be read: {error}") from None
    for link in filter(Path.is_symlink, top.rglob("*")):
        if link.readlink().is_absolute() and link.resolve().is_relative_to(work_tree):
            target = top / link.resolve().relative_to(work_tree)
            link.unlink()
            link.symlink_to(target)
    return top


@cache
def _untrue(top: Path, work_tree: Path) -> dict[Path, str]:
    """What an export's paths lead to that is not the commit's, each with the reason."""
    found = {}
    for path in top.rglob("*"):
        name = path.relative_to(top)
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(top) and path.name != ".env":
                found[target] = (
                    f"it reads {name}, a link that leads out of the repository, so git has no "
                    "earlier copy of it"
                )
        elif _is_lfs_pointer(path) and not _is_lfs_pointer(work_tree / name):
            found[path] = f"it reads {name}, which Git LFS cannot fetch. Run `git lfs fetch --all`"
    return found


def _is_lfs_pointer(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size < _LONGEST_POINTER
    return is_small and bool(_LFS_POINTER.match(path.read_bytes()))


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k not in _SET_BY_HOOKS} | variables
    try:
        answer = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True
        )
    except (OSError, ValueError) as error:
        raise InputError(f"git cannot be run: {error}") from None
    if answer.returncode:
        raise InputError(shorten(os.fsdecode(answer.stderr).strip(), 300))
    return os.fsdecode(answer.stdout).strip()
