"""A new suite to start from."""

from __future__ import annotations

import shutil
from pathlib import Path

from workbench.core.bundled import bundled
from workbench.core.errors import InputError
from workbench.files.output import replacing


def copy_starter(folder: Path) -> list[Path]:
    """Copy the starter suite into a folder, unless one of its files is there already."""
    starter = bundled("suites/starter")
    names = [file.relative_to(starter) for file in sorted(starter.rglob("*")) if file.is_file()]
    names = [name for name in names if not name.parts[0].startswith(".")]
    for name in names:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already. Name a new folder.")
    for name in names:
        with replacing(folder / name) as draft:
            shutil.copyfile(starter / name, draft)
    return [folder / name for name in names]
