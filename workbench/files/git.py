"""Reads a git repository, and changes nothing in it."""

import atexit
import getpass
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from workbench.core.errors import InputError, suggest
from workbench.usercode.at_commit.export import Export
from workbench.util.values import encodable, shorten

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_WITH_EVERY_FILE = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]
# A file whose content cannot be fetched stays a pointer, which matters only if it is read.
_SKIP_MISSING_LFS = ["-c", "lfs.skipdownloaderrors=true", "-c", "filter.lfs.required=false"]
_LFS_POINTER = re.compile(rb"version \S+git-lfs\S+\s+oid sha256:")
_LONGEST_POINTER = 1024  # bytes
_SUBMODULE_MODE = "160000"


def commit_of(ref: str, folder: Path) -> str | None:
    """The hash of the commit that a ref names, or None if git does not know it."""
    try:
        return run_git(folder, ["rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"])
    except InputError:
        return None


def places_of_refs(folder: Path) -> list[Path]:
    """The files and folders in which git keeps its refs. One of them changes when a ref moves."""
    places = []
    for name in run_git(folder, ["rev-parse", "--git-dir", "--git-common-dir"]).splitlines():
        top = folder / name
        places += [top / file for file in ("HEAD", "FETCH_HEAD", "packed-refs", "reftable")]
        places += [Path(inner) for inner, _, _ in os.walk(top / "refs")]
    return places


def export_of(ref: str, folder: Path) -> Export:
    """The files of a folder's repository at a ref, in a temporary folder."""
    try:
        work_tree = Path(run_git(folder, ["rev-parse", "--show-toplevel"])).resolve()
    except InputError as error:
        raise InputError(
            f"{folder} is not in a git repository that can be read ({error}). "
            "Commit the suite to one, or compare two variants with `baseline`."
        ) from None
    commit = commit_of(ref, folder)
    if commit is None:
        raise InputError(f"git has no commit {ref!r} here. {_hint_for_missing(ref, folder)}")
    top = _check_out(work_tree, commit)
    return Export(
        top=top,
        work_tree=work_tree,
        commit=commit,
        left_out=(*_ignored_paths(work_tree), *_submodules(work_tree)),
        untrue=_untrue_paths(top, work_tree),
    )


def _ignored_paths(work_tree: Path) -> list[str]:
    listing = run_git(
        work_tree, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    )
    return [path for path in listing.split("\0") if path]


def _submodules(work_tree: Path) -> list[str]:
    # Each entry is "MODE HASH STAGE", a tab, and the path.
    entries = run_git(work_tree, ["ls-files", "-z", "--stage"]).split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)]


def _hint_for_missing(ref: str, folder: Path) -> str:
    if commit_of(f"origin/{ref}", folder):
        return f"Did you mean origin/{ref}?"
    if run_git(folder, ["rev-parse", "--is-shallow-repository"]) == "true":
        return (
            "This clone is shallow. Run `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`."
        )
    if commit_of("HEAD", folder) is None:
        return "Nothing is committed yet. Commit the suite first."
    branches = run_git(folder, ["for-each-ref", "--format=%(refname:short)"]).split()
    return f"{suggest(ref, ['HEAD', *branches])} If it is on a remote, run `git fetch` first."


@cache
def _check_out(work_tree: Path, commit: str) -> Path:
    """Write a commit's files into a temporary folder, and give that folder.

    They are as a checkout writes them, line endings included. The user's index is not touched.
    """
    scratch = Path(tempfile.mkdtemp(prefix="workbench-")).resolve()
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    top = scratch / work_tree.name
    index = scratch / ".index"
    settings = _WITH_EVERY_FILE + _SKIP_MISSING_LFS
    try:
        run_git(work_tree, [*settings, "read-tree", commit], index=index)
        run_git(work_tree, [*settings, "checkout-index", "-a", f"--prefix={top}/"], index=index)
        run_git(
            scratch, ["init", "--quiet", str(top)]
        )  # for code that looks for its repository's top
    except InputError as error:
        raise InputError(f"the files of {commit[:10]} cannot be read: {error}") from None
    _redirect_links(top, work_tree)
    return top


def _redirect_links(top: Path, work_tree: Path) -> None:
    """Make each absolute link into the work tree lead to the export's copy instead."""
    for link in filter(Path.is_symlink, top.rglob("*")):
        if link.readlink().is_absolute() and link.resolve().is_relative_to(work_tree):
            target = top / link.resolve().relative_to(work_tree)
            link.unlink()
            link.symlink_to(target)


@cache
def _untrue_paths(top: Path, work_tree: Path) -> dict[Path, str]:
    """What an export's paths lead to that is not the commit's content, each with the reason."""
    reasons = {}
    for path in top.rglob("*"):
        name = path.relative_to(top)
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if not target.is_relative_to(top) and path.name != ".env":
                reasons[target] = (
                    f"it reads {name}, a link that leads out of the repository, so git has no "
                    "earlier copy of it"
                )
        elif _is_lfs_pointer(path) and not _is_lfs_pointer(work_tree / name):
            reasons[path] = (
                f"it reads {name}, which Git LFS cannot fetch. Run `git lfs fetch --all`"
            )
    return reasons


def _is_lfs_pointer(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size < _LONGEST_POINTER
    return is_small and bool(_LFS_POINTER.match(path.read_bytes()))


def run_git(folder: Path, arguments: list[str], *, index: Path | None = None) -> str:
    """Run git in a folder, and give what it prints. Raises InputError if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}
    if index is not None:
        environment["GIT_INDEX_FILE"] = str(index)
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True
        )
    except (OSError, ValueError) as error:
        raise InputError(f"git cannot be run: {error}") from None
    if result.returncode:
        raise InputError(shorten(os.fsdecode(result.stderr).strip(), 300))
    return os.fsdecode(result.stdout).strip()


def user_name(folder: Path) -> str:
    """The name of the person at this machine: git's `user.name`, or else their login."""
    with suppress(InputError):
        if name := run_git(folder, ["config", "user.name"]):
            return encodable(name)
    with suppress(KeyError, OSError, ImportError):  # a container's user may have no name
        return getpass.getuser()
    return "me"


def branch_of(folder: Path) -> str:
    """The branch that is checked out, or an empty text if there is none."""
    try:
        return run_git(folder, ["branch", "--show-current"])
    except InputError:
        return ""
