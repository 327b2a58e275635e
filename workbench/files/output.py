"""Writes files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from workbench.core.errors import InputError
from workbench.util.secrets import Secrets


def check_writable(path: Path) -> None:
    """Raise InputError if a file could not be written there. Call it before paying for one."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"{path} cannot be written. Name a file in a folder that you can write to."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write to, which replaces `path` if the block ends well."""
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="")


def write_output(path: Path, text: str) -> None:
    """Write a result for people to read or pass on, such as a report. It never holds a key."""
    write_text(path, Secrets().out_of_output(text))


def write_new(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write files into a folder, unless one of them is there already."""
    for name in files:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already. Name a new folder.")
    for name, text in files.items():
        write_text(folder / name, text)
    return [folder / name for name in files]
