"""Tells cheaply whether files have changed, without reading them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """What the file system says of a file or a folder. Any write gives it another."""

    modified_ns: int
    changed_ns: int
    size: int
    inode: int


Stamps = dict[Path, Stamp | None]  # None for a file that is not there


def stamps_of(paths: Iterable[Path]) -> Stamps:
    return {path: _stamp_of(path) for path in paths}


def changed_since(stamps: Stamps) -> set[Path]:
    return {path for path, stamp in stamps.items() if _stamp_of(path) != stamp}


def _stamp_of(path: Path) -> Stamp | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return Stamp(stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
