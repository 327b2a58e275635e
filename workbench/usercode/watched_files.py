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
    """Of files, folders and globs, by their bytes."""
    found = {}
    for file in watched_files(folder, patterns):
        facts, name = file.stat(), os.path.relpath(file, folder)
        found[name] = _hash_of_file(
            file.absolute(), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        )
    return digest(sorted(found.items()))[:12] if patterns else ""


def watched_files(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """The files that `watch` names. Hidden files and caches do not count."""
    for pattern in patterns:
        named = [folder / pattern] if (folder / pattern).exists() else []
        named = named or [folder / name for name in glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
        if not named:
            raise InputError(f"`watch` names {folder / pattern}, which does not exist. Correct it.")
        for top in named:
            for file in [top] if top.is_file() else top.rglob("*"):
                parts = file.relative_to(top).parts
                if file.is_file() and not any(p[0] == "." or p == "__pycache__" for p in parts):
                    yield file


@lru_cache(maxsize=200_000)
def _hash_of_file(file: Path, *state: int) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"the watched file {file} cannot be read: {error.strerror}.") from None
