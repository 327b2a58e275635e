"""The files that an app's `watch` names. Its stored answers hold while these stay the same."""

import hashlib
import os
from collections.abc import Iterator
from functools import lru_cache
from glob import glob
from pathlib import Path

from workbench.core.errors import InputError
from workbench.util.values import digest


def hash_of_files(folder: Path, patterns: tuple[str, ...]) -> str:
    """A hash of the names and bytes of the watched files, or an empty text with no patterns."""
    if not patterns:
        return ""
    hashes = {}
    for file in watched_files(folder, patterns):
        stat = file.stat()
        version = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        hashes[os.path.relpath(file, folder)] = _hash_of_file(file.absolute(), version)
    return digest(sorted(hashes.items()))[:12]


def watched_files(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """The files that `watch` names, as files, folders or globs."""
    for pattern in patterns:
        for path in _paths_named(folder, pattern):
            if path.is_file():
                yield path
            else:
                yield from _files_under(path)


def _paths_named(folder: Path, pattern: str) -> list[Path]:
    if (folder / pattern).exists():
        return [folder / pattern]
    names = glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    if not names:
        raise InputError(f"`watch` names {folder / pattern}, which does not exist. Correct it.")
    return [folder / name for name in names]


def _files_under(folder: Path) -> Iterator[Path]:
    """The files in a folder, at any depth. Hidden files and caches do not count."""
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        is_ignored = any(part.startswith(".") or part == "__pycache__" for part in parts)
        if path.is_file() and not is_ignored:
            yield path


@lru_cache(maxsize=200_000)
def _hash_of_file(file: Path, version: tuple[int, ...]) -> str:
    """Hash a file's bytes. `version` only keys the cache, so that an edited file is read again."""
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"the watched file {file} cannot be read: {error.strerror}.") from None
